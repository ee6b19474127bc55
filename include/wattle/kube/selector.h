/* Kubernetes label selectors. */
#pragma once

#include "wattle/json/decode.h"

#define HOSTNAME_LABEL "kubernetes.io/hostname"

/* Checks a {matchLabels, matchExpressions} selector and borrows it into a json_t *. */
decode_fn decode_selector;

/* The same for a plain map of labels. */
decode_fn decode_labels;

/* An entry of matchExpressions holds if the label is there, with one of the values if any. */
struct operation {
    const char *name;
    bool takes_values, negated;
};

/* NULL if the requirement's operator is unknown. */
const struct operation *requirement_operation(const json_t *requirement);

/* Whether a label's value is the node's name or its host name. */
bool label_names_node(const json_t *value, const json_t *labels, const char *node);

/*
 * A new form of a Node's labels, in which all that do not name the node are one object under the
 * key "". Similar nodes then share that object; see json_cache.h.
 */
json_t *labels_grouped(json_t *labels, const char *node);

/* The value of a label in either form, or NULL. The functions below take either form too. */
json_t *labels_get(const json_t *labels, const char *key);

bool selector_is_empty(const json_t *selector);

/* The selector must have passed decode_selector(). An empty one matches everything. */
bool selector_matches(json_t *selector, const json_t *labels);

/* Whether `labels` hold every pair in `wanted`. */
bool labels_match(json_t *wanted, const json_t *labels);
