/* A token bucket: so many at once, and after that one in each `spacing_us`. */
#pragma once

#include "wattle/options.h"

struct pace {
    int64_t spacing_us, burst;
    int64_t paid_us; /* when what has been spent so far will have been earned */
};

void pace_spend(struct pace *pace);

/* The earliest time of the next one, which may be in the past. */
int64_t pace_next_ms(const struct pace *pace);

/* For calls to the kubelet, as the flags have it. */
struct pace pace_of_kubelet(const struct options *options);
