/* From rows to the JSON that the commands print. */
#include <stdlib.h>

#include "commands.h"
#include "groups.h"
#include "wattle/machine/machine.h"
#include "wattle/model/qos.h"
#include "wattle/plan/plan.h"

json_t *report_machine(const struct rows *rows)
{
    const struct machine_row *machine = ROW_FIRST(rows, machine);

    return !machine ? json_null()
                    : json_pack("{so,sI,sI,ss}", "cpus", json_cpu_list(&machine->online), "minKHz",
                                (json_int_t)machine->min_khz, "maxKHz",
                                (json_int_t)machine->max_khz, "driver", machine->driver);
}

static const char *wanted(const struct rows *rows, enum control_kind kind, uint32_t unit,
                          uint32_t index)
{
    const struct control_row *control =
        find_control(rows, (struct control_id){ kind, unit, index });
    return control ? control->wanted : "";
}

static void add_planned_values(json_t *entry, const struct rows *rows, const struct cpu_row *cpu)
{
    json_t *idle = json_object();
    uint32_t khz;

    for (struct control_id id = { CONTROL_MIN, cpu->policy, 0 }; id.kind <= CONTROL_MAX; id.kind++)
        if (machine_limit_khz(rows, id, wanted(rows, id.kind, id.unit, 0), &khz))
            json_object_set_new(entry, id.kind == CONTROL_MIN ? "minKHz" : "maxKHz",
                                json_integer(khz));
    json_set_unless_empty(entry, "governor",
                          json_string(wanted(rows, CONTROL_GOVERNOR, cpu->policy, 0)));
    json_set_unless_empty(entry, "epp", json_string(wanted(rows, CONTROL_EPP, cpu->policy, 0)));
    json_set_unless_empty(entry, "energyPerfBias",
                          json_string(wanted(rows, CONTROL_EPB, cpu->id, 0)));
    for (uint32_t state = 0; state < cpu->idle_states; state++) {
        const char *disable = wanted(rows, CONTROL_IDLE_DISABLE, cpu->id, state);
        if (*disable)
            json_object_set_new(idle, cpu->idle_names[state],
                                json_boolean(text_equal(disable, "0")));
    }
    json_set_unless_empty(entry, "idleStates", idle);
    json_set_unless_empty(entry, "resumeLatency",
                          json_string(wanted(rows, CONTROL_RESUME_LATENCY, cpu->id, 0)));
}

json_t *report_pools(const struct rows *rows, const struct cpus *only)
{
    struct groups groups = { 0 };

    ROW_EACH (rows, pool, pool) {
        CPUS_EACH (&pool->claim.cpus, id) {
            const struct cpu_row *cpu = machine_cpu(rows, id);
            if (!cpu || (only && !cpus_has(only, id)))
                continue;
            json_t *entry = json_pack("{ss,so*,so*}", "pool", claim_kind_name(pool->claim.kind),
                                      "owner", origin_json(&pool->claim.origin), chooser_key(pool),
                                      origin_json(&pool->chooser));
            json_set_unless_empty(entry, "container", json_string(pool->claim.container));
            json_set_unless_empty(entry, "selectedBy", json_string(pool->claim.selected_by));
            json_set_unless_empty(entry, "profile", json_string(pool->claim.profile));
            json_set_unless_empty(entry, "advisor", json_string(pool->advisor));
            add_planned_values(entry, rows, cpu);
            cpus_add(&group_for(&groups, entry)->cpus, id);
        }
    }
    return groups_finish(&groups);
}

json_t *report_reclaim(const struct rows *rows)
{
    const struct settings_row *settings = ROW_FIRST(rows, settings);
    const struct reclaim_row *reclaim = ROW_FIRST(rows, reclaim);
    const struct pinning_row *pinning = ROW_FIRST(rows, pinning);

    if (!settings || !settings->reclaim)
        return json_null();

    json_t *report = json_object();
    if (pinning)
        json_set_unless_empty(report, "cpus", json_cpu_list(&pinning->reclaim));
    if (!reclaim)
        return report;
    json_object_set_new(report, "spareCpus", json_integer(reclaim->pool_cpus));
    json_set_unless_empty(report, "advisor", json_string(reclaim->advisor));
    if (reclaim->reported)
        json_object_set_new(report, "advertised",
                            json_pack("{sI,sI}", "millicpus",
                                      (json_int_t)reclaim->advertised.millicpus, "memoryBytes",
                                      (json_int_t)reclaim->advertised.memory_bytes));
    return report;
}

static json_t *with_limits(json_t *entry, uint32_t min_khz, uint32_t max_khz)
{
    if (min_khz)
        json_object_set_new(entry, "minKHz", json_integer(min_khz));
    if (max_khz)
        json_object_set_new(entry, "maxKHz", json_integer(max_khz));
    return entry;
}

json_t *report_advice(const struct rows *rows)
{
    json_t *entries = json_array();

    ROW_EACH (rows, advice, advice) {
        json_t *entry = json_pack("{ss,ss,so*}", "advisor", advice->advisor, "pool",
                                  qos_pool_name(advice->pool), "size",
                                  advice->sized ? json_integer(advice->cpus) : NULL);
        json_set_unless_empty(entry, "profile", json_string(advice->profile));
        json_array_append_new(entries, with_limits(entry, advice->min_khz, advice->max_khz));
    }
    return entries;
}

json_t *report_ranges(const struct rows *rows, const struct cpus *only)
{
    json_t *entries = json_array();

    ROW_EACH (rows, narrowed, row) {
        const struct range_row *range = &row->range;
        struct cpus cpus = range->cpus;
        cpus_intersect(&cpus, only);
        if (cpus_empty(&cpus))
            continue;
        json_t *entry = json_pack("{so,ss,ss}", "cpus", json_cpu_list(&cpus), "source",
                                  range_source_name(range->source), "author", range->author);
        json_array_append_new(entries, with_limits(entry, range->min_khz, range->max_khz));
    }
    return entries;
}

json_t *report_controls(const struct rows *rows, const struct cpus *only)
{
    struct groups groups = { 0 };

    ROW_EACH (rows, control, control) {
        struct cpus cpus = { 0 };
        machine_control_cpus(rows, control->id, &cpus);
        bool per_cpu = !cpus_empty(&cpus);
        if (only)
            cpus_intersect(&cpus, only);
        if (per_cpu && cpus_empty(&cpus))
            continue;

        json_t *entry = json_pack("{ss,ss,ss}", "control", controls[control->id.kind].name,
                                  "description", machine_control_label(rows, control->id).text,
                                  "state", control_state_name(control->state));
        json_set_unless_empty(entry, "wanted", json_string(control->wanted));
        json_set_unless_empty(entry, "actual", json_string(control->actual));
        json_set_unless_empty(entry, "original", json_string(control->original));

        const struct overridden_row *overridden = find_overridden(rows, control->id);
        if (overridden)
            json_object_update_new(entry, json_pack("{ss,ss}", "effective", overridden->effective,
                                                    "overriddenBy", overridden->cause));
        cpus_merge(&group_for(&groups, entry)->cpus, &cpus);
    }
    return groups_finish(&groups);
}

json_t *report_problem(const struct problem_row *problem)
{
    return json_pack("{ss,so*,ss}", "severity",
                     problem->severity == SEVERITY_ERROR ? "error" : "warning", "object",
                     origin_json(&problem->origin), "message", problem->message);
}

json_t *report_problems(const struct rows *rows)
{
    json_t *problems = json_array();

    ROW_EACH (rows, problem, problem)
        json_array_append_new(problems, report_problem(problem));
    return problems;
}

json_t *report_changes(const struct rows *rows)
{
    json_t *changes = json_array();
    AUTO_JSON json_t *all = report_controls(rows, NULL);

    JSON_EACH (all, control)
        json_array_append_new(
            changes,
            json_pack("{sO,sO,sO*,sO*,sO*}", "control", json_at(control, "control"), "description",
                      json_at(control, "description"), "cpus", json_at(control, "cpus"), "from",
                      json_at(control, "actual"), "to", json_at(control, "wanted")));
    return changes;
}
