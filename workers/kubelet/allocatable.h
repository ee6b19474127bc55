/* The resources that the kubelet can allocate and has allocated, by NUMA zone. */
#pragma once

#include "live_pods.h"

/*
 * Adds the cpu_manager row, and the zone_resource rows sorted by zone and name. Call
 * live_pods_update() with the same listing first.
 */
void allocatable_count(const Kubelet__Allocatable *allocatable, const Kubelet__Listing *listing,
                       const struct live_pods *tracker, struct rows *out);

/* Whether the listing lacks a pod that the API shows as Running, as after a kubelet restart. */
bool listing_omits_node_pods(const Kubelet__Listing *listing, const struct rows *node_pods);
