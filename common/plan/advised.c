/* Turns advisors' limits into ranges, and reports advice that has no effect. */
#include "planner.h"
#include "wattle/model/qos.h"

/* By pool and not by CPU, so that a CPU is free of the range as soon as a container holds it. */
static void narrow_pool(struct planner *planner, const struct advice_row *advice,
                        const struct cpus *cpus)
{
    struct range_row *range = ROW_ADD(&planner->plan->rows, range);

    range->cpus = *cpus;
    range->min_khz = advice->min_khz;
    range->max_khz = advice->max_khz;
    range->source = RANGE_ADVISOR;
    TEXT_COPY(range->author, advice->advisor);
}

void plan_advice(struct planner *planner)
{
    struct rows *rows = &planner->plan->rows;

    ROW_EACH (planner->intent, advice, advice) {
        const struct advice_row *followed = advice_on_profile(planner->intent, advice->pool);
        const char *name = qos_pool_name(advice->pool);
        bool narrows = advice->min_khz || advice->max_khz;
        struct cpus cpus = { 0 };

        ROW_EACH (rows, pool, pool)
            if (qos_pool_of_claim(pool->claim.kind) == advice->pool && *pool->claim.profile)
                cpus_merge(&cpus, &pool->claim.cpus);

        if (cpus_empty(&cpus) && (narrows || *advice->profile))
            problem_add(rows, &this_node, SEVERITY_WARNING,
                        "advisor %s: no effect on pool %s, which has no CPU with a profile",
                        advice->advisor, name);
        else if (narrows)
            narrow_pool(planner, advice, &cpus);
        if (*advice->profile && !text_equal(followed->profile, advice->profile))
            problem_add(rows, &this_node, SEVERITY_WARNING,
                        "advisor %s: the profile of pool %s is left to advisor %s, which comes "
                        "first by name",
                        advice->advisor, name, followed->advisor);
    }
}
