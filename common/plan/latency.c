/* The pools whose ceiling the scaler may lower, because their profile has a latency target. */
#include "planner.h"

static void add_goal(struct planner *planner, const struct claim_row *claim,
                     const struct latency_target *target)
{
    struct latency_goal_row *goal = NULL;

    CPUS_EACH (&claim->cpus, id) {
        const struct cpu_row *cpu = machine_cpu(planner->machine, id);
        const struct freq_bounds *bounds =
            &planner->plan->cpu_bounds[cpu - ROW_FIRST(planner->machine, cpu)];
        if (bounds->max_khz == 0)
            continue;
        if (!goal) {
            goal = ROW_ADD(&planner->plan->rows, latency_goal);
            memcpy(&goal->owner, &claim->origin, sizeof goal->owner);
            memcpy(&goal->target, target, sizeof goal->target);
            goal->min_khz = UINT32_MAX;
        }
        cpus_add(&goal->cpus, id);
        goal->min_khz = MIN(goal->min_khz, bounds->min_khz);
        if (bounds->max_khz > goal->max_khz) {
            goal->max_khz = bounds->max_khz;
            goal->policy = cpu->policy;
        }
        if (!target->observe_only)
            cpus_add(&planner->ceiling_follows_load, cpu->policy);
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
