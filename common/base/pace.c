#include "wattle/pace.h"

void pace_spend(struct pace *pace)
{
    pace->paid_us = GREATER(pace->paid_us, monotonic_us()) + pace->spacing_us;
}

int64_t pace_next_ms(const struct pace *pace)
{
    return (pace->paid_us - (pace->burst - 1) * pace->spacing_us + 999) / 1000;
}

struct pace pace_of_kubelet(const struct options *options)
{
    return (struct pace){ INT64_C(1000000) / options->kubelet_max_rate, options->kubelet_burst, 0 };
}
