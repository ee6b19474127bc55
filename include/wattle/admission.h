/*
 * The admission checks, for the webhook and `wattle validate`. Each adds to a list of findings,
 * and an object is denied if any of them is an error.
 */
#pragma once

#include "wattle/findings.h"
#include "wattle/options.h"
#include "wattle/rows.h"

#define WORLD_OBJECTS (POLICY_OBJECTS | OBJECTS(NODE) | OBJECTS(POWER_NODE) | OBJECTS(CONFIG_MAP))

/* What exists beside the object under review. Checks only read it, so threads may share one. */
struct world {
    const struct options *options;
    struct rows objects;
    bool nodes_unknown; /* they could not be listed */
    bool hides_nodes;   /* from whoever is asking; see secrecy.h */

    struct node_index *nodes;
    json_t *hardware; /* for each model of machine, {facts, nodes: their numbers} */
};

#define AUTO_WORLD __attribute__((cleanup(world_free)))

/*
 * Indexes `objects`. The index of the nodes is shared with `same_nodes`, unless that is NULL, and
 * then one thread must make and free both.
 */
struct world world_make(const struct options *options, const struct rows *objects,
                        const struct world *same_nodes);
void world_free(struct world *world);

/* Whether a ConfigMap is the one in which Koordinator keeps its SLO settings. */
bool is_slo_config(const struct object *config_map, const struct options *options);

/*
 * Checks the keys that differ from `old`, which may be NULL. The first error has Koordinator's
 * form of the verdict as `denial`. A finding may have `textLine`, its line within the key's text.
 */
void admit_slo_config(const struct world *world, const struct object *config_map,
                      const struct object *old, json_t *findings);

/* One of the POLICY_KINDS, apart from the clashes that the next two look for. */
void admit_policy(const struct world *world, const struct object *object, json_t *findings);

/*
 * Whether a node would get one setting from two strategies of a PowerConfig. Here and below, `old`
 * is the stored object or NULL, and a clash that it has too is only a warning.
 */
void admit_strategies(const struct world *world, const struct object *config,
                      const struct object *old, json_t *findings);

/*
 * Whether a node would get two objects of a kind of which it follows one: `newcomer` and another,
 * or any two if that is NULL. A finding has the name of the later one as `object`.
 */
void admit_among_rivals(const struct world *world, enum kind kind, const struct object *newcomer,
                        const struct object *old, json_t *findings);

/* A pod's spec, which is at the path `field`. There are only warnings. */
void admit_pod(const struct world *world, json_t *spec, const char *field, json_t *findings);

/* Whether a node's labels make it match two of Koordinator's strategies. */
void admit_node_for_slo(const struct world *world, const struct object *node, json_t *findings);

/* The same for Wattle's rivals. It is only a warning if `old`, which may be NULL, matched all. */
void admit_node_for_policy(const struct world *world, const struct object *node,
                           const struct object *old, json_t *findings);
