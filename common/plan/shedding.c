/* The pools that `shedder` may slow on a package that Wattle limits. */
#include "planner.h"

#define NEVER_SHED INT64_MAX

static int64_t rank_of(const struct claim_row *claim)
{
    if (claim->kind <= CLAIM_WORKLOAD)
        return NEVER_SHED;
    return claim->kind == CLAIM_RECLAIM ? SHED_FIRST : claim->shed_priority;
}

static struct cpus cpus_on(const struct claim_row *claim, const struct package_row *package)
{
    struct cpus cpus = claim->cpus;

    cpus_intersect(&cpus, &package->cpus);
    return cpus;
}

/* Reserved and unclaimed CPUs neither yield nor are a reason to. */
static bool takes_part(const struct claim_row *claim, const struct package_row *package)
{
    struct cpus cpus = cpus_on(claim, package);

    return claim->kind != CLAIM_RESERVED && claim->kind != CLAIM_NONE && !cpus_empty(&cpus);
}

void plan_shedding(struct planner *planner, const struct package_row *package)
{
    struct rows *rows = &planner->plan->rows;
    int64_t strongest = SHED_FIRST;

    ROW_EACH (rows, pool, pool)
        if (takes_part(&pool->claim, package))
            strongest = MAX(strongest, rank_of(&pool->claim));
    ROW_EACH (rows, pool, pool) {
        const struct claim_row *claim = &pool->claim;
        if (rank_of(claim) >= strongest || !*claim->profile || !takes_part(claim, package))
            continue;
        struct cpus cpus = cpus_on(claim, package);
        struct cpus_bounds bounds = planner_bounds_of(planner, &cpus);
        if (bounds.min_khz >= bounds.max_khz)
            continue;

        struct sheddable_row *row = ROW_ADD(rows, sheddable);
        row->cpus = cpus;
        row->rank = rank_of(claim);
        row->package = package->id;
        row->die = package->die;
        row->policy = bounds.fastest_policy;
        row->min_khz = bounds.min_khz;
        row->max_khz = bounds.max_khz;
    }
}
