/* A node's demand, and the split of its grant between its packages. These are pure functions. */
#pragma once

#include "wattle/base/fair_share.h"

enum { DEMAND_SAMPLES = 4 }; /* two a period. A demand falls only when all of them have. */

/* One package's. It starts zeroed. */
struct demand {
    uint32_t wanted_watts[DEMAND_SAMPLES];
    unsigned samples;
    double used_watts;
};

void demand_add(struct demand *demand, double used_watts, double limit_watts, bool is_shedding);
uint32_t demand_watts(const struct demand *demand);

/* The figure to report in place of `reported`, which stays unless the demand differs notably. */
uint32_t demand_to_report(uint32_t wanted_watts, uint32_t reported_watts);

/* A package's limit. */
struct part {
    uint32_t share_watts; /* as last published; 0 for none */
    uint32_t read_watts;  /* as last read back, rounded up */
};

/* The most that the packages can have together, while their limits follow their shares. */
uint64_t split_bound_watts(const struct part *parts, size_t count);

/*
 * Moves the shares towards a fair split, and never lets that bound rise above the grant. Call it
 * only once `hardware` has acted on the last shares.
 */
void split_step(uint32_t granted_watts, struct claimant *claimants, struct part *parts,
                size_t count);
