#include "packages.h"

#include <math.h>
#include <stdlib.h>

#include "wattle/machine/machine.h"

#define EXCESSIVE 1.1 /* of a limit */

enum {
    BLIND_SAMPLES = 5,     /* without a reading, before the meter counts as missing */
    EXCESSIVE_SAMPLES = 6, /* before a limit counts as ineffective; RAPL allows bursts */
    LONGEST_BURST_MS = 60000,
};

void packages_reset(struct packages *packages, const struct rows *view, const struct rows *earlier)
{
    size_t count = ROW_COUNT(view, package);

    free(packages->claimants);
    free(packages->parts);
    free(packages->watches);
    *packages = (struct packages){
        .count = count,
        .claimants = xcalloc(count, sizeof *packages->claimants),
        .parts = xcalloc(count, sizeof *packages->parts),
        .watches = xcalloc(count, sizeof *packages->watches),
    };
    for (size_t i = 0; i < count; i++) {
        const struct package_row *package = ROW_AT(view, package, i);
        packages->watches[i].measured_ms = monotonic_ms();
        ROW_EACH (earlier, package_share, share)
            if (share->package == package->id && share->die == package->die)
                packages->parts[i].share_watts = share->watts;
    }
}

static bool is_shedding(const struct rows *view, const struct package_row *package)
{
    ROW_EACH (view, shedding, shedding)
        if (shedding->package == package->id && shedding->die == package->die)
            return true;
    return false;
}

/* Watts above a strategy's or a schedule's limit would be of no use. */
static void set_bounds(struct claimant *claimant, const struct rows *view,
                       const struct package_row *package)
{
    const struct power_limit_row *fixed = power_limit_in_force(view, view, LONG_TERM);
    struct share_range range = power_share_range(package);
    uint64_t most_watts = fixed ? fixed->watts / power_limit_zones(view, package) : UINT32_MAX;

    claimant->least = range.min_watts;
    claimant->most = (uint32_t)CLAMP(most_watts, range.min_watts, range.max_watts);
}

/* Any package can keep to half of its rating, so only there does an excess show a fault. */
static void measure(struct package_watch *watch, const struct rows *view,
                    const struct package_row *package, const struct package_limit_row *limit,
                    int64_t sample_ms)
{
    double limit_watts = (double)limit->limit_uw / UW_PER_WATT, watts;

    if (!power_window_advance(&watch->window, view, package, sample_ms, &watts))
        return;
    demand_add(&watch->demand, watts, limit_watts, is_shedding(view, package));
    watch->measured_ms = monotonic_ms();

    bool is_excessive = limit->state == LIMIT_IN_FORCE && watts > EXCESSIVE * limit_watts &&
                        2 * limit_watts >= power_share_range(package).max_watts;
    watch->excessive_samples = is_excessive ? watch->excessive_samples + 1 : 0;
}

static void observe_package(struct packages *packages, const struct rows *view, size_t index,
                            int64_t sample_ms)
{
    const struct package_row *package = ROW_AT(view, package, index);
    const struct package_limit_row *limit = package_limit_of(view, package);
    struct package_watch *watch = &packages->watches[index];
    struct claimant *claimant = &packages->claimants[index];
    struct part *part = &packages->parts[index];

    set_bounds(claimant, view, package);
    packages->are_acknowledged &=
        limit && (!part->share_watts || limit->share_watts == part->share_watts);
    packages->are_in_force &= limit && limit->state == LIMIT_IN_FORCE;
    if (!limit)
        return;
    part->read_watts =
        limit->limit_uw ? (uint32_t)MIN(ceil((double)limit->limit_uw / UW_PER_WATT), MAX_NODE_WATTS)
                        : power_share_range(package).max_watts;
    measure(watch, view, package, limit, sample_ms);

    /* Without a reading, a package wants to keep what it has. */
    bool lacks_meter = monotonic_ms() - watch->measured_ms > BLIND_SAMPLES * sample_ms;
    claimant->wanted =
        watch->demand.samples && !lacks_meter ? demand_watts(&watch->demand) : part->read_watts;
    packages->lack_meter |= lacks_meter;
    packages->are_measured &= watch->demand.samples || lacks_meter;

    if (part->share_watts && limit->state == LIMIT_FAILED)
        error_set(&packages->failure, EIO,
                  "the limit of %s cannot be set; the firmware may have locked it, and the "
                  "PowerNode says more",
                  package_text(package).text);
    else if (part->share_watts && watch->excessive_samples >= EXCESSIVE_SAMPLES &&
             watch->excessive_samples * sample_ms >= LONGEST_BURST_MS)
        error_set(&packages->failure, EIO, "%s keeps drawing far more than its limit",
                  package_text(package).text);
}

void packages_observe(struct packages *packages, const struct rows *view, int64_t sample_ms)
{
    packages->are_acknowledged = packages->are_in_force = packages->are_measured = true;
    packages->lack_meter = false;
    if (power_limit_check(view, LONG_TERM, 0, &packages->failure) != -ENOTSUP)
        packages->failure.code = 0;
    for (size_t i = 0; i < packages->count; i++)
        observe_package(packages, view, i, sample_ms);
}

/* 0 if nothing tells it. */
static uint32_t rated_watts(const struct package_row *package)
{
    const struct power_constraint *constraint = &package->constraints[LONG_TERM];

    return constraint->max_uw || constraint->firmware_uw
               ? (uint32_t)(power_limit_range(package, LONG_TERM).max_uw / UW_PER_WATT)
               : 0;
}

void packages_report(const struct packages *packages, const struct rows *view,
                     uint32_t granted_watts, struct share_report *report)
{
    struct share_report now = { report->confirmed_ms,
                                .error = packages->failure.code ? packages->failure.text : NULL };
    double used_watts = 0;

    for (size_t i = 0; i < packages->count; i++) {
        const struct claimant *claimant = &packages->claimants[i];
        used_watts += packages->watches[i].demand.used_watts;
        now.wanted_watts += CLAMP(claimant->wanted, claimant->least, claimant->most);
        now.min_watts += claimant->least;
        now.max_watts += claimant->most;
        now.rated_watts += rated_watts(ROW_AT(view, package, i));
    }
    if (packages->lack_meter && granted_watts)
        now.wanted_watts = now.max_watts = granted_watts;

    now.used_watts = (uint32_t)MIN(lround(used_watts), MAX_NODE_WATTS);
    now.wanted_watts = demand_to_report(now.wanted_watts, report->wanted_watts);
    if (now.wanted_watts == report->wanted_watts &&
        demand_to_report(now.used_watts, report->used_watts) == report->used_watts)
        now.used_watts = report->used_watts;
    *report = now;
}
