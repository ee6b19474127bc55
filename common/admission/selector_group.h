/* Selectors of which a node may match only one: a list of strategies, or objects of one kind. */
#pragma once

#include "node_set.h"

#define STRATEGIES "spec.nodeStrategies" /* of a PowerConfig */

enum { MAX_STRATEGIES = 8192 }; /* in one list: each is compared with all the others */

/*
 * Whether some probe hits is NP-hard to say in general, so the search is bounded. Koordinator holds
 * all its probes in memory, and would have run out of it by then.
 */
enum { MAX_PROBE_STEPS = 30000000 };

#define NOBODY SIZE_MAX /* as the index of a contender */

struct selector_entry {
    const char *name; /* may be empty */
    char *field;      /* to change, if it clashes with an earlier one */
    json_t *selector; /* NULL if it is not valid */
    const char *node; /* which it claims whatever the labels; may be empty */
    bool by_name;     /* it picks nodes by name, in a world that hides them */
};

struct selector_group {
    const struct cluster_view *cluster_view;
    const char *plural;  /* what messages call the contenders */
    const char *slo_key; /* if set, an error also gets Koordinator's denial for this key */
    const char *setting; /* if set, the field of a strategy that they contend for */
    bool pairwise;       /* no third one bears on whether two clash, so their order cannot matter */
    struct selector_entry *entries;
    size_t count, capacity;
    size_t settled; /* so many at the front are stored ones, not checked against each other */
};

#define AUTO_SELECTOR_GROUP __attribute__((cleanup(selector_group_free)))

/* Copies `field`, and takes a reference to the selector. */
void selector_group_add(struct selector_group *group, const char *name, const char *field,
                        json_t *selector, const char *node);
void selector_group_free(struct selector_group *group);

/* The existing nodes that a contender claims, as far as the asker may learn. */
struct node_set selector_group_nodes(const struct selector_group *group, size_t index);

/*
 * An overlap that probing finds is an error in `findings`, and one on an existing node is an error
 * in `node_findings`. Any other is a warning. Each has the later contender's name as `object`.
 */
void selector_group_check(const struct selector_group *group, json_t *findings,
                          json_t *node_findings);

/*
 * edit.c: the same for a pairwise contest, but the errors are warnings if each two that clash did
 * so in `before`, which may be NULL.
 */
void selector_group_check_edit(const struct selector_group *now,
                               const struct selector_group *before, json_t *findings);

/* Two that claim the node are an error, unless all its claimants claimed `old`, if there is one. */
void selector_group_check_node(const struct selector_group *group, const struct object *node,
                               const struct object *old, json_t *findings);

/* clash.c: the findings, from the indexes of two or more contenders in ascending order. */
struct conflict {
    const struct selector_group *group;
    size_t *members;
    size_t count;
};

void conflict_report_labels(const struct conflict *conflict, json_t *labels, json_t *findings);
void conflict_report_node(const struct conflict *conflict, const char *node, json_t *findings);
void conflict_report_possible(const struct conflict *conflict, json_t *labels, json_t *findings);

/* strategies.c: lists of {name, nodeSelector}, at the path `field`. */
void selector_group_add_strategies(struct selector_group *group, json_t *strategies,
                                   const char *field);
void strategies_check_count(json_t *strategies, const char *field, json_t *findings);
void strategy_check_selector(json_t *selector, const char *field, json_t *findings);
void strategies_check_names(json_t *strategies, const char *field, json_t *findings);

/*
 * For each field that a PowerConfig's strategies set, such as "topology.pinning", their list with
 * null in place of those that leave it out.
 */
json_t *strategies_by_setting(const struct object *config);
