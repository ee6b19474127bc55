/* Keeps calls to the kubelet within --kubelet-pod-cache-sync-max-rate and -burst-bulk. */
#pragma once

#include "wattle/options.h"

/* A restarting kubelet takes about a second to list all of its pods again. */
enum { KUBELET_DOUBT_MS = 5000 };

struct kubelet_rate {
    int64_t paid_us; /* when the calls made so far will have been paid for */
};

void kubelet_rate_spend(struct kubelet_rate *rate, const struct options *options);

/* The earliest time of the next call. */
int64_t kubelet_rate_next_ms(const struct kubelet_rate *rate, const struct options *options);
