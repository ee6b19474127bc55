/*
 * From usage to the size of the reclaim pool and the figures to advertise. Pure, and without a
 * clock: time passes by one period with each sizing_sample(). docs/reclaim.md has the rules.
 */
#pragma once

#include "pool_size.h"

enum {
    WARM_UP_PERIODS = 6,
    WINDOW_REPORTS = 4,
};

/* The node as it is now. */
struct sizing_input {
    const struct settings_row *settings;
    struct usage usage;
    uint32_t cpus;          /* neither reserved, dedicated nor in a pod pool */
    uint32_t confined_cpus; /* those outside the reclaim pool; 0 without a pool */
    int64_t capacity_bytes, allocatable_bytes;
    const char *advisor; /* NULL unless an advisor sizes the pools */
    uint32_t advised_share_cpus;
};

/* Starts zeroed. */
struct sizing {
    uint64_t periods;       /* measured so far */
    struct pool_size share; /* what ordinary pods keep; 0 CPUs until that is known */
    struct reserve window[WINDOW_REPORTS], smoothed;
    uint64_t reports;
};

/* `rows` holds the settings, the Node, QOS_ROWS and advice. `memory_bytes` is the machine's. */
struct sizing_input sizing_input_of(const struct rows *rows, struct usage usage,
                                    int64_t memory_bytes);

/* Call at the end of each period. */
void sizing_sample(struct sizing *sizing, const struct sizing_input *input);

/* Call between periods, when pods have changed. This can only shrink the reclaim pool. */
void sizing_react(struct sizing *sizing, const struct sizing_input *input);

/* Adds the reclaim row, once there is a size. */
void sizing_describe(const struct sizing *sizing, const struct sizing_input *input,
                     struct rows *out);
