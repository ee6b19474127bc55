/* The node as a NodeResourceTopology of either API group. */
#pragma once

#include "layout.h"
#include "wattle/table/rows.h"

/*
 * Returns the fields that Wattle owns. `view` must hold the kubelet_config, cpu_manager and
 * zone_resource rows. `pinning` is NULL unless Wattle assigns the CPUs.
 */
typedef json_t *describe_fn(const struct layout *layout, const struct object *node,
                            const struct rows *view, const struct pinning_row *pinning);

describe_fn describe_for_k8s, describe_for_crane;

/* A zone's name, type and costs. The name is `prefix` followed by the zone's id. */
json_t *describe_zone(const struct layout *layout, const struct zone *zone, const char *prefix);

/* A kernel without NUMA reports no memory by zone, so the only zone gets the Node's capacity. */
int64_t zone_memory_bytes(const struct layout *layout, const struct zone *zone,
                          const struct object *node);
