/* From each CPU's pool to the settings of each cpufreq policy. */
#include "planner.h"

/* What one pool asks of one policy. */
struct bid {
    bool made;
    bool yields; /* to another bid with the same ceiling */
    uint16_t pool;
    const struct profile_row *profile; /* NULL: leave the policy alone */
    uint32_t min_khz, max_khz;
};

static struct bid make_bid(const struct planner *planner, uint16_t pool,
                           const struct cpufreq_policy_row *policy)
{
    const struct profile_row *profile = planner->pool_profiles[pool];
    uint32_t low_khz = policy->min_khz, high_khz = policy->max_khz;
    struct bid bid = { .made = true, .pool = pool, .profile = profile, .max_khz = high_khz };

    if (!profile) {
        /* An untouched CPU that is held or reserved must not be slowed through its neighbour. */
        enum claim_kind kind = ROW_AT(&planner->plan->rows, pool, pool)->claim.kind;
        bid.made = kind == CLAIM_CONTAINER || kind == CLAIM_RESERVED;
        bid.yields = kind == CLAIM_RESERVED;
        return bid;
    }
    bid.max_khz = CLAMP(policy_frequency_khz(policy, profile->max, high_khz), low_khz, high_khz);
    bid.min_khz = CLAMP(policy_frequency_khz(policy, profile->min, low_khz), low_khz, bid.max_khz);
    if (policy->top_step_boosts && profile->max.unit == AMOUNT_PERMILLE && bid.max_khz < high_khz)
        bid.max_khz = policy_step_down(policy, bid.max_khz);
    if (policy->top_step_boosts && profile->min.unit == AMOUNT_PERMILLE)
        bid.min_khz = policy_step_within(policy, bid.min_khz, low_khz, bid.max_khz);

    /* With no table entry between the limits, kernels up to 6.1 would go above the ceiling. */
    bid.min_khz = MIN(bid.min_khz, policy_step_down(policy, bid.max_khz));
    return bid;
}

/* The highest ceiling wins; then a bid that does not yield; then the pool that is listed first. */
static bool outbids(const struct bid *bid, const struct bid *best)
{
    if (!bid->made || !best->made)
        return bid->made;
    if (bid->max_khz != best->max_khz)
        return bid->max_khz > best->max_khz;
    return bid->yields == best->yields ? bid->pool < best->pool : best->yields;
}

/*
 * These leave new limits to the CPU's next scheduler event, which a busy nohz_full CPU may never
 * have: schedutil, and a self-governing driver that scales in software and so has no EPP.
 */
static bool waits_for_scheduler(const struct cpufreq_policy_row *policy, const char *governor)
{
    return text_equal(governor, "schedutil") ||
           (text_equal(governor, "powersave") && policy->self_governing && !*policy->preferences);
}

static const char *choose_governor(struct planner *planner, const struct cpufreq_policy_row *policy,
                                   const struct bid *bid, bool is_scaled)
{
    const struct profile_row *profile = bid->profile;
    const char *governor = *profile->governor ? profile->governor : policy_default_governor(policy);

    /* A step through scaling_setspeed is one write, and one interrupt. */
    if (!*profile->governor && is_scaled && text_has_word(policy->governors, "userspace"))
        return "userspace";
    if (!cpus_has(&ROW_FIRST(planner->machine, machine)->nohz_full, policy->id) ||
        !waits_for_scheduler(policy, governor))
        return governor;

    bool is_exclusive = ROW_AT(&planner->plan->rows, pool, bid->pool)->claim.kind <= CLAIM_WORKLOAD;
    if (!*profile->governor && is_exclusive && text_has_word(policy->governors, "performance"))
        return "performance";
    cpus_add(cpu_problem(&planner->cpu_problems, &profile->origin, SEVERITY_WARNING,
                         "while a nohz_full CPU is busy with one task, the governor %s may not "
                         "apply new limits to it; the governor performance does",
                         governor),
             policy->id);
    return governor;
}

static void set_policy(struct planner *planner, const struct cpufreq_policy_row *policy,
                       const struct bid *bid)
{
    const struct profile_row *profile = bid->profile;
    const struct origin *origin = &profile->origin;
    struct freq_bounds *bounds =
        &planner->plan->policy_bounds[policy - ROW_FIRST(planner->machine, cpufreq_policy)];
    const char *governor = choose_governor(planner, policy, bid, bounds->speed_khz > 0);

    if (text_has_word(policy->governors, governor))
        planner_set(planner, (struct control_id){ CONTROL_GOVERNOR, policy->id, 0 }, origin,
                    governor);
    if (policy_takes_epp(policy, governor, profile->epp))
        planner_set(planner, (struct control_id){ CONTROL_EPP, policy->id, 0 }, origin,
                    profile->epp);

    bounds->min_khz = bid->min_khz;
    bounds->max_khz = bid->max_khz;
    bounds->no_min = profile->min.unit == AMOUNT_UNSET;
    bounds->no_max = profile->max.unit == AMOUNT_UNSET;
    bounds->sets_speed = bounds->speed_khz && text_equal(governor, "userspace") &&
                         text_has_word(policy->governors, governor);

    /* plan_narrow() gives these their values. */
    for (struct control_id id = { CONTROL_MIN, policy->id, 0 }; id.kind <= CONTROL_MAX; id.kind++)
        planner_set(planner, id, origin, "")->follows_load =
            (bounds->speed_khz && !bounds->sets_speed) ||
            (id.kind == CONTROL_MAX && cpus_has(&planner->ceiling_follows_load, policy->id));
    if (bounds->sets_speed)
        planner_set(planner, (struct control_id){ CONTROL_SPEED, policy->id, 0 }, origin, "")
            ->follows_load = true;
}

static void report_outbid(struct planner *planner, const struct bid *winners, size_t pool_index)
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

/* A pod's load must not move a CPU that is not the pod's, so the pod has to hold whole policies. */
static void plan_scaling(struct planner *planner, size_t pool_index, const struct cpus *mixed)
{
    const struct rows *machine = planner->machine;
    const struct claim_row *claim = &ROW_AT(&planner->plan->rows, pool, pool_index)->claim;
    const struct profile_row *profile = planner->pool_profiles[pool_index];
    struct cpus left_out = { 0 };

    if (claim->kind != CLAIM_CONTAINER || !profile || !profile->scaling.sample_ms)
        return;
    CPUS_EACH (&claim->cpus, id) {
        const struct cpu_row *cpu = machine_cpu(machine, id);
        const struct cpufreq_policy_row *policy = machine_cpufreq_policy(machine, cpu->policy);
        if (!policy || cpus_has(mixed, policy->id)) {
            cpus_add(&left_out, id);
            continue;
        }
        struct freq_bounds *bounds = &planner->plan->cpu_bounds[cpu - ROW_FIRST(machine, cpu)];
        uint32_t low_khz = bounds->min_khz, high_khz = bounds->max_khz;
        struct amount fallback = { AMOUNT_PERMILLE, 10 * profile->scaling.fallback_percent };
        bounds->speed_khz = policy_step_within(
            policy, amount_on_scale(fallback, low_khz, high_khz, 0), low_khz, high_khz);
        planner->plan->policy_bounds[policy - ROW_FIRST(machine, cpufreq_policy)].speed_khz =
            bounds->speed_khz;

        struct scaled_row *scaled = ROW_ADD(&planner->plan->rows, scaled);
        scaled->pod = claim->origin;
        scaled->scaling = profile->scaling;
        scaled->cpu = id;
        scaled->policy = policy->id;
        scaled->min_khz = low_khz;
        scaled->max_khz = high_khz;
        scaled->fallback_khz = bounds->speed_khz;
        TEXT_COPY(scaled->container, claim->container);
    }
    if (cpus_empty(&left_out))
        return;

    AUTO_FREE char *list = cpus_format(&left_out);
    struct problem_row *problem =
        problem_add(&planner->plan->rows, &claim->origin, SEVERITY_WARNING,
                    "container %s: CPU %.200s is not scaled, because the container does not have "
                    "its cpufreq policy to itself",
                    claim->container, list);
    TEXT_COPY(problem->reason, "SharedPolicy");
}

void plan_cpufreq(struct planner *planner)
{
    const struct rows *machine = planner->machine;
    struct plan *plan = planner->plan;
    struct cpus seen = { 0 }, mixed = { 0 }; /* policies; the latter have CPUs of several pools */
    uint32_t highest_id = 0;

    ROW_EACH (machine, cpu, cpu)
        highest_id = cpu->policy == NO_POLICY ? highest_id : MAX(highest_id, cpu->policy);
    AUTO_FREE struct bid *winners = xcalloc(highest_id + 1, sizeof *winners);
    AUTO_FREE uint16_t *last_pool = xcalloc(highest_id + 1, sizeof *last_pool);
    plan->cpu_bounds = xcalloc(ROW_COUNT(machine, cpu), sizeof *plan->cpu_bounds);
    plan->policy_bounds = xcalloc(ROW_COUNT(machine, cpufreq_policy), sizeof *plan->policy_bounds);

    ROW_EACH (machine, cpu, cpu) {
        const struct cpufreq_policy_row *policy = machine_cpufreq_policy(machine, cpu->policy);
        if (!policy)
            continue;
        struct bid bid = make_bid(planner, planner->pool_of[cpu->id], policy);
        if (outbids(&bid, &winners[policy->id]))
            winners[policy->id] = bid;
        plan->cpu_bounds[cpu - ROW_FIRST(machine, cpu)] =
            (struct freq_bounds){ .min_khz = bid.min_khz, .max_khz = bid.max_khz };
        if (cpus_has(&seen, policy->id) && last_pool[policy->id] != bid.pool)
            cpus_add(&mixed, policy->id);
        cpus_add(&seen, policy->id);
        last_pool[policy->id] = bid.pool;
    }
    for (size_t pool = 0; pool < ROW_COUNT(&plan->rows, pool); pool++) {
        report_outbid(planner, winners, pool);
        plan_scaling(planner, pool, &mixed);
        plan_latency_goal(planner, pool);
    }
    ROW_EACH (machine, cpufreq_policy, policy)
        if (winners[policy->id].profile)
            set_policy(planner, policy, &winners[policy->id]);
}

void plan_energy_bias(struct planner *planner)
{
    ROW_EACH (planner->machine, cpu, cpu) {
        const struct profile_row *profile = planner->pool_profiles[planner->pool_of[cpu->id]];
        const char *bias =
            profile ? machine_bias_for_epp(planner->machine, cpu, profile->epp) : NULL;
        if (bias)
            planner_set(planner, (struct control_id){ CONTROL_EPB, cpu->id, 0 }, &profile->origin,
                        bias);
    }
}
