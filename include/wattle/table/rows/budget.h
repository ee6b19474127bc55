/* Power budgets, and who yields under a power limit. */
#pragma once

#include "wattle/kube/object.h"

/*
 * From `share`, one for each package row: its part of the node's grant. `watts` is 0 outside a
 * budget. While the worker runs and has published none, `hardware` leaves the power limits alone.
 */
struct package_share_row {
    struct origin budget;
    uint32_t package, die;
    uint32_t watts;
};

/* From `share`: the PowerBudget that `api` is to watch. */
struct followed_budget_row {
    char name[NAME_BYTES];
};

/* From `share`, for people to read. */
struct share_row {
    uint32_t granted_watts, used_watts, wanted_watts;
    bool is_confirmed;
    char budget[NAME_BYTES];
};

/* From `hardware`: a package's long-term limit as last read. */
struct package_limit_row {
    uint64_t limit_uw; /* 0 if it is not known */
    uint32_t package, die;
    uint32_t share_watts; /* in the plan that `hardware` has applied */
    enum limit_state {
        LIMIT_FIRMWARE, /* the plan sets none */
        LIMIT_SETTLING,
        LIMIT_IN_FORCE,
        LIMIT_FAILED, /* it cannot be written, or something else keeps changing it */
        LIMIT_STATES,
    } state;
};

#define SHED_FIRST INT64_MIN /* the rank of the reclaim pool */

/* From `hardware`: a pool's CPUs on a package that Wattle limits, which has something stronger. */
struct sheddable_row {
    struct cpus cpus;
    int64_t rank; /* the lowest yields first */
    uint32_t package, die;
    uint32_t policy; /* the fastest among the CPUs */
    uint32_t min_khz, max_khz;
};

/* From `shedder`: pools of this package are being slowed. */
struct shedding_row {
    uint32_t package, die;
};

enum { MAX_BUDGETS = 4096 };

/* From the operator's `budget`, for its metrics. */
struct budget_row {
    uint64_t watts, granted_watts, charged_watts, used_watts, wanted_watts;
    uint32_t nodes, unconfirmed_nodes;
    char name[NAME_BYTES];
};
