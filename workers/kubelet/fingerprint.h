/*
 * The fingerprint of a node's pods. The topology-aware scheduler plugin computes the same from its
 * own list of pods, and refreshes its cache of the node only when the two agree. So this file
 * follows the plugin's rules, which go by a pod's requests and not by what the kubelet allocated.
 */
#pragma once

#include "pod_resources.pb-c.h"
#include "wattle/table/rows.h"

struct fingerprint {
    uint64_t *hashes; /* with room for every pod */
    size_t count;
};

void fingerprint_add(struct fingerprint *fingerprint, const Kubelet__Pod *pod);
uint64_t fingerprint_finish(struct fingerprint *fingerprint);

/* Whether the plugin includes this pod in its fingerprint. Pending pods are left out. */
bool scheduler_counts(const json_t *pod);

/*
 * Whether the plugin regards a pod as having exclusive resources. The keys of `zone_resources` are
 * the resources found in any zone. `holds_any` decides for containers that were trimmed off.
 */
bool scheduler_calls_exclusive(const json_t *pod, const json_t *zone_resources, bool holds_any);
