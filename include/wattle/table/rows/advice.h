/* What advisors want, from `advisor`. */
#pragma once

#include "wattle/base/base.h"

enum { MAX_ADVICE = 64 };

enum qos_pool {
    QOS_SHARE,
    QOS_RECLAIM,
    QOS_RESERVE, /* from here on they take no advice */
    QOS_DEDICATED,
    QOS_POOLS,
};

/* What one advisor wants of one pool. Readers apply rows_expire(), since the writer may die. */
struct advice_row {
    int64_t expires_ms; /* by monotonic_ms() */
    enum qos_pool pool;
    uint32_t cpus;             /* only if `sized` */
    uint32_t min_khz, max_khz; /* 0 leaves that limit as it is */
    bool sized;
    char advisor[LABEL_BYTES], profile[NAME_BYTES];
};
