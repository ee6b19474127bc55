/* A PowerWorkload's `pods`, and which of several workloads gets a pod. */
#pragma once

#include "wattle/json/decode.h"
#include "wattle/table/rows.h"

/* Checks {namespaces, labels} and borrows it into a json_t *. */
decode_fn decode_pod_selector;

/* `pods` must have passed decode_pod_selector(). */
bool pod_selector_allows_namespace(const json_t *pods, const char *namespace);

/* The same, for a whole pod. One whose labels were too many to keep passes no test of labels. */
bool pod_selector_matches(const json_t *pods, const struct object *pod);

/* Adds a workload's row. `pods` must have passed decode_pod_selector(). */
struct pod_selector_row *pod_selector_add(struct rows *rows, const struct origin *workload,
                                          const json_t *pods);

/* The pod_selector rows, parsed and strongest first: by priority, and then by age. */
struct pod_selectors {
    struct pod_selector {
        const struct pod_selector_row *row;
        json_t *pods;
    } items[MAX_POD_SELECTORS];
    size_t count;
};

#define AUTO_POD_SELECTORS __attribute__((cleanup(pod_selectors_free)))

/* The result points into `rows`. */
struct pod_selectors pod_selectors_of(const struct rows *rows);
void pod_selectors_free(struct pod_selectors *selectors);

/* The index of the first selector, from `from` on, that matches the pod; `count` if none does. */
size_t pod_selectors_match(const struct pod_selectors *selectors, size_t from,
                           const struct object *pod);
