/* Which package power limits a machine allows. */
#include "wattle/machine/machine.h"

#define MAX_POWER_LIMIT_UW (4095 * UW_PER_WATT) /* 15 bits of 1/8 W */

/* A firmware limit above this is a way of saying that there is none. */
#define HIGHEST_REAL_LIMIT_UW (2000 * UW_PER_WATT)

const char *const power_limit_fields[POWER_TERMS] = {
    [LONG_TERM] = "packagePowerLimitWatts",
    [SHORT_TERM] = "packageBurstLimitWatts",
};

bool power_limit_control(const struct package_row *package, enum power_term term,
                         struct control_id *id)
{
    if (term == LONG_TERM && package->hsmp_hwmon != NO_HWMON) {
        *id = (struct control_id){ CONTROL_SOCKET_CAP, package->hsmp_hwmon, package->id };
        return true;
    }
    *id = (struct control_id){ term == LONG_TERM ? CONTROL_POWER_LIMIT : CONTROL_BURST_LIMIT,
                               package->zone, package->constraints[term].number };
    return id->index != RAPL_NONE;
}

/*
 * RAPL accepts nearly any number, and enforces 1 W as readily as it ignores 1200 W. So the range
 * comes from the package's rating. Above the rating, a limit is of use only if it lowers the
 * firmware's own, or if it is a burst that the package is made for.
 */
struct power_range power_limit_range(const struct package_row *package, enum power_term term)
{
    const struct power_constraint *rating = &package->constraints[LONG_TERM];
    const struct power_constraint *own = &package->constraints[term];
    uint64_t rated_uw = MIN(rating->max_uw, MAX_POWER_LIMIT_UW);

    if (rated_uw == 0 && rating->firmware_uw <= HIGHEST_REAL_LIMIT_UW)
        rated_uw = rating->firmware_uw;
    if (rated_uw == 0)
        return (struct power_range){ own->min_uw, MAX_POWER_LIMIT_UW };

    uint64_t max_uw = CLAMP(MAX(own->firmware_uw, own->max_uw), rated_uw, 2 * rated_uw);
    return (struct power_range){ MAX(own->min_uw, rated_uw / 4), MIN(max_uw, MAX_POWER_LIMIT_UW) };
}

uint64_t power_limit_zones(const struct rows *machine, const struct package_row *package)
{
    uint64_t count = 0;

    ROW_EACH (machine, package, other)
        count += other->id == package->id;
    return MAX(count, 1);
}

int power_limit_check(const struct rows *machine, enum power_term term, uint32_t watts,
                      struct error *err)
{
    static const char *const lacks[POWER_TERMS] = {
        [LONG_TERM] = "no long_term power constraint: this CPU measures its energy, but cannot "
                      "limit it (an AMD EPYC can, with the driver amd_hsmp)",
        [SHORT_TERM] = "no short_term power constraint, so its bursts cannot be limited",
    };

    if (ROW_COUNT(machine, package) == 0)
        return error_set(err, ENOTSUP,
                         "this node has no RAPL package zone, so its power cannot be limited");
    ROW_EACH (machine, package, package)
        if (!power_limit_control(package, term, &(struct control_id){ 0 }))
            return error_set(err, ENOTSUP, "package %u has %s", package->id, lacks[term]);

    ROW_EACH (machine, package, package) {
        struct power_range range = power_limit_range(package, term);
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

struct share_range power_share_range(const struct package_row *package)
{
    struct power_range range = power_limit_range(package, LONG_TERM);
    uint64_t firmware_uw = package->constraints[LONG_TERM].firmware_uw;
    uint64_t min_watts = MAX((range.min_uw + UW_PER_WATT - 1) / UW_PER_WATT, UINT64_C(1));

    if (firmware_uw >= range.min_uw && firmware_uw > 0)
        range.max_uw = MIN(range.max_uw, firmware_uw);
    return (struct share_range){ (uint32_t)min_watts,
                                 (uint32_t)MAX(range.max_uw / UW_PER_WATT, min_watts) };
}

const struct power_limit_row *power_limit_in_force(const struct rows *machine,
                                                   const struct rows *intent, enum power_term term)
{
    const struct power_limit_row *limit = NULL;

    ROW_EACH (intent, power_limit, row)
        if (row->term == term && (!limit || row->scheduled) &&
            power_limit_check(machine, term, row->watts, &(struct error){ 0 }) == 0)
            limit = row;
    return limit;
}
