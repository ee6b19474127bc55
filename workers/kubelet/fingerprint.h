/*
 * The fingerprint of a node's pods. The topology-aware scheduler plugin works it out from its own
 * list of them, and refreshes its cache of the node only when the two agree. So the rules here
 * are the plugin's, and go by what a pod requests and not by what the kubelet gave it.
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

/* The plugin passes over a pod until it has started. */
bool scheduler_counts(const json_t *pod);

/*
 * Whether the plugin takes a pod to have exclusive resources. The keys of `zoned` are the
 * resources that some zone lists. `holds_any` stands in for containers that were not kept.
 */
bool scheduler_calls_exclusive(const json_t *pod, const json_t *zoned, bool holds_any);
