#include "wattle/kubelet_rate.h"

static int64_t spacing_us(const struct options *options)
{
    return INT64_C(1000000) / options->kubelet_max_rate;
}

void kubelet_rate_spend(struct kubelet_rate *rate, const struct options *options)
{
    rate->paid_us = GREATER(rate->paid_us, monotonic_us()) + spacing_us(options);
}

int64_t kubelet_rate_next_ms(const struct kubelet_rate *rate, const struct options *options)
{
    return (rate->paid_us - (options->kubelet_burst - 1) * spacing_us(options) + 999) / 1000;
}
