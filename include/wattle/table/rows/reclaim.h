/* Reclaimed capacity and the pools' sizes, from `reclaim`. */
#pragma once

#include "wattle/base/base.h"

#define MAX_RESERVE_UNITS (INT64_C(1) << 50)

struct reserve {
    int64_t millicpus, memory_bytes;
};

/* Absent until the reclaim pool has been sized. */
struct reclaim_row {
    struct reserve advertised; /* valid only if `reported`; until then the Node keeps its values */
    uint32_t pool_cpus;        /* the most CPUs that the pool should have */
    bool reported;
    char advisor[LABEL_BYTES]; /* the advisor that chose `pool_cpus`, or empty */
};

/* The CPUs that a pod pool should have, going by its use. */
struct pool_size_row {
    uint32_t cpus;
    char workload[NAME_BYTES]; /* empty for the shared pool, which competes with the pod pools */
};
