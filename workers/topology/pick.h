/* Which CPUs to take out of those that are free. */
#pragma once

#include "layout.h"

/*
 * Moves `count` CPUs from `free_cpus`, which must have enough, to `taken`. Takes whole zones,
 * packages and cores while they fit, then single CPUs, always from where the fewest are free.
 */
void pick_cpus(const struct layout *layout, uint32_t count, struct cpus *free_cpus,
               struct cpus *taken);

/*
 * At most `limit` CPUs in wholly free cores, taken evenly from the top of each zone, away from
 * where pick_cpus() starts. A smaller limit gives a subset, so resizing moves no other core.
 */
struct cpus pick_pool(const struct layout *layout, uint32_t limit, const struct cpus *free_cpus);
