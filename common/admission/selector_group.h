/* Selectors of which a node may match only one: a list of strategies, or objects of one kind. */
#pragma once

#include "node_set.h"

#define STRATEGIES "spec.nodeStrategies" /* of a PowerConfig */

enum { MAX_STRATEGIES = 8192 }; /* in one list, since all pairs are compared */

/*
 * Deciding whether some probe hits is NP-hard, so the search is bounded. Koordinator holds all its
 * probes in memory, and would run out of memory before this bound.
 */
enum { MAX_PROBE_STEPS = 30000000 };

#define NO_ENTRY SIZE_MAX

struct selector_entry {
    const char *name; /* may be empty */
    char *field;      /* the path that a finding about this entry names */
    json_t *selector; /* NULL if the selector is invalid */
    const char *node; /* a node that is selected whatever its labels; may be empty */
    bool by_name;     /* selects nodes by name, in a cluster view that hides nodes */
};

struct selector_group {
    const struct cluster_view *cluster_view;
    const char *plural;  /* what messages call the entries */
    const char *slo_key; /* if set, an error also gets Koordinator's denial for this key */
    const char *setting; /* if set, the field that all the entries set */
    bool pairwise;       /* two entries conflict or not whatever the others are */
    bool has_priorities; /* the entries are objects, which a priority could put in order */
    struct selector_entry *entries;
    size_t count, capacity;
    size_t stored_count; /* the first entries, which are not checked against each other */
};

#define AUTO_SELECTOR_GROUP __attribute__((cleanup(selector_group_free)))

/* Copies `field`, and takes a reference to the selector. */
void selector_group_add(struct selector_group *group, const char *name, const char *field,
                        json_t *selector, const char *node);
void selector_group_free(struct selector_group *group);

/* The existing nodes that an entry selects, as far as the requester may learn. */
struct node_set selector_group_nodes(const struct selector_group *group, size_t index);

/*
 * An overlap that probing finds is an error in `findings`, and an overlap on an existing node is an
 * error in `node_findings`. Any other overlap is a warning. Each finding names the later entry in
 * `object`.
 */
void selector_group_check(const struct selector_group *group, json_t *findings,
                          json_t *node_findings);

/*
 * edit.c: the same for a pairwise group. The errors become warnings if every conflicting pair
 * already conflicted in `before`, which may be NULL.
 */
void selector_group_check_edit(const struct selector_group *now,
                               const struct selector_group *before, json_t *findings);

/*
 * Two entries that select `node` are an error. It is only a warning if they all selected `old`,
 * which may be NULL.
 */
void selector_group_check_node(const struct selector_group *group, const struct object *node,
                               const struct object *old, json_t *findings);

/* conflict.c: `members` holds the indexes of two or more entries, in ascending order. */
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
 * Maps each field that a PowerConfig's strategies set, such as "topology.pinning", to the list of
 * strategies, with null in place of those that do not set the field.
 */
json_t *strategies_by_setting(const struct object *config);
