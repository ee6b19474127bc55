/* The control law for a latency target. It is a pure function, and latency_law.c explains it. */
#pragma once

#include "wattle/base/histogram.h"
#include "wattle/table/rows.h"

/* What happened in one period. */
struct latency_sample {
    double seconds;
    double requests, late; /* `late` took longer than the target */
    double quantile_share; /* the recent quantile, as a share of the target */
    double busy;           /* the CPUs' mean, from 0 to 1; negative if unknown */
    uint32_t ceiling_khz;  /* that was in force */
};

/* What the law has learnt about one pod. It starts zeroed. */
struct latency_law {
    double rate, rate_noise;    /* in requests a second: the load, and its usual deviation */
    double busy_khz, busy_rate; /* two averages, whose ratio is the cost of a request */
    bool always_busy;           /* as an application that polls is, so busy time says nothing */
    double debt;                /* late requests beyond the aim, in periods' allowances */

    /* Fading sums over the last periods. The last two are weighted by the requests. */
    struct evidence {
        double requests, late, khz, rate;
    } evidence;

    /* The last ceiling that proved too low. Without a queue, the load was not the cause. */
    struct failure {
        double khz, rate;
        unsigned periods_left, repeats;
    } under_load, at_any_load;
};

/* The ceiling for the next period, on a whole step within the goal's limits. */
uint32_t latency_next_khz(struct latency_law *law, const struct latency_goal_row *goal,
                          const struct cpufreq_policy_row *policy,
                          const struct latency_sample *sample);
