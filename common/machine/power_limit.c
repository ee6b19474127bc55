/* Which package power limits a machine allows. */
#include "wattle/machine/machine.h"

#define MAX_POWER_LIMIT_UW (4095 * UW_PER_WATT) /* 15 bits of 1/8 W */

/* A firmware limit above this is a way of saying that there is none. */
#define HIGHEST_REAL_LIMIT_UW (2000 * UW_PER_WATT)

struct power_range {
    uint64_t min_uw, max_uw;
};

/*
 * RAPL accepts nearly any number, and enforces 1 W as readily as it ignores 1200 W. So the range
 * comes from the zone's rating. Above the rating, a limit is of use only if it lowers the
 * firmware's own.
 */
static struct power_range range_of(const struct package_row *zone)
{
    uint64_t rated_uw = MIN(zone->max_uw, MAX_POWER_LIMIT_UW);

    if (rated_uw == 0 && zone->firmware_uw <= HIGHEST_REAL_LIMIT_UW)
        rated_uw = zone->firmware_uw;
    if (rated_uw == 0)
        return (struct power_range){ zone->min_uw, MAX_POWER_LIMIT_UW };

    uint64_t max_uw = CLAMP(zone->firmware_uw, rated_uw, 2 * rated_uw);
    return (struct power_range){ MAX(zone->min_uw, rated_uw / 4), MIN(max_uw, MAX_POWER_LIMIT_UW) };
}

uint64_t power_limit_zones(const struct rows *machine, const struct package_row *package)
{
    uint64_t count = 0;

    ROW_EACH (machine, package, other)
        count += other->id == package->id;
    return MAX(count, 1);
}

int power_limit_check(const struct rows *machine, uint32_t watts, struct error *err)
{
    if (ROW_COUNT(machine, package) == 0)
        return error_set(err, ENOTSUP,
                         "this node has no RAPL package zone, so its power cannot be limited");
    ROW_EACH (machine, package, package)
        if (package->constraint == RAPL_NONE)
            return error_set(err, ENOTSUP,
                             "package %u has no long_term power constraint: this CPU measures its "
                             "energy, but cannot limit it",
                             package->id);

    ROW_EACH (machine, package, package) {
        struct power_range range = range_of(package);
        uint64_t zones = power_limit_zones(machine, package);
        uint64_t min_watts = (range.min_uw * zones + UW_PER_WATT - 1) / UW_PER_WATT;
        uint64_t max_watts = range.max_uw * zones / UW_PER_WATT;

        min_watts = MAX(min_watts, 1);
        if (watts < min_watts || watts > max_watts)
            return error_set(err, ERANGE, "%u W is outside the %llu-%llu W that package %u allows",
                             watts, (unsigned long long)min_watts, (unsigned long long)max_watts,
                             package->id);
    }
    return 0;
}
