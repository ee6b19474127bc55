/* The working state of pinning_decide(), shared by pinning.c and pins.c. */
#pragma once

#include "cpu_request.h"
#include "pinning.h"

struct allocation {
    const struct pinning *pinning;
    const struct layout *layout;
    struct pinning_row *sets;
    struct cpus free_cpus;
    uint32_t *numa_load_cpus; /* by zone index: the CPUs requested by pods of the numa policy */
    uint32_t numa_containers; /* the number of pinned containers in those pods */
    json_t *placements;
    struct rows *out;
};

/* ---- pins.c ---- */

/* A container's CPUs in a placement. Empty if they are missing or malformed. */
struct cpus placed_cpus(const json_t *placement, const json_t *container);
uint32_t placed_in_zone(const json_t *placement, const struct zone *zone);

/* Takes the reclaim pool out of the CPUs that are still free. */
void add_reclaim_pool(struct allocation *alloc);
void add_pod_pins(struct allocation *alloc, const struct object *pod,
                  const struct cpu_request *request);

/* Gives the pod a NotPinned Event. */
void report_not_pinned(struct allocation *alloc, const struct object *pod, enum severity severity,
                       const char *message);
