/* The node as a NodeResourceTopology of either API group. */
#pragma once

#include "layout.h"
#include "wattle/table/rows.h"

/*
 * Both give the fields that Wattle owns. `facts` holds the kubelet_config, census and stock rows.
 * `pinning` is NULL unless Wattle hands out the CPUs.
 */
typedef json_t *describe_fn(const struct layout *layout, const struct object *node,
                            const struct rows *facts, const struct pinning_row *pinning);

describe_fn describe_for_k8s, describe_for_crane;

/* A zone's name, type and costs. The name is `prefix` and its id. */
json_t *describe_zone(const struct layout *layout, const struct zone *zone, const char *prefix);

/* Without NUMA the kernel has no zone's memory to show, and it is all of the Node's. */
int64_t zone_memory_bytes(const struct layout *layout, const struct zone *zone,
                          const struct object *node);
