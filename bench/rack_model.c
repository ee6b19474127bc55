/*
 * For rack.py: runs the operator's allocator and the agents' estimate of demand on given loads.
 * Standard input has the watts that each node would draw, as floats, for each half period.
 * It prints the share of those that got their watts, and the periods until a cut of 20% was met.
 */
#include <stdio.h>
#include <stdlib.h>

#include "wattle/base/text.h"
#include "workers/budget/allocate.h"
#include "workers/share/split.h"

enum {
    NODES = 20,
    RATED_WATTS = 270,
    PERIOD_MS = 5000,
    EXCHANGES = 2, /* between the operator and the agents, in half a period */
};

struct rack {
    struct terms terms;
    struct budget_member members[NODES];
    struct demand demands[NODES];
    struct pace pace;
    int64_t now_ms;
};

/* Returns the sum of the limits afterwards. */
static uint32_t exchange(struct rack *rack)
{
    uint32_t watts = 0;

    allocate(&rack->terms, rack->members, NODES, &rack->pace, rack->now_ms);
    for (struct budget_member *member = rack->members; member < rack->members + NODES; member++) {
        member->report.confirmed_ms = member->entry.issued_ms;
        watts += member->entry.granted_watts;
    }
    rack->now_ms += PERIOD_MS / 2 / EXCHANGES;
    return watts;
}

/* Returns how many nodes got what they would draw. */
static unsigned run_sample(struct rack *rack, const float *watts)
{
    unsigned served = 0;

    for (int i = 0; i < EXCHANGES; i++)
        exchange(rack);
    for (size_t i = 0; i < NODES; i++) {
        struct share_report *report = &rack->members[i].report;
        double limit_watts = rack->members[i].entry.granted_watts;

        served += watts[i] <= limit_watts;
        demand_add(&rack->demands[i], MIN((double)watts[i], limit_watts), limit_watts, false);
        report->wanted_watts =
            demand_to_report(demand_watts(&rack->demands[i]), report->wanted_watts);
    }
    return served;
}

int main(int argc, char **argv)
{
    struct rack rack = { .terms.period_ms = PERIOD_MS, .now_ms = 1 };
    double served = 0, samples = 0;
    float watts[NODES];

    if (argc != 2 || !text_to_u32(argv[1], &rack.terms.watts))
        return EXIT_FAILURE;
    for (size_t i = 0; i < NODES; i++)
        rack.members[i].report = (struct share_report){
            .min_watts = RATED_WATTS / 4,
            .max_watts = RATED_WATTS,
            .rated_watts = RATED_WATTS,
        };
    while (fread(watts, sizeof watts, 1, stdin) == 1) {
        served += run_sample(&rack, watts);
        samples += NODES;
    }

    int64_t cut_ms = rack.now_ms;
    rack.terms.watts = MAX(rack.terms.watts * 4 / 5, (uint32_t)(NODES * (RATED_WATTS / 4)));
    while (exchange(&rack) > rack.terms.watts && rack.now_ms - cut_ms < 100L * PERIOD_MS)
        continue;
    printf("%f %f\n", served / samples, (double)(rack.now_ms - cut_ms) / PERIOD_MS);
    return EXIT_SUCCESS;
}
