/*
 * `status` and `explain` for a whole cluster, from objects that anyone with view rights may
 * read.
 */
#pragma once

#include "client.h"

int cluster_status(const struct options *options);
int cluster_explain(const struct options *options);

/* cluster.c. The objects that these give hold no text that is unsafe for a terminal. */

struct cluster {
    struct client client;
    char *namespace; /* of Wattle's objects */
};

/* There is one for each process. NULL on failure. */
struct cluster *cluster_open(const struct options *options, struct error *err);

/* Gives a new reference. Fails as client_call() does. */
int cluster_get(struct cluster *cluster, enum kind kind, const char *namespace, const char *name,
                json_t **out, struct error *err);

typedef void cluster_object_fn(const json_t *object, void *context);

/* Passes on each object of a collection. A kind whose CRD is missing counts as empty. */
int cluster_list(struct cluster *cluster, const char *path, cluster_object_fn *each, void *context,
                 struct error *err);

/* Adds a problem, as commands.h has them, for each entry of a `status.errors`. Steals `object`. */
void add_status_errors(json_t *problems, const json_t *errors, json_t *object);

/* A new array of a PowerNode's `status.pools`, with an entry for each container. */
json_t *power_node_pools(const json_t *power_node);

/* A new sentence on why a PowerNode's report may not be what the node does; NULL if it is Ready. */
json_t *why_node_is_not_ready(const json_t *power_node);
