/* Sets of a cluster view's nodes, and the index that finds them by label. */
#pragma once

#include "wattle/admission/admission.h"

/* A node's number is its index among the objects. */
struct node_index *node_index_make(const struct rows *objects);
struct node_index *node_index_share(struct node_index *index);
void node_index_release(struct node_index *index);

/* The node's number as a JSON integer; NULL if there is no such node. */
json_t *node_number(const struct cluster_view *cluster_view, const char *name);

/* Whether a node has this as its name or as its host name. */
bool is_name_of_a_node(const struct cluster_view *cluster_view, const char *text);

/* True of kubernetes.io/hostname, and of any label whose value on some node is that node's name. */
bool label_holds_node_names(const struct cluster_view *cluster_view, const char *key);

/* A bit for each node's number. All sets of one cluster view have the same size. */
struct node_set {
    uint64_t *words;
    size_t word_count;
};

#define AUTO_NODE_SET __attribute__((cleanup(node_set_free)))
#define NO_NODE SIZE_MAX

struct node_set node_set_new(const struct cluster_view *cluster_view);
void node_set_free(struct node_set *set);

struct node_set node_set_all(const struct cluster_view *cluster_view);

/* The nodes that a valid selector matches, and the one of that name. Either may be absent. */
struct node_set node_set_select(const struct cluster_view *cluster_view, json_t *selector,
                                const char *name);

void node_set_merge(struct node_set *set, const struct node_set *other);

/* The lowest number in both, or NO_NODE. */
size_t node_set_first_common(const struct node_set *a, const struct node_set *b);

/* Whether the set holds any of a JSON array of node numbers. */
bool node_set_has_any(const struct node_set *set, const json_t *numbers);
