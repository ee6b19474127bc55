/*
 * The admission checks, for the webhook and `wattle validate`. Each adds to a list of findings,
 * and an object is denied if any of them is an error.
 */
#pragma once

#include "wattle/json/findings.h"
#include "wattle/model/options.h"
#include "wattle/table/rows.h"

#define CLUSTER_VIEW_OBJECTS \
    (POLICY_OBJECTS | OBJECTS(NODE) | OBJECTS(POWER_NODE) | OBJECTS(CONFIG_MAP))

/* What exists beside the object under review. Checks only read it, so threads may share one. */
struct cluster_view {
    const struct options *options;
    struct rows objects;
    bool nodes_unknown; /* the nodes could not be listed */
    bool hides_nodes;   /* the requester may not learn about nodes; see secrecy.h */

    struct node_index *nodes;
    json_t *hardware; /* for each model of machine, {facts, nodes: their numbers} */
};

#define AUTO_CLUSTER_VIEW __attribute__((cleanup(cluster_view_free)))

/*
 * Indexes `objects`. If `same_nodes` is not NULL, the two views share one index of the nodes, and
 * the same thread must create and free both.
 */
struct cluster_view cluster_view_new(const struct options *options, const struct rows *objects,
                                     const struct cluster_view *same_nodes);
void cluster_view_free(struct cluster_view *cluster_view);

/* Whether a ConfigMap is the one in which Koordinator keeps its SLO settings. */
bool is_slo_config(const struct object *config_map, const struct options *options);

/*
 * Checks the keys that differ from `old`, which may be NULL. The first error carries the denial in
 * Koordinator's format as `denial`. A finding may have `textLine`, its line in the key's text.
 */
void admit_slo_config(const struct cluster_view *cluster_view, const struct object *config_map,
                      const struct object *old, json_t *findings);

/* Checks an object of the POLICY_KINDS, except for the conflicts that the next two look for. */
void admit_policy(const struct cluster_view *cluster_view, const struct object *object,
                  json_t *findings);

/*
 * Checks whether a node would get one setting from two strategies of a PowerConfig. Here and below,
 * `old` is the stored object or NULL. A conflict that `old` already has is only a warning.
 */
void admit_strategies(const struct cluster_view *cluster_view, const struct object *config,
                      const struct object *old, json_t *findings);

/*
 * For a kind of which a node follows only one object, checks whether a node would get two:
 * `candidate` and another, or any two if `candidate` is NULL. A finding names the later of the two
 * in `object`.
 */
void admit_one_per_node(const struct cluster_view *cluster_view, enum kind kind,
                        const struct object *candidate, const struct object *old, json_t *findings);

/* Checks a pod's spec, which is at the path `field`. It adds only warnings. */
void admit_pod(const struct cluster_view *cluster_view, json_t *spec, const char *field,
               json_t *findings);

/* Whether a node's labels make it match two of Koordinator's strategies. */
void admit_node_for_slo(const struct cluster_view *cluster_view, const struct object *node,
                        json_t *findings);

/*
 * The same for Wattle's strategies and one-per-node kinds. A conflict that `old` (which may be
 * NULL) already had is only a warning.
 */
void admit_node_for_policy(const struct cluster_view *cluster_view, const struct object *node,
                           const struct object *old, json_t *findings);
