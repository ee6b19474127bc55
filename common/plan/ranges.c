/* The last step of a plan, and the only one that the scaler's steps repeat: ranges. */
#include <stdlib.h>
#include <xxhash.h>

#include "planner.h"

struct cpus_bounds planner_bounds_of(const struct planner *planner, const struct cpus *cpus)
{
    struct cpus_bounds all = { .min_khz = UINT32_MAX };

    CPUS_EACH (cpus, id) {
        const struct cpu_row *cpu = machine_cpu(planner->machine, id);
        const struct freq_bounds *bounds =
            &planner->plan->cpu_bounds[cpu - ROW_FIRST(planner->machine, cpu)];
        if (bounds->max_khz)
            all.min_khz = MIN(all.min_khz, bounds->min_khz);
        if (bounds->max_khz > all.max_khz) {
            all.max_khz = bounds->max_khz;
            all.fastest_policy = cpu->policy;
        }
    }
    return all;
}

static int compare_ranges(const void *a, const void *b)
{
    const struct range_row *first = a, *second = b;
    int order = COMPARE(first->source, second->source);
    order = order ? order : strcmp(first->author, second->author);
    order = order ? order : COMPARE(first->max_khz, second->max_khz);
    return order ? order : COMPARE(first->min_khz, second->min_khz);
}

static void admit(const struct range_row *range, const struct cpus open_to[RANGE_SOURCES],
                  struct rows *results)
{
    struct narrowed_row narrowed = { *range };

    narrowed.range.expires_ms = 0; /* or each renewal would wake the readers */
    cpus_intersect(&narrowed.range.cpus, &open_to[range->source]);
    if (!cpus_empty(&narrowed.range.cpus))
        *ROW_ADD(results, narrowed) = narrowed;
}

/* Lists the ranges that apply to some CPU, outermost first. */
static void admit_ranges(const struct rows *intent, struct rows *results)
{
    struct cpus open_to[RANGE_SOURCES] = { 0 };

    ROW_EACH (results, pool, pool)
        if (*pool->claim.profile)
            cpus_merge(&open_to[RANGE_ADVISOR], &pool->claim.cpus);
    ROW_EACH (results, scaled, scaled)
        cpus_add(&open_to[RANGE_SCALER], scaled->cpu);
    ROW_EACH (results, latency_goal, goal)
        if (!goal->target.observe_only)
            cpus_merge(&open_to[RANGE_LATENCY], &goal->cpus);
    ROW_EACH (results, sheddable, sheddable)
        cpus_merge(&open_to[RANGE_SHEDDER], &sheddable->cpus);

    rows_clear(results, ROWS(narrowed));
    ROW_EACH (intent, range, range)
        admit(range, open_to, results);
    ROW_EACH (results, range, range) /* from advice */
        admit(range, open_to, results);
    if (ROW_COUNT(results, narrowed) > 1)
        qsort(results->of[ROW_narrowed].items, ROW_COUNT(results, narrowed),
              sizeof(struct narrowed_row), compare_ranges);
}

static void narrow_cpu(struct freq_bounds *cpu, const struct range_row *range)
{
    if (range->source == RANGE_SCALER) {
        cpu->speed_khz = MAX(range->max_khz, 1);
        return;
    }
    if (range->max_khz)
        cpu->max_khz = CLAMP(range->max_khz, cpu->min_khz, cpu->max_khz);
    cpu->min_khz = CLAMP(range->min_khz, cpu->min_khz, cpu->max_khz);
    cpu->has_floor |= range->min_khz > 0;
}

/* A policy keeps the highest that any of its CPUs is left with, so no range slows a neighbour. */
static void narrow_policies(const struct rows *machine, const struct plan *plan,
                            struct freq_bounds *policies)
{
    const struct cpu_row *rows = ROW_FIRST(machine, cpu);
    size_t count = ROW_COUNT(machine, cpu);
    AUTO_FREE struct freq_bounds *cpus = xcalloc(count, sizeof *cpus);

    memcpy(cpus, plan->cpu_bounds, count * sizeof *cpus);
    ROW_EACH (&plan->rows, narrowed, narrowed)
        CPUS_EACH (&narrowed->range.cpus, id)
            narrow_cpu(&cpus[machine_cpu(machine, id) - rows], &narrowed->range);

    for (size_t i = 0; i < count; i++) {
        const struct cpufreq_policy_row *policy = machine_cpufreq_policy(machine, rows[i].policy);
        if (!policy)
            continue;
        struct freq_bounds *all = &policies[policy - ROW_FIRST(machine, cpufreq_policy)];
        all->min_khz = MAX(all->min_khz, cpus[i].has_floor ? cpus[i].min_khz : 0);
        all->max_khz = MAX(all->max_khz, cpus[i].max_khz);
        all->speed_khz = MAX(all->speed_khz, cpus[i].speed_khz);
    }
}

static void move(struct plan *plan, enum control_kind kind, uint32_t policy, uint32_t khz)
{
    struct planned_value *planned =
        (struct planned_value *)plan_find(plan, (struct control_id){ kind, policy, 0 });
    uint32_t before_khz;

    planned->moved = !text_to_u32(planned->value, &before_khz) || before_khz != khz;
    if (planned->moved)
        TEXT_PRINT(planned->value, "%u", khz);
}

static uint64_t hash_of_ranges(const struct rows *rows)
{
    return XXH3_64bits(ROW_FIRST(rows, narrowed),
                       ROW_COUNT(rows, narrowed) * sizeof(struct narrowed_row));
}

void plan_narrow(const struct rows *machine, const struct rows *intent, struct plan *plan)
{
    size_t count = ROW_COUNT(machine, cpufreq_policy);

    if (!plan->cpu_bounds)
        return;

    AUTO_FREE struct freq_bounds *narrowed = xcalloc(count, sizeof *narrowed);
    uint64_t before = hash_of_ranges(&plan->rows);
    admit_ranges(intent, &plan->rows);
    plan->ranges_changed = hash_of_ranges(&plan->rows) != before;
    narrow_policies(machine, plan, narrowed);

    for (size_t i = 0; i < count; i++) {
        const struct cpufreq_policy_row *policy = ROW_AT(machine, cpufreq_policy, i);
        const struct freq_bounds *bounds = &plan->policy_bounds[i];
        if (bounds->max_khz == 0)
            continue;

        uint32_t max_khz = CLAMP(narrowed[i].max_khz, bounds->min_khz, bounds->max_khz);
        uint32_t min_khz = CLAMP(narrowed[i].min_khz, bounds->min_khz, max_khz);
        uint32_t speed_khz = policy_step_within(policy, narrowed[i].speed_khz, min_khz, max_khz);
        if (bounds->sets_speed)
            move(plan, CONTROL_SPEED, policy->id, speed_khz);
        else if (bounds->speed_khz)
            min_khz = max_khz = speed_khz;

        /* A limit that nobody has asked for is no request, so the driver's default holds. */
        bool is_stepped = bounds->speed_khz && !bounds->sets_speed;
        bool no_min = bounds->no_min && !is_stepped && min_khz == bounds->min_khz;
        bool no_max = bounds->no_max && !is_stepped && max_khz == bounds->max_khz;
        move(plan, CONTROL_MIN, policy->id,
             no_min ? NO_MIN_KHZ : MIN(min_khz, policy_step_down(policy, max_khz)));
        move(plan, CONTROL_MAX, policy->id, no_max ? NO_MAX_KHZ : max_khz);
    }
}
