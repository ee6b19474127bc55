#include "wattle/base/ratelimit.h"

void ratelimit_take(struct ratelimit *ratelimit)
{
    ratelimit->paid_us = MAX(ratelimit->paid_us, monotonic_us()) + ratelimit->spacing_us;
}

int64_t ratelimit_next_ms(const struct ratelimit *ratelimit)
{
    return (ratelimit->paid_us - (ratelimit->burst - 1) * ratelimit->spacing_us + 999) / 1000;
}
