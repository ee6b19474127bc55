#include "limits.h"

#include "wattle/machine/machine.h"

static enum limit_state state_of(const struct managed_control *control)
{
    if (control->row.state == CONTROL_FAILED || control->row.state == CONTROL_CONTESTED)
        return LIMIT_FAILED;
    return control->row.state == CONTROL_IN_FORCE && !control->pending ? LIMIT_IN_FORCE
                                                                       : LIMIT_SETTLING;
}

/* A planned control that the tuner lacks could not be journalled, and so was not written. */
static enum limit_state planned_state(const struct tuner *tuner, const struct plan *plan,
                                      struct control_id id)
{
    const struct managed_control *control = tuner_find(tuner, id.kind, id.unit, id.index);

    return !plan_find(plan, id) ? LIMIT_FIRMWARE : control ? state_of(control) : LIMIT_FAILED;
}

static void describe_limit(const struct tuner *tuner, const struct plan *plan,
                           const struct package_row *package, struct package_limit_row *row)
{
    struct control_id id, on = { CONTROL_POWER_LIMITING, package->zone, 0 };

    if (!power_limit_control(package, LONG_TERM, &id))
        return;

    const struct managed_control *control = tuner_find(tuner, id.kind, id.unit, id.index);
    const char *actual = control ? control->row.actual : NULL;
    if (!actual)
        row->limit_uw = package->constraints[LONG_TERM].firmware_uw;
    else if (!text_scan_number(&actual, INT64_MAX, &row->limit_uw))
        row->limit_uw = 0;

    enum limit_state switch_state = planned_state(tuner, plan, on);
    row->state = planned_state(tuner, plan, id);
    if (row->state == LIMIT_IN_FORCE && switch_state != LIMIT_FIRMWARE)
        row->state = switch_state;
}

void limits_report(const struct tuner *tuner, const struct plan *plan, struct rows *out)
{
    ROW_EACH (&tuner->machine, package, package) {
        struct package_limit_row *row = ROW_ADD(out, package_limit);
        row->package = package->id;
        row->die = package->die;
        describe_limit(tuner, plan, package, row);
        ROW_EACH (&plan->rows, package_share, share)
            if (share->package == package->id && share->die == package->die)
                row->share_watts = share->watts;
    }
}
