/* The packages' power limits: the lower of a budget's share, and a schedule's or a strategy's. */
#include "planner.h"

/* The reconcilers have checked this already, but `hardware` trusts no other process. */
static void report_unfit(struct planner *planner, const struct power_limit_row *limit)
{
    struct error err;

    if (power_limit_check(planner->machine, limit->term, limit->watts, &err) < 0)
        problem_add(&planner->plan->rows, &limit->origin, SEVERITY_ERROR, "%s: %s",
                    power_limit_fields[limit->term], err.text);
}

static const struct package_share_row *share_of(const struct rows *shares,
                                                const struct package_row *package)
{
    ROW_EACH (shares, package_share, share)
        if (share->watts && share->package == package->id && share->die == package->die &&
            power_limit_control(package, LONG_TERM, &(struct control_id){ 0 }))
            return share;
    return NULL;
}

struct package_setting {
    const struct origin *origin; /* NULL if there is none */
    uint64_t uw;
};

static struct package_setting setting_of(const struct planner *planner,
                                         const struct package_row *package,
                                         const struct power_limit_row *limit)
{
    if (!limit)
        return (struct package_setting){ 0 };
    return (struct package_setting){
        &limit->origin, limit->watts * UW_PER_WATT / power_limit_zones(planner->machine, package)
    };
}

static void set_package(struct planner *planner, const struct package_row *package,
                        const struct package_setting settings[POWER_TERMS])
{
    const struct origin *switched_by = NULL; /* a zone has one switch for both of its limits */
    struct control_id id;

    for (enum power_term term = 0; term < POWER_TERMS; term++) {
        if (!settings[term].origin || !power_limit_control(package, term, &id))
            continue;
        planner_set(planner, id, settings[term].origin, control_number(settings[term].uw).text);
        if (!switched_by && id.kind != CONTROL_SOCKET_CAP)
            switched_by = settings[term].origin;
    }
    if (switched_by && HAS_OPTIONAL(package, CONTROL_POWER_LIMITING))
        planner_set(planner, (struct control_id){ CONTROL_POWER_LIMITING, package->zone, 0 },
                    switched_by, "1");
}

static void plan_package(struct planner *planner, const struct package_row *package,
                         const struct power_limit_row *const limits[POWER_TERMS],
                         const struct package_share_row *share)
{
    struct package_setting settings[POWER_TERMS] = {
        setting_of(planner, package, limits[LONG_TERM]),
        setting_of(planner, package, limits[SHORT_TERM]),
    };
    struct package_setting *long_term = &settings[LONG_TERM];
    uint64_t firmware_uw = package->constraints[LONG_TERM].firmware_uw;

    if (share) {
        struct share_range range = power_share_range(package);
        uint64_t share_uw = CLAMP(share->watts, range.min_watts, range.max_watts) * UW_PER_WATT;
        if (!long_term->origin || share_uw < long_term->uw)
            *long_term = (struct package_setting){ &share->budget, share_uw };
        memcpy(ROW_ADD(&planner->plan->rows, package_share), share, sizeof *share);
    }
    set_package(planner, package, settings);
    if (long_term->origin && (firmware_uw == 0 || long_term->uw < firmware_uw))
        plan_shedding(planner, package);
}

void plan_power(struct planner *planner, const struct rows *shares)
{
    const struct power_limit_row *limits[POWER_TERMS];

    ROW_EACH (planner->intent, power_limit, row)
        report_unfit(planner, row);
    for (enum power_term term = 0; term < POWER_TERMS; term++) {
        limits[term] = power_limit_in_force(planner->machine, planner->intent, term);
        if (limits[term])
            planner_note_source(planner, power_limit_fields[term],
                                control_number(limits[term]->watts).text, limits[term]->source);
    }
    ROW_EACH (planner->machine, package, package)
        plan_package(planner, package, limits, share_of(shares, package));

    /* The share itself changes too often for the PowerNode. */
    const struct package_share_row *share = ROW_FIRST(&planner->plan->rows, package_share);
    if (share)
        planner_note_source(planner, "powerBudget", share->budget.name,
                            origin_text(&share->budget).text);

    const struct power_limit_row *limit = limits[LONG_TERM], *burst = limits[SHORT_TERM];
    if (limit && burst && burst->watts < limit->watts)
        problem_add(&planner->plan->rows, &limit->origin, SEVERITY_WARNING,
                    "%s: the limit is in effect %u W, not %u W, because %s is lower",
                    power_limit_fields[LONG_TERM], burst->watts, limit->watts,
                    power_limit_fields[SHORT_TERM]);
}
