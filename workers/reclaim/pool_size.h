/* How the size of any pool follows its load: up at once, and down slowly. Time is in periods. */
#pragma once

#include "usage.h"

enum { SATURATED_PERCENT = 95 };

struct pool_size {
    uint32_t cpus;
    uint64_t held_from_period; /* it does not fall for some periods from this one */
};

/* Whether pods fill their pool. Their use then understates their need. */
bool load_saturates(struct load load, uint32_t pool_cpus);

/* The next size on the way to `wanted_cpus`. It can fall only if `may_fall`, and after the hold. */
int64_t pool_size_step(const struct pool_size *size, int64_t wanted_cpus, uint64_t period,
                       bool may_fall);

/* The sizes of the pod pools, and of the shared pool beside them. Starts zeroed. */
struct pod_pool_sizes {
    uint64_t periods;
    size_t count;
    struct pod_pool_size {
        struct pool_size size;
        char workload[NAME_BYTES]; /* empty for the shared pool */
    } items[MAX_POD_SELECTORS + 1];
};

/*
 * Follows the pod_pool rows in `rows`, which also holds QOS_ROWS, and adds the pool_size rows to
 * `out`. `period_ended` says that `usage` has a new measurement.
 */
void pod_pool_sizes_update(struct pod_pool_sizes *sizes, const struct rows *rows,
                           const struct usage *usage, bool period_ended, struct rows *out);
