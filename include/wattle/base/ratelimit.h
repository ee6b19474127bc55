/* A token bucket: so many at once, and after that one in each `spacing_us`. */
#pragma once

#include "wattle/base/base.h"

struct ratelimit {
    int64_t spacing_us, burst;
    int64_t paid_us; /* when what has been spent so far will have been earned */
};

void ratelimit_take(struct ratelimit *ratelimit);

/* The earliest time of the next one, which may be in the past. */
int64_t ratelimit_next_ms(const struct ratelimit *ratelimit);
