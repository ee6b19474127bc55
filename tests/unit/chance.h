/* Seeded random numbers from the distributions that simulations need. */
#pragma once

#include <math.h>

#include "unit.h"

/* Between 0 and 1, and neither of them. */
static inline double chance_uniform(uint64_t *seed)
{
    return (seeded_random(seed, 1U << 30) + 0.5) / (1U << 30);
}

static inline double chance_normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(chance_uniform(seed)));
    return radius * cos(2 * M_PI * chance_uniform(seed));
}

static inline double chance_poisson(uint64_t *seed, double mean)
{
    double count = 0;

    if (mean > 50)
        return round(mean + sqrt(mean) * chance_normal(seed));

    double left = chance_uniform(seed);
    while (left > exp(-mean)) {
        left *= chance_uniform(seed);
        count++;
    }
    return count;
}
