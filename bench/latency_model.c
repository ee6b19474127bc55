/*
 * For latency.py: runs the scaler's law for a 99th percentile, with a period of a second.
 * Each line of input is a period: the ceiling in kHz, the requests, the late ones, the quantile as
 * a share of the target, and the CPUs' busy share. It answers each with the next ceiling.
 */
#include <stdio.h>
#include <stdlib.h>

#include "workers/scaler/latency_law.h"

int main(void)
{
    static const struct cpufreq_policy_row policy;
    static const struct latency_goal_row goal = {
        .target.quantile = 0.99,
        .min_khz = 1200000,
        .max_khz = 3300000,
    };
    struct latency_law law = { 0 };

    for (char line[256]; fgets(line, sizeof line, stdin);) {
        struct latency_sample sample = { .seconds = 1 };
        char *rest = line;

        sample.ceiling_khz = (uint32_t)strtod(rest, &rest);
        sample.requests = strtod(rest, &rest);
        sample.late = strtod(rest, &rest);
        sample.quantile_share = strtod(rest, &rest);
        sample.busy = strtod(rest, &rest);
        printf("%u\n", latency_next_khz(&law, &goal, &policy, &sample));
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}
