/* The pools whose ceiling the scaler may lower, because their profile has a latency target. */
#include "planner.h"

static void add_goal(struct planner *planner, const struct claim_row *claim,
                     const struct latency_target *target)
{
    struct cpus_bounds bounds = planner_bounds_of(planner, &claim->cpus);

    if (bounds.max_khz == 0)
        return;

    struct latency_goal_row *goal = ROW_ADD(&planner->plan->rows, latency_goal);
    memcpy(&goal->owner, &claim->origin, sizeof goal->owner);
    memcpy(&goal->target, target, sizeof goal->target);
    goal->cpus = claim->cpus;
    goal->policy = bounds.fastest_policy;
    goal->min_khz = bounds.min_khz;
    goal->max_khz = bounds.max_khz;
    CPUS_EACH (&claim->cpus, id) {
        uint32_t policy = machine_cpu(planner->machine, id)->policy;
        if (!target->observe_only && policy != NO_POLICY)
            cpus_add(&planner->ceiling_follows_load, policy);
    }
}

void plan_latency_goal(struct planner *planner, size_t pool_index)
{
    const struct claim_row *claim = &ROW_AT(&planner->plan->rows, pool, pool_index)->claim;
    const struct profile_row *profile = planner->pool_profiles[pool_index];

    if (!profile || !profile->latency.sample_ms)
        return;
    if (claim->kind == CLAIM_CONTAINER || claim->kind == CLAIM_POD_POOL)
        add_goal(planner, claim, &profile->latency);
    else
        problem_add(&planner->plan->rows, &claim->origin, SEVERITY_WARNING,
                    "profile %s has a latency target, which moves only a container's own CPUs and "
                    "pod pools; select the pods with a workload's `pods`",
                    profile->name);
}
