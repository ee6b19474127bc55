/* Made-up NUMA layouts, for the tests of pinning and of the pools. */
#pragma once

#include "workers/topology/layout.h"

/* CPUs are numbered as Linux does on x86: all the first threads, and then all the second. */
struct layout *make_layout(uint32_t packages, uint32_t zones, uint32_t cores, uint32_t threads);
void discard(struct layout *layout);

void assert_cpus(const struct cpus *cpus, const char *expected);
bool overlap(struct cpus first, const struct cpus *second);
