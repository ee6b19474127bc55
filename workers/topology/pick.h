/* Which CPUs to take out of those that are free. */
#pragma once

#include "layout.h"

/*
 * Moves `count` CPUs from `free_cpus`, which must have enough, to `taken`. Takes whole zones,
 * packages and cores while they fit, then single CPUs, always from where the fewest are free.
 */
void pick_cpus(const struct layout *layout, uint32_t count, struct cpus *free_cpus,
               struct cpus *taken);
