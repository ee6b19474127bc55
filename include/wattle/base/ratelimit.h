/* A token bucket: a burst of tokens at once, and after that one in each `spacing_us`. */
#pragma once

#include "wattle/base/base.h"

struct ratelimit {
    int64_t spacing_us, burst;
    int64_t paid_us; /* when the bucket will be full again */
};

void ratelimit_take(struct ratelimit *ratelimit);

/* When the next token is available, which may be in the past. */
int64_t ratelimit_next_ms(const struct ratelimit *ratelimit);
