/* Which planned values the hardware will not follow because another setting governs, and why. */
#include <stdlib.h>

#include "tuner_private.h"
#include "wattle/table/cpu_problems.h"

/* The planned number; for a limit that follows the load, the furthest that it may go. */
static bool planned_number(const struct tuner *tuner, const struct plan *plan, struct control_id id,
                           uint64_t *number)
{
    const struct planned_value *planned = plan_find(plan, id);
    const char *text = planned ? planned->value : "";
    uint32_t khz;

    if (!control_is_limit(id))
        return text_scan_number(&text, INT64_MAX, number);
    if (!machine_limit_khz(&tuner->machine, id, text, &khz))
        return false;
    *number = khz;
    if (!planned || !planned->follows_load)
        return true;

    /* The highest that the scaler may ask for stands for its steps, and for both limits. */
    ROW_EACH (&plan->rows, scaled, scaled)
        if (scaled->policy == id.unit)
            *number = scaled->max_khz;
    ROW_EACH (&plan->rows, latency_goal, goal)
        if (cpus_has(&goal->cpus, id.unit))
            *number = goal->max_khz;
    return !controls[id.kind].is_floor;
}

static void add_if_overridden(const struct tuner *tuner, const struct plan *plan,
                              const struct override *override, struct rows *out)
{
    const struct control_info *info = &controls[override->id.kind];
    struct control_id ceiling = { info->ceiling, override->id.unit, override->id.index };
    uint64_t wanted, effective = override->effective, ceiling_value;

    if (!planned_number(tuner, plan, override->id, &wanted) || wanted < override->from ||
        wanted > override->to)
        return;
    if (info->is_floor && planned_number(tuner, plan, ceiling, &ceiling_value))
        effective = MIN(effective, ceiling_value);
    if (effective == wanted)
        return;

    struct overridden_row *row = ROW_ADD(out, overridden);
    row->id = override->id;
    TEXT_COPY(row->effective, control_number(effective).text);
    TEXT_COPY(row->cause, override->cause);
}

bool tuner_find_overrides(struct tuner *tuner, const struct plan *plan)
{
    struct rows found = { 0 };
    uint32_t kind_bits = 0;

    for (size_t i = 0; i < plan->value_count; i++)
        kind_bits |= CONTROL_BIT(plan->values[i].id.kind);
    struct overrides overrides = machine_overrides(&tuner->host, &tuner->machine, kind_bits);
    for (size_t i = 0; i < overrides.count; i++)
        add_if_overridden(tuner, plan, &overrides.items[i], &found);
    free(overrides.items);

    size_t count = ROW_COUNT(&found, overridden);
    if (count > 1)
        qsort(found.of[ROW_overridden].items, count, sizeof(struct overridden_row),
              control_compare);
    bool changed =
        count != ROW_COUNT(&tuner->overridden, overridden) ||
        (count && memcmp(ROW_FIRST(&found, overridden), ROW_FIRST(&tuner->overridden, overridden),
                         count * sizeof(struct overridden_row)) != 0);
    rows_free(&tuner->overridden);
    tuner->overridden = found;
    return changed;
}

void tuner_report_overrides(const struct tuner *tuner, const struct plan *plan, struct rows *out)
{
    struct cpu_problems problems = { 0 };

    ROW_EACH (&tuner->overridden, overridden, row) {
        const struct planned_value *planned = plan_find(plan, row->id);
        if (!planned)
            continue;
        machine_control_cpus(
            &tuner->machine, row->id,
            cpu_problem(&problems, planned->origin, SEVERITY_WARNING,
                        "%s is in effect %s, not %s, because %s",
                        machine_control_label(&tuner->machine, row->id).text,
                        control_value_text(row->id, row->effective).text,
                        target_text(tuner, row->id, planned->value, planned->follows_load).text,
                        row->cause));
    }
    cpu_problems_flush(&problems, out);
}
