/* Advice from external advisors, published by the `advisor` worker. */
#pragma once

#include "wattle/base/base.h"

enum { MAX_ADVICE = 64 };

enum qos_pool {
    QOS_SHARE,
    QOS_RECLAIM,
    QOS_RESERVE, /* this pool and those below take no advice */
    QOS_DEDICATED,
    QOS_POOLS,
};

/* One advisor's advice for one pool. Readers call rows_expire(), since the writer may die. */
struct advice_row {
    int64_t expires_ms; /* by monotonic_ms() */
    enum qos_pool pool;
    uint32_t cpus;             /* only if `sized` */
    uint32_t min_khz, max_khz; /* 0 leaves that limit as it is */
    bool sized;
    char advisor[LABEL_BYTES], profile[NAME_BYTES];
};
