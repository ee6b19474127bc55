/* Concurrent requests to the API server over one HTTP/2 connection, on libcurl. */
#pragma once

#include <curl/curl.h>
#include <poll.h>

#include "wattle/base/http_status.h"
#include "wattle/client/credentials.h"
#include "wattle/kube/object.h"

/* Holds one request at a time. Its owner sets the callbacks, which must not start a request. */
struct exchange {
    void (*finished)(struct exchange *exchange);
    bool (*streamed)(struct exchange *exchange); /* if set: consumes `body`; false hangs up */

    struct buffer body;
    long status; /* of the reply; 0 if none came */
    int64_t retry_after_ms;
    struct error failure; /* code is 0 if a 2xx reply arrived whole */
    int64_t heard_ms;     /* when it began, or last received anything */

    CURL *handle; /* NULL while idle */
    struct curl_slist *headers;
    struct http *http;
    struct exchange *next;
    char detail[CURL_ERROR_SIZE];
};

struct http {
    struct credentials credentials;
    char *base_url;
    char *socket_path; /* of a proxy that has the credentials; NULL without one */
    struct curl_slist *connect_to;
    CURLM *multi;
    struct exchange *active;
    struct exchange probe;
    int64_t heard_ms;
    bool dead;
};

struct http_request {
    const char *method, *path, *body;
    const char *accept;
    long timeout_s;
};

/* Loads the credentials, from the pod's own account if `kubeconfig` is NULL. */
int http_open(struct http *http, const char *kubeconfig, int broker_fd, struct error *err);

/* For a proxy on a Unix socket, such as `kubectl proxy`. */
int http_open_proxy(struct http *http, const char *socket_path, struct error *err);

void http_start(struct http *http, struct exchange *exchange, const struct http_request *request);

/* The status of the reply that is arriving, or 0 if there is none. */
long http_status(const struct exchange *exchange);

/* Ends an exchange without calling `finished`. */
void http_cancel(struct exchange *exchange);

/* Moves data and runs callbacks. If the connection has gone silent, all its requests fail. */
void http_run(struct http *http);

/* Fills in what to poll, and brings the deadline forward as needed. Returns the count. */
size_t http_poll_fds(struct http *http, struct pollfd *fds, size_t room, int64_t *deadline_ms);

/* The path of a collection, or of one object if `name` is not empty. */
void http_add_path(struct buffer *path, enum kind kind, const char *namespace, const char *name);

/* Appends "?key=value" or "&key=value", escaped, unless the value is empty. */
void http_add_query(struct buffer *path, const char *key, const char *value);
