/* Where the API server is and how to prove who we are: a kubeconfig, or the pod's own account. */
#pragma once

#include "wattle/base/error.h"
#include "wattle/base/text.h"

enum secret_kind {
    SECRET_AUTHORITY,
    SECRET_CERTIFICATE,
    SECRET_KEY,
    SECRET_TOKEN,
    SECRET_KINDS,
};

enum { NO_BROKER = -1 }; /* for a command, which opens the files itself */

struct credentials {
    int broker_fd;
    char *server, *tls_server_name, *proxy_url; /* the last two may be NULL */
    bool insecure;
    struct secret {
        struct buffer value;
        char *path; /* NULL if the value was given inline */
    } secrets[SECRET_KINDS];
};

/* `kubeconfig` may be NULL. Seals the broker's list of credentials. */
int credentials_load(struct credentials *out, const char *kubeconfig, int broker_fd,
                     struct error *err);

/* Reads the files again, since they rotate. One that cannot be read keeps its last value. */
void credentials_refresh(struct credentials *credentials);
