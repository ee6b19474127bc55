/*
 * Which cores each pool gets: the pod pools, and the reclaim pool. What they leave is shared.
 * docs/pools.md has the rules.
 */
#pragma once

#include "layout.h"
#include "wattle/json/json.h"
#include "wattle/table/rows.h"

struct pool {
    uint32_t least_cpus;         /* if it cannot have these, it gets none */
    uint32_t wanted_cpus;        /* it gets these if there is room, in turn with the others */
    uint32_t most_cpus;          /* it never gets more */
    int64_t requested_millicpus; /* which the shared pool must cover if this pool gets no CPUs */
    bool is_reclaim;             /* it comes last, and is spread over the zones */
    bool is_thrifty;             /* where cores differ, it prefers the slow ones */
    const json_t *earlier_cores; /* an earlier result's `cores`, or NULL */

    /* The result */
    struct cpus cpus;
    json_t *cores; /* a new list of each core's first CPU, in the order in which they were taken */
};

struct pool_site {
    const struct layout *layout;
    const struct rows *machine;     /* for its cpufreq policies */
    struct cpus free_cpus;          /* neither reserved nor dedicated */
    struct cpus avoided_cpus;       /* those of them that no pool may have */
    const uint32_t *numa_load_cpus; /* by zone index, the CPUs that must stay shared there */
    int64_t shared_millicpus;       /* requested by the pods outside these pools */
    uint32_t shared_wanted_cpus;    /* going by their use */
};

/*
 * Gives each of the pools, which are strongest first, its cores. With the same input and each
 * pool's `cores` as its `earlier_cores`, the result is the same.
 */
void pools_place(const struct pool_site *site, struct pool *pools, size_t count);
