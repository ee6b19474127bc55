/* How far a package's pools are slowed. It is a pure function. */
#pragma once

#include "wattle/table/rows.h"

/* The pools of one rank together. */
struct tier {
    int64_t rank;
    const struct cpufreq_policy_row *policy;
    uint32_t min_khz, max_khz;
};

/* It starts zeroed. The tiers below `rank` are at their min, and those above it are left alone. */
struct shed_level {
    int64_t rank;
    uint32_t khz; /* the ceiling of that rank; 0 while nothing is slowed */

    unsigned calm_periods; /* in a row, with room to recover */
    unsigned since_raise;  /* in periods */
    double raised_at_load; /* the load at which it last recovered a step */
    unsigned setbacks;     /* recoveries in a row that had to be undone at once */
    unsigned barred_periods;
};

/*
 * Takes one period's step. `load` is the package's power as a share of its limit. The tiers are by
 * rising rank. A recovery waits for `delay_periods`, which should differ between nodes.
 */
void shed_step(struct shed_level *level, const struct tier *tiers, size_t count, double load,
               unsigned delay_periods);
