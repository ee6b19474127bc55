/* From each CPU's pool to the settings of each cpufreq policy. */
#include <stdlib.h>

#include "planner.h"

/* What one pool asks of one policy. */
struct bid {
    bool made;
    uint16_t pool;
    const struct profile_row *profile; /* NULL: leave the policy alone */
    uint32_t min_khz, max_khz;
};

static struct bid make_bid(const struct planner *planner, uint16_t pool,
                           const struct policy_row *policy)
{
    const struct profile_row *profile = planner->pool_profiles[pool];
    uint32_t low_khz = policy->min_khz, high_khz = policy->max_khz;
    struct bid bid = { true, pool, profile, 0, high_khz };

    if (!profile) {
        /* A CPU that is reserved to stay untouched must not be slowed through its neighbour. */
        bid.made = ROW_AT(&planner->plan->rows, pool, pool)->claim.kind == CLAIM_RESERVED;
        return bid;
    }
    bid.max_khz = amount_on_scale(profile->max, low_khz, high_khz, high_khz);
    bid.max_khz = CLAMP(bid.max_khz, low_khz, high_khz);
    bid.min_khz = amount_on_scale(profile->min, low_khz, high_khz, low_khz);
    bid.min_khz = CLAMP(bid.min_khz, low_khz, bid.max_khz);

    /* With no table entry between the limits, kernels up to 6.1 would go above the ceiling. */
    bid.min_khz = LESSER(bid.min_khz, policy_step_down(policy, bid.max_khz));
    return bid;
}

/* The highest ceiling wins; then any profile over none; then the stronger claim, listed first. */
static bool beats(const struct bid *bid, const struct bid *best)
{
    if (!bid->made || !best->made)
        return bid->made;
    if (bid->max_khz != best->max_khz)
        return bid->max_khz > best->max_khz;
    return !bid->profile == !best->profile ? bid->pool < best->pool : bid->profile != NULL;
}

static int compare_ranges(const void *a, const void *b)
{
    const struct range_row *first = a, *second = b;
    int order = COMPARE(first->source, second->source);
    order = order ? order : strcmp(first->author, second->author);
    order = order ? order : COMPARE(first->max_khz, second->max_khz);
    return order ? order : COMPARE(first->min_khz, second->min_khz);
}

/* Lists the ranges that bear on a CPU with a profile, outermost first. */
static void admit_ranges(struct planner *planner)
{
    struct rows *rows = &planner->plan->rows;
    struct cpus profiled = { 0 };

    ROW_EACH (rows, pool, pool)
        if (*pool->claim.profile)
            cpus_merge(&profiled, &pool->claim.cpus);
    ROW_EACH (planner->intent, range, range) {
        struct narrowed_row narrowed = { *range };
        cpus_intersect(&narrowed.range.cpus, &profiled);
        if (!cpus_empty(&narrowed.range.cpus))
            *ROW_ADD(rows, narrowed) = narrowed;
    }
    if (ROW_COUNT(rows, narrowed) > 1)
        qsort(rows->of[ROW_narrowed].items, ROW_COUNT(rows, narrowed), sizeof(struct narrowed_row),
              compare_ranges);
}

/*
 * Ranges move a policy's limits, and never change whose profile it has. It keeps the highest
 * floor and ceiling that any of its CPUs is left with, so that no range slows a neighbour.
 */
static void narrow(struct planner *planner, struct bid *winners, size_t winner_count)
{
    AUTO_FREE struct bid *narrowed = allocate(winner_count, sizeof *narrowed);

    ROW_EACH (planner->machine, cpu, cpu) {
        const struct policy_row *policy = machine_policy(planner->machine, cpu->policy);
        if (!policy)
            continue;
        struct bid own = make_bid(planner, planner->pool_of[cpu->id], policy);
        struct bid *limits = &narrowed[policy->id];
        ROW_EACH (&planner->plan->rows, narrowed, row) {
            const struct range_row *range = &row->range;
            if (!cpus_has(&range->cpus, cpu->id))
                continue;
            if (range->max_khz)
                own.max_khz = CLAMP(range->max_khz, own.min_khz, own.max_khz);
            own.min_khz = CLAMP(range->min_khz, own.min_khz, own.max_khz);
            limits->min_khz = GREATER(limits->min_khz, range->min_khz ? own.min_khz : 0);
        }
        limits->max_khz = GREATER(limits->max_khz, own.max_khz);
    }
    ROW_EACH (planner->machine, policy, policy) {
        struct bid *winner = &winners[policy->id];
        const struct bid *limits = &narrowed[policy->id];
        winner->max_khz = CLAMP(limits->max_khz, winner->min_khz, winner->max_khz);
        winner->min_khz = LESSER(GREATER(winner->min_khz, limits->min_khz),
                                 policy_step_down(policy, winner->max_khz));
    }
}

static void set_policy(struct planner *planner, const struct policy_row *policy,
                       const struct bid *bid)
{
    const struct profile_row *profile = bid->profile;
    const char *governor = *profile->governor ? profile->governor : policy_default_governor(policy);
    const struct origin *origin = &profile->origin;

    if (text_has_word(policy->governors, governor))
        planner_set(planner, (struct control_id){ CONTROL_GOVERNOR, policy->id, 0 }, origin,
                    governor);
    if (policy_takes_epp(policy, governor, profile->epp))
        planner_set(planner, (struct control_id){ CONTROL_EPP, policy->id, 0 }, origin,
                    profile->epp);
    planner_set_khz(planner, (struct control_id){ CONTROL_MIN, policy->id, 0 }, origin,
                    bid->min_khz);
    planner_set_khz(planner, (struct control_id){ CONTROL_MAX, policy->id, 0 }, origin,
                    bid->max_khz);
}

static void tell_outbid(struct planner *planner, const struct bid *winners, size_t pool_index)
{
    const struct pool_row *pool = ROW_AT(&planner->plan->rows, pool, pool_index);
    const struct profile_row *instead = NULL;
    struct cpus outbid = { 0 };

    CPUS_EACH (&pool->claim.cpus, id) {
        const struct cpu_row *cpu = machine_cpu(planner->machine, id);
        const struct bid *winner = cpu && cpu->policy != NO_POLICY ? &winners[cpu->policy] : NULL;
        if (winner && winner->made && winner->profile != planner->pool_profiles[pool_index]) {
            cpus_add(&outbid, id);
            instead = winner->profile;
        }
    }
    if (cpus_empty(&outbid) || pool->claim.kind == CLAIM_NONE)
        return;

    AUTO_FREE char *list = cpus_format(&outbid);
    struct problem_row *problem = problem_add(
        &planner->plan->rows, &pool->claim.origin, SEVERITY_WARNING,
        "CPU %.200s shares a cpufreq policy with a CPU whose ceiling is no lower, and "
        "so %s%s",
        list, instead ? "runs at profile " : "is left untouched", instead ? instead->name : "");
    TEXT_COPY(problem->reason, "SharedPolicy");
}

void plan_cpufreq(struct planner *planner)
{
    uint32_t highest_id = 0;
    ROW_EACH (planner->machine, cpu, cpu)
        highest_id = cpu->policy == NO_POLICY ? highest_id : GREATER(highest_id, cpu->policy);
    AUTO_FREE struct bid *winners = allocate(highest_id + 1, sizeof *winners);

    ROW_EACH (planner->machine, cpu, cpu) {
        const struct policy_row *policy = machine_policy(planner->machine, cpu->policy);
        if (!policy)
            continue;
        struct bid bid = make_bid(planner, planner->pool_of[cpu->id], policy);
        if (beats(&bid, &winners[policy->id]))
            winners[policy->id] = bid;
    }
    admit_ranges(planner);
    if (ROW_COUNT(&planner->plan->rows, narrowed))
        narrow(planner, winners, highest_id + 1);
    ROW_EACH (planner->machine, policy, policy)
        if (winners[policy->id].profile)
            set_policy(planner, policy, &winners[policy->id]);
    for (size_t pool = 0; pool < ROW_COUNT(&planner->plan->rows, pool); pool++)
        tell_outbid(planner, winners, pool);
}
