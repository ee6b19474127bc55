/* Reclaimed capacity, from `reclaim`. */
#pragma once

#include "wattle/base/base.h"

#define MAX_RESERVE_UNITS (INT64_C(1) << 50)

struct reserve {
    int64_t millicpus, memory_bytes;
};

/* Absent until there is a size. */
struct reclaim_row {
    struct reserve advertised; /* only if `reported`; until then the Node keeps what it has */
    uint32_t pool_cpus;        /* how many the pool should have at most */
    bool reported;
    char advisor[LABEL_BYTES]; /* named if one chose that size */
};
