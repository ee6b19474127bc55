/* The packages' power limits: a schedule's, else a strategy's. */
#include "planner.h"

/* The reconcilers have checked this already, but `hardware` trusts no other process. */
static bool fits(struct planner *planner, const struct power_limit_row *limit)
{
    struct error err;

    if (power_limit_check(planner->machine, limit->term, limit->watts, &err) == 0)
        return true;
    problem_add(&planner->plan->rows, &limit->origin, SEVERITY_ERROR, "%s: %s",
                power_limit_fields[limit->term], err.text);
    return false;
}

static void set_limit(struct planner *planner, const struct power_limit_row *limit, bool switch_on)
{
    planner_note_source(planner, power_limit_fields[limit->term], control_number(limit->watts).text,
                        limit->source);
    ROW_EACH (planner->machine, package, package) {
        uint64_t limit_uw =
            limit->watts * UW_PER_WATT / power_limit_zones(planner->machine, package);
        struct control_id id;

        power_limit_control(package, limit->term, &id);
        planner_set(planner, id, &limit->origin, control_number(limit_uw).text);
        if (switch_on && id.kind != CONTROL_SOCKET_CAP &&
            HAS_OPTIONAL(package, CONTROL_POWER_LIMITING))
            planner_set(planner, (struct control_id){ CONTROL_POWER_LIMITING, package->zone, 0 },
                        &limit->origin, "1");
    }
}

void plan_power(struct planner *planner)
{
    const struct power_limit_row *limits[POWER_TERMS] = { 0 };

    ROW_EACH (planner->intent, power_limit, row)
        if (fits(planner, row) && (!limits[row->term] || row->scheduled))
            limits[row->term] = row;

    /* A zone has one switch for both of its limits. */
    const struct power_limit_row *limit = limits[LONG_TERM], *burst = limits[SHORT_TERM];
    if (limit)
        set_limit(planner, limit, true);
    if (burst)
        set_limit(planner, burst, !limit);
    if (limit && burst && burst->watts < limit->watts)
        problem_add(&planner->plan->rows, &limit->origin, SEVERITY_WARNING,
                    "%s: the limit is in effect %u W, not %u W, because %s is lower",
                    power_limit_fields[LONG_TERM], burst->watts, limit->watts,
                    power_limit_fields[SHORT_TERM]);
}
