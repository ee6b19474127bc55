/* Turns RAPL's wrapping counters into totals that only grow. */
#include <time.h>

#include "backends/rapl.h"

enum { CLOCK_SKEW_MS = 500 }; /* between two readings of two clocks */

/* How long the machine has been suspended since it booted. */
static int64_t asleep_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000 - monotonic_ms();
}

void meter_advance(struct meter_row *meter, uint64_t reading_uj, uint64_t range_uj, int64_t now_us)
{
    uint64_t used_uj = 0;

    if (meter->live && reading_uj >= meter->reading_uj)
        used_uj = reading_uj - meter->reading_uj;
    else if (meter->live && range_uj >= meter->reading_uj)
        used_uj = range_uj - meter->reading_uj + reading_uj;

    meter->total_uj += used_uj;
    meter->watts = (double)used_uj / (double)MAX(now_us - meter->at_us, 1);
    meter->reading_uj = reading_uj;
    meter->at_us = now_us;
    meter->live = true;
}

static struct meter_row *find_meter(struct rows *meters, const struct package_row *package,
                                    bool dram)
{
    ROW_EACH (meters, meter, meter)
        if (meter->package == package->id && meter->die == package->die && meter->dram == dram)
            return (struct meter_row *)meter;
    return NULL;
}

static int sample(const struct host *host, const struct package_row *package, bool dram,
                  struct rows *meters)
{
    struct meter_row *meter = find_meter(meters, package, dram);
    uint32_t zone = package->zone, child = dram ? package->dram_zone : RAPL_NONE;
    int64_t reading_uj = sysfs_number(host->root_fd, rapl_zone_path(zone, child, "energy_uj").text);
    int64_t range_uj = 0;

    if (reading_uj < 0)
        return (int)reading_uj;
    if (!meter) {
        meter = ROW_ADD(meters, meter);
        meter->package = package->id;
        meter->die = package->die;
        meter->dram = dram;
    }
    if ((uint64_t)reading_uj < meter->reading_uj)
        range_uj =
            sysfs_number(host->root_fd, rapl_zone_path(zone, child, "max_energy_range_uj").text);

    /* A resume from suspend resets the counter, which would look like a wrap. */
    int64_t slept_ms = asleep_ms();
    meter->live &= slept_ms - meter->asleep_ms < CLOCK_SKEW_MS;
    meter->asleep_ms = slept_ms;
    meter_advance(meter, (uint64_t)reading_uj, (uint64_t)MAX(range_uj, 0), monotonic_us());

    if (!dram && package->constraint != RAPL_NONE)
        meter->limit_uw = rapl_read_constraint(host, package, "power_limit_uw");
    return 0;
}

static bool has_zone(const struct rows *machine, const struct meter_row *meter)
{
    ROW_EACH (machine, package, package)
        if (package->id == meter->package && package->die == meter->die)
            return !meter->dram || package->dram_zone != RAPL_NONE;
    return false;
}

int meters_sample(const struct host *host, const struct rows *machine, struct rows *meters,
                  struct error *err)
{
    struct meter_row *all = meters->of[ROW_meter].items;
    int failure = 0;

    for (size_t i = 0; i < ROW_COUNT(meters, meter); i++) {
        if (has_zone(machine, &all[i]))
            continue;
        all[i].live = false;
        all[i].watts = 0;
        all[i].limit_uw = 0;
    }
    ROW_EACH (machine, package, package) {
        for (int dram = 0; dram <= (package->dram_zone != RAPL_NONE); dram++) {
            int result = sample(host, package, dram, meters);
            if (result < 0 && !failure)
                failure = error_system(err, -result, "read the %senergy counter of %s",
                                       dram ? "DRAM " : "", package_text(package).text);
        }
    }
    return failure;
}
