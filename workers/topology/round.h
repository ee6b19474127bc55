/* What the two halves of pinning_decide() share: placing the pods, and saying so in rows. */
#pragma once

#include "needs.h"
#include "pinning.h"

struct round {
    const struct pinning *pinning;
    const struct layout *layout;
    struct pinning_row *sets;
    struct cpus free_cpus;
    uint32_t *numa_load_cpus; /* by index of zone: what the pods of the numa policy ask for */
    uint32_t numa_containers; /* that those pods have */
    json_t *placements;
    struct rows *out;
};

/* ---- pins.c ---- */

/* Empty if the container has none there, or they cannot be read. */
struct cpus placed_cpus(const json_t *placement, const json_t *container);
uint32_t placed_in_zone(const json_t *placement, const struct zone *zone);

/* Takes the reclaim pool out of the CPUs that are left. */
void round_add_pool(struct round *round);
void round_add_pins(struct round *round, const struct object *pod, const struct needs *needs);

/* Gives the pod a NotPinned Event. */
void round_tell(struct round *round, const struct object *pod, enum severity severity,
                const char *message);
