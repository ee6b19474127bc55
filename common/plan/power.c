/* The packages' long-term power limit: a schedule's, else a strategy's. */
#include "planner.h"
#include "wattle/rapl.h"

#define FIELD "packagePowerLimitWatts: "

/* A package with a zone for each die shares its limit equally between them. */
static uint64_t zones_of(const struct rows *machine, const struct package_row *package)
{
    uint64_t count = 0;

    ROW_EACH (machine, package, other)
        count += other->id == package->id;
    return GREATER(count, 1);
}

/* Sets all the packages or none, and says why not. */
static bool fits(struct planner *planner, const struct power_limit_row *wish)
{
    struct rows *out = &planner->plan->rows;

    if (ROW_COUNT(planner->machine, package) == 0) {
        problem_add(out, &wish->origin, SEVERITY_ERROR,
                    FIELD "this node has no RAPL package zone, so its power cannot be limited");
        return false;
    }
    ROW_EACH (planner->machine, package, package) {
        uint64_t zones = zones_of(planner->machine, package);
        uint64_t low_uw = GREATER(package->min_uw * zones, UW_PER_WATT);
        uint64_t high_uw = package->max_uw * zones, wanted_uw = wish->watts * UW_PER_WATT;

        if (package->constraint == RAPL_NONE)
            problem_add(out, &wish->origin, SEVERITY_ERROR,
                        FIELD "package %u has no long_term power constraint: this CPU measures "
                              "its energy, but cannot limit it",
                        package->id);
        else if (wanted_uw < low_uw || wanted_uw > high_uw)
            problem_add(out, &wish->origin, SEVERITY_ERROR,
                        FIELD "%u W is outside the %g-%g W that package %u allows", wish->watts,
                        (double)low_uw / UW_PER_WATT, (double)high_uw / UW_PER_WATT, package->id);
        else
            continue;
        return false;
    }
    return true;
}

void plan_power(struct planner *planner)
{
    const struct power_limit_row *wish = NULL;

    ROW_EACH (planner->intent, power_limit, row)
        if (fits(planner, row) && (!wish || row->scheduled))
            wish = row;
    if (!wish)
        return;

    ROW_EACH (planner->machine, package, package) {
        uint64_t limit_uw = wish->watts * UW_PER_WATT / zones_of(planner->machine, package);
        char value[VALUE_BYTES];

        TEXT_PRINT(value, "%llu", (unsigned long long)limit_uw);
        planner_set(planner,
                    (struct control_id){ CONTROL_POWER_LIMIT, package->zone, package->constraint },
                    &wish->origin, value);
        if (package->has_switch)
            planner_set(planner, (struct control_id){ CONTROL_POWER_LIMITING, package->zone, 0 },
                        &wish->origin, "1");
    }
}
