/* Calls to the API server for commands, one at a time and blocking. */
#pragma once

#include "wattle/client/discovery.h"
#include "wattle/model/options.h"

/* Keep it static: libcurl's state lives as long as the process. */
struct client {
    struct exchange exchange;
    struct http http;
    json_t *reply;  /* to the last call */
    long timeout_s; /* of each call */

    /* Private to client.c */
    enum discovery_step discovery;
    enum kind discovery_kind;
    bool noted_missing[KINDS];
};

/* Goes through kubectl. Without it, as in Wattle's own image, it does as the daemons do. */
int client_open(struct client *client, const struct options *options, struct error *err);

/*
 * Where Wattle's objects are, newly allocated. Unless --namespace was given, the context's
 * namespace is taken if it has PowerNodes and the default one has none.
 */
char *client_find_namespace(struct client *client, const struct options *options);

/* Fails with -ENOENT if there is no such object, -EACCES if it is forbidden, else with -EIO. */
int client_call(struct client *client, const char *method, const char *path, const char *body,
                struct error *err);

typedef int client_page_fn(json_t *page, void *context, struct error *err);

/*
 * Gets a collection page by page, until the end or a failure of `each`. For one of Wattle's own
 * kinds, -ENOENT means that the server has confirmed that the CRD is missing, and a note says so.
 */
int client_list(struct client *client, const char *collection, client_page_fn *each, void *context,
                struct error *err);
