#include <stdlib.h>

#include "planner.h"

struct planned_value *planner_set(struct planner *planner, struct control_id id,
                                  const struct origin *origin, const char *value)
{
    struct plan *plan = planner->plan;

    if (plan->value_count == plan->value_capacity) {
        plan->value_capacity += plan->value_capacity / 2 + 16;
        plan->values =
            check_alloc(reallocarray(plan->values, plan->value_capacity, sizeof *plan->values));
    }
    struct planned_value *planned = &plan->values[plan->value_count++];
    *planned = (struct planned_value){ .id = id, .origin = origin };
    TEXT_COPY(planned->value, value);
    return planned;
}

void planner_note_source(struct planner *planner, const char *setting, const char *value,
                         const char *source)
{
    struct source_row *row = ROW_ADD(&planner->plan->rows, source);

    TEXT_COPY(row->setting, setting);
    TEXT_COPY(row->value, value);
    TEXT_COPY(row->source, source);
}

static void plan_turbo(struct planner *planner)
{
    const struct machine_row *machine = ROW_FIRST(planner->machine, machine);
    const struct turbo_row *turbo = NULL;
    size_t before = planner->plan->value_count;

    ROW_EACH (planner->intent, turbo, row)
        if (!turbo || row->scheduled)
            turbo = row;
    if (!turbo)
        return;

    const char *boost = turbo->enabled ? "1" : "0";
    if (HAS_OPTIONAL(machine, CONTROL_NO_TURBO))
        planner_set(planner, (struct control_id){ .kind = CONTROL_NO_TURBO }, &turbo->origin,
                    turbo->enabled ? "0" : "1");
    else if (HAS_OPTIONAL(machine, CONTROL_BOOST))
        planner_set(planner, (struct control_id){ .kind = CONTROL_BOOST }, &turbo->origin, boost);
    ROW_EACH (planner->machine, cpufreq_policy, policy)
        if (HAS_OPTIONAL(policy, CONTROL_POLICY_BOOST) && !HAS_OPTIONAL(machine, CONTROL_NO_TURBO))
            planner_set(planner, (struct control_id){ CONTROL_POLICY_BOOST, policy->id, 0 },
                        &turbo->origin, boost);

    if (planner->plan->value_count > before)
        planner_note_source(planner, "turbo", turbo->enabled ? "true" : "false", turbo->source);
    else
        problem_add(&planner->plan->rows, &turbo->origin, SEVERITY_WARNING,
                    "turbo: this node has no turbo or boost switch");
}

static void plan_uncore(struct planner *planner)
{
    ROW_EACH (planner->machine, uncore_domain, domain) {
        ROW_EACH (planner->intent, uncore, request) {
            if (request->unit != domain->unit)
                continue;
            uint32_t max_khz = CLAMP(request->max_khz, domain->min_khz, domain->max_khz);
            uint32_t min_khz = CLAMP(request->min_khz, domain->min_khz, max_khz);
            struct control_id id = { CONTROL_UNCORE_MIN, domain->unit, domain->interface };
            planner_set(planner, id, &request->origin,
                        control_number(min_khz - min_khz % UNCORE_STEP_KHZ).text);
            id.kind = CONTROL_UNCORE_MAX;
            planner_set(planner, id, &request->origin,
                        control_number(max_khz - max_khz % UNCORE_STEP_KHZ).text);
            break;
        }
    }
}

static enum phase decide_phase(const struct rows *intent)
{
    const struct lifecycle_row *lifecycle = ROW_FIRST(intent, lifecycle);
    const struct config_row *config = ROW_FIRST(intent, config);

    if ((lifecycle && lifecycle->restoring) || (config && !config->selected))
        return PHASE_RELEASED;
    return ROW_COUNT(intent, pending_pods) ? PHASE_HOLDING : PHASE_APPLIED;
}

/* While nobody knows which CPUs pods hold, any of them may be a pod's. */
static struct cpus find_quiet_cpus(const struct rows *machine_rows, const struct rows *intent)
{
    const struct machine_row *machine = ROW_FIRST(machine_rows, machine);
    struct cpus quiet = ROW_COUNT(intent, pending_pods) ? machine->online : machine->isolated;

    cpus_merge(&quiet, &machine->nohz_full);
    ROW_EACH (intent, claim, claim)
        if (claim->kind <= CLAIM_WORKLOAD)
            cpus_merge(&quiet, &claim->cpus);
    return quiet;
}

static const struct rows nothing;

static void sort_values(struct plan *plan)
{
    if (plan->value_count > 1)
        qsort(plan->values, plan->value_count, sizeof *plan->values, control_compare);
}

void plan_make(const struct rows *machine, const struct rows *intent, struct plan *out)
{
    plan_free(out);
    out->phase = decide_phase(intent);
    out->quiet_cpus = find_quiet_cpus(machine, intent);

    struct planner planner = {
        .machine = machine,
        .intent = out->phase == PHASE_RELEASED ? &nothing : intent,
        .plan = out,
    };
    plan_turbo(&planner);
    plan_profiles(&planner);
    if (out->phase != PHASE_HOLDING) {
        plan_pools(&planner);
        plan_advice(&planner);
        plan_cpufreq(&planner);
        plan_energy_bias(&planner);
        plan_idle(&planner);
    }
    plan_uncore(&planner);
    plan_power(&planner, intent);
    cpu_problems_flush(&planner.cpu_problems, &out->rows);
    free((void *)planner.profiles);
    free((void *)planner.pool_profiles);

    sort_values(out);
    plan_narrow(machine, intent, out);
}

void plan_shares_alone(const struct rows *machine, const struct rows *shares, struct plan *out)
{
    plan_free(out);
    out->phase = PHASE_HOLDING;
    out->quiet_cpus = ROW_FIRST(machine, machine)->online;
    out->frozen_kinds = ~LONG_TERM_CONTROLS;
    plan_power(&(struct planner){ .machine = machine, .intent = &nothing, .plan = out }, shares);
    sort_values(out);
}

const struct planned_value *plan_find(const struct plan *plan, struct control_id id)
{
    return plan->value_count ? bsearch(&id, plan->values, plan->value_count, sizeof *plan->values,
                                       control_compare)
                             : NULL;
}

void plan_free(struct plan *plan)
{
    free(plan->values);
    free(plan->cpu_bounds);
    free(plan->policy_bounds);
    rows_free(&plan->rows);
    *plan = (struct plan){ 0 };
}
