/* For each state of each CPU: the CPU's own entry, its pool's, its profile's, or nothing. */
#include "planner.h"

#define SPINS_IN_POLL \
    "no idle state that sleeps is left, so an idle CPU spins in POLL and draws nearly full power"

/* Whether `states` has an entry of that name. If so, `*enabled` is its value. */
static bool look_up(const struct cstate_map *states, const char *name, bool *enabled)
{
    for (uint32_t i = 0; i < states->count; i++) {
        if (text_equal(states->names[i], name)) {
            *enabled = states->enabled[i];
            return true;
        }
    }
    return false;
}

/* `profile` is the one that the row names. */
static bool is_for_pool(const struct planner *planner, const struct idle_row *row,
                        const struct profile_row *profile, size_t pool)
{
    enum claim_kind kind = ROW_AT(&planner->plan->rows, pool, pool)->claim.kind;

    if (row->scope == IDLE_SHARED_POOL)
        return kind == CLAIM_SHARED;
    return row->scope == IDLE_PROFILE_POOL && (kind <= CLAIM_WORKLOAD || kind == CLAIM_POD_POOL) &&
           profile && profile == planner->pool_profiles[pool];
}

/* Limits the CPU's resume latency to the profile's. False if the CPU lacks that control. */
static bool plan_resume_latency(struct planner *planner, const struct cpu_row *cpu,
                                const struct profile_row *profile)
{
    struct control_id id = { CONTROL_RESUME_LATENCY, cpu->id, 0 };
    uint32_t limit_us = MIN(profile->max_latency_us.value, INT32_MAX - 1U); /* the kernel's most */

    if (!machine_has_control(planner->machine, id))
        return false;
    planner_set(planner, id, &profile->origin, limit_us ? control_number(limit_us).text : "n/a");
    if (cpu->idle_states > 1 && text_equal(cpu->idle_names[0], "POLL") &&
        cpu->idle_latency_us[1] > limit_us)
        cpus_add(
            cpu_problem(&planner->cpu_problems, &profile->origin, SEVERITY_WARNING, SPINS_IN_POLL),
            cpu->id);
    return true;
}

/* What the plan says of one idle state of one CPU. */
struct idle_choice {
    const struct origin *origin; /* NULL if the state is left alone */
    bool enabled;
};

static bool is_disabled(struct idle_choice choice)
{
    return choice.origin && !choice.enabled;
}

/* Disabling a state does not bar the deeper ones, and disabling them all makes the CPU spin. */
static void warn_of_surprises(struct planner *planner, const struct cpu_row *cpu,
                              const struct idle_choice choices[MAX_IDLE_STATES])
{
    uint32_t first_sleep = text_equal(cpu->idle_names[0], "POLL");
    uint32_t disabled = 0, last_disabled = 0;

    for (uint32_t state = first_sleep; state < cpu->idle_states; state++) {
        if (is_disabled(choices[state])) {
            disabled++;
            last_disabled = state;
        } else if (disabled && !choices[state].origin) {
            cpus_add(cpu_problem(&planner->cpu_problems, choices[last_disabled].origin,
                                 SEVERITY_WARNING,
                                 "idle state %s is disabled, but the deeper %s can still be "
                                 "entered; name that too, or use a profile's maxLatencyUs",
                                 cpu->idle_names[last_disabled], cpu->idle_names[state]),
                     cpu->id);
            return;
        }
    }
    if (first_sleep && disabled && disabled == cpu->idle_states - first_sleep)
        cpus_add(cpu_problem(&planner->cpu_problems, choices[first_sleep].origin, SEVERITY_WARNING,
                             SPINS_IN_POLL),
                 cpu->id);
}

static void plan_cpu(struct planner *planner, const struct cpu_row *cpu,
                     const struct idle_row *for_cpu, const struct idle_row *for_pool)
{
    const struct profile_row *profile = planner->pool_profiles[planner->pool_of[cpu->id]];
    bool disables_slow_states = profile && profile->max_latency_us.unit != AMOUNT_UNSET &&
                                !plan_resume_latency(planner, cpu, profile);
    struct idle_choice choices[MAX_IDLE_STATES] = { 0 };

    for (uint32_t state = 0; state < cpu->idle_states; state++) {
        const char *name = cpu->idle_names[state];
        struct idle_choice *choice = &choices[state];

        if (for_cpu && look_up(&for_cpu->states, name, &choice->enabled))
            choice->origin = &for_cpu->origin;
        else if (for_pool && look_up(&for_pool->states, name, &choice->enabled))
            choice->origin = &for_pool->origin;
        else if (profile && (look_up(&profile->idle, name, &choice->enabled) ||
                             (disables_slow_states &&
                              cpu->idle_latency_us[state] > profile->max_latency_us.value)))
            choice->origin = &profile->origin;
        if (choice->origin)
            planner_set(planner, (struct control_id){ CONTROL_IDLE_DISABLE, cpu->id, state },
                        choice->origin, choice->enabled ? "0" : "1");
    }
    warn_of_surprises(planner, cpu, choices);
}

static void report_if_unused(struct planner *planner, const struct idle_row *row, bool has_pool)
{
    if (row->scope == IDLE_SHARED_POOL && !has_pool)
        problem_add(&planner->plan->rows, &row->origin, SEVERITY_WARNING,
                    "sharedPoolCStates: this node has no shared pool; a PowerWorkload with "
                    "allCores makes one");
    if (row->scope == IDLE_PROFILE_POOL && !planner_profile(planner, row->profile))
        problem_add(
            &planner->plan->rows, &row->origin, SEVERITY_WARNING,
            "exclusivePoolCStates: profile %s does not exist, or cannot be used on this node",
            row->profile);
}

void plan_idle(struct planner *planner)
{
    size_t pool_count = ROW_COUNT(&planner->plan->rows, pool);
    size_t cpu_count = ROW_COUNT(planner->machine, cpu);
    AUTO_FREE const struct idle_row **for_pool = xcalloc(pool_count, sizeof(struct idle_row *));
    AUTO_FREE const struct idle_row **for_cpu = xcalloc(cpu_count, sizeof(struct idle_row *));
    const struct cpu_row *cpus = ROW_FIRST(planner->machine, cpu);
    bool scheduled = false;

    ROW_EACH (planner->intent, idle, row)
        scheduled |= row->scheduled;

    ROW_EACH (planner->intent, idle, row) {
        const struct cpu_row *cpu = machine_cpu(planner->machine, row->cpu);
        const struct profile_row *profile = planner_profile(planner, row->profile);
        bool has_pool = false;
        if (row->scheduled != scheduled)
            continue;
        if (row->scope == IDLE_CPU && cpu)
            for_cpu[cpu - cpus] = row;
        for (size_t pool = 0; row->scope != IDLE_CPU && pool < pool_count; pool++) {
            if (is_for_pool(planner, row, profile, pool)) {
                for_pool[pool] = row;
                has_pool = true;
            }
        }
        report_if_unused(planner, row, has_pool);
    }

    for (size_t i = 0; i < cpu_count; i++)
        plan_cpu(planner, &cpus[i], for_cpu[i], for_pool[planner->pool_of[cpus[i].id]]);
}
