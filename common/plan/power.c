/* The packages' long-term power limit: a schedule's, else a strategy's. */
#include "planner.h"

/* The reconcilers have checked this already, but `hardware` trusts no other process. */
static bool fits(struct planner *planner, const struct power_limit_row *limit)
{
    struct error err;

    if (power_limit_check(planner->machine, limit->watts, &err) == 0)
        return true;
    problem_add(&planner->plan->rows, &limit->origin, SEVERITY_ERROR, POWER_LIMIT_FIELD ": %s",
                err.text);
    return false;
}

void plan_power(struct planner *planner)
{
    const struct power_limit_row *limit = NULL;

    ROW_EACH (planner->intent, power_limit, row)
        if (fits(planner, row) && (!limit || row->scheduled))
            limit = row;
    if (!limit)
        return;

    planner_note_source(planner, POWER_LIMIT_FIELD, control_number(limit->watts).text,
                        limit->source);
    ROW_EACH (planner->machine, package, package) {
        uint64_t limit_uw =
            limit->watts * UW_PER_WATT / power_limit_zones(planner->machine, package);

        planner_set(planner,
                    (struct control_id){ CONTROL_POWER_LIMIT, package->zone, package->constraint },
                    &limit->origin, control_number(limit_uw).text);
        if (HAS_OPTIONAL(package, CONTROL_POWER_LIMITING))
            planner_set(planner, (struct control_id){ CONTROL_POWER_LIMITING, package->zone, 0 },
                        &limit->origin, "1");
    }
}
