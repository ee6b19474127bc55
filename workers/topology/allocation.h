/* The working state of pinning_decide(), shared by pinning.c, pod_pools.c and pins.c. */
#pragma once

#include "cpu_request.h"
#include "pinning.h"
#include "wattle/model/pod_selector.h"

struct allocation {
    const struct pinning *pinning;
    const struct layout *layout;
    struct pinning_row *sets;
    struct cpus free_cpus;
    uint32_t *numa_load_cpus; /* by zone index: the CPUs requested by pods of the numa policy */
    uint32_t numa_containers; /* the number of pinned containers in those pods */
    json_t *placements;
    const struct pod_selectors *selectors;
    uint32_t pod_pool_numbers[MAX_POD_SELECTORS]; /* by selector, as a pin row has them */
    const struct rows *in;
    struct rows *out;
};

/* ---- pod_pools.c ---- */

/* Takes the pod pools and the reclaim pool out of the free CPUs. Returns the "pools" to store. */
json_t *add_pools(struct allocation *alloc, const struct object *pods, size_t pod_count);

/* The number of the pod pool in which a pod runs, or 0. Valid after add_pools(). */
uint32_t pod_pool_of(const struct allocation *alloc, const struct object *pod);

/* ---- pins.c ---- */

/* A container's CPUs in a placement. Empty if they are missing or malformed. */
struct cpus placed_cpus(const json_t *placement, const json_t *container);
uint32_t placed_in_zone(const json_t *placement, const struct zone *zone);

void add_pod_pins(struct allocation *alloc, const struct object *pod,
                  const struct cpu_request *request);

/* Gives the pod a NotPinned Event. */
void report_not_pinned(struct allocation *alloc, const struct object *pod, enum severity severity,
                       const char *message);
