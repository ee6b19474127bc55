/* Turns RAPL's wrapping counters, and the watts of hwmon's sensors, into totals. */
#include "meter.h"

#include <time.h>

#include "backends/rapl.h"
#include "wattle/table/cpu_problems.h"

enum {
    CLOCK_SKEW_MS = 500, /* between two readings of two clocks */

    /* No package draws this much, even if its counter was a second behind at the last reading. */
    IMPOSSIBLE_WATTS = 2000,
    COUNTER_LAG_US = 1000000,
};

/* How long the machine has been suspended since it booted. */
static int64_t asleep_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000 - monotonic_ms();
}

/* Energy that no package could have used comes from a counter that has restarted. */
static void book(struct meter_row *meter, uint64_t used_uj, int64_t now_us)
{
    uint64_t elapsed_us = (uint64_t)MAX(now_us - meter->at_us, 1);

    if (meter->live && used_uj <= IMPOSSIBLE_WATTS * (elapsed_us + COUNTER_LAG_US)) {
        meter->total_uj += used_uj;
        meter->watts = (double)used_uj / (double)elapsed_us;
    }
    meter->at_us = now_us;
    meter->live = true;
}

void meter_advance(struct meter_row *meter, uint64_t reading_uj, uint64_t range_uj, int64_t now_us)
{
    uint64_t used_uj = 0;

    if (reading_uj >= meter->reading_uj)
        used_uj = reading_uj - meter->reading_uj;
    else if (range_uj >= meter->reading_uj)
        used_uj = range_uj - meter->reading_uj + reading_uj;
    meter->reading_uj = reading_uj;
    book(meter, used_uj, now_us);
}

/* Adds the meter if there is none. A resume from suspend resets a counter, so it starts afresh. */
static struct meter_row *meter_of(struct rows *meters, const struct package_row *package, bool dram)
{
    struct meter_row *meter = NULL;

    ROW_EACH (meters, meter, each)
        if (each->package == package->id && each->die == package->die && each->dram == dram)
            meter = (struct meter_row *)each;
    if (!meter) {
        meter = ROW_ADD(meters, meter);
        meter->package = package->id;
        meter->die = package->die;
        meter->dram = dram;
    }
    int64_t slept_ms = asleep_ms();
    meter->live &= slept_ms - meter->asleep_ms < CLOCK_SKEW_MS;
    meter->asleep_ms = slept_ms;
    return meter;
}

/* Where a read would interrupt a quiet CPU, the limit is the one that was last seen. */
static uint64_t limit_uw(const struct tuner *tuner, const struct package_row *package)
{
    struct control_id id;
    uint32_t seen_uw;

    if (!power_limit_control(package, LONG_TERM, &id))
        return 0;
    if (!machine_read_disturbs(&tuner->host, &tuner->machine, id))
        return (uint64_t)MAX(sysfs_number(tuner->host.root_fd, control_path(id).text), 0);

    const struct managed_control *limit = tuner_find(tuner, id.kind, id.unit, id.index);
    return limit && text_to_u32(limit->row.actual, &seen_uw)
               ? seen_uw
               : package->constraints[LONG_TERM].firmware_uw;
}

static int sample_counter(const struct tuner *tuner, const struct package_row *package, bool dram,
                          struct rows *meters)
{
    int root_fd = tuner->host.root_fd;
    uint32_t zone = package->zone, child = dram ? package->dram_zone : RAPL_NONE;
    int64_t reading_uj = sysfs_number(root_fd, rapl_zone_path(zone, child, "energy_uj").text);
    int64_t range_uj = 0;

    if (reading_uj < 0)
        return (int)reading_uj;
    struct meter_row *meter = meter_of(meters, package, dram);
    if ((uint64_t)reading_uj < meter->reading_uj)
        range_uj = sysfs_number(root_fd, rapl_zone_path(zone, child, "max_energy_range_uj").text);
    meter_advance(meter, (uint64_t)reading_uj, (uint64_t)MAX(range_uj, 0), monotonic_us());
    meter->limit_uw = dram ? 0 : limit_uw(tuner, package);
    return 0;
}

/* A sensor's power is taken to have held since the last reading. */
static int sample_sensors(const struct tuner *tuner, const struct package_row *package,
                          struct rows *meters)
{
    double watts = 0;
    int result = -ENODEV;

    ROW_EACH (&tuner->machine, power_sensor, sensor) {
        if (sensor->package != package->id)
            continue;
        int64_t uw = sysfs_number(tuner->host.root_fd, sensor->path);
        if (uw < 0 || (uint64_t)uw > IMPOSSIBLE_WATTS * UW_PER_WATT)
            return uw < 0 ? (int)uw : -ERANGE;
        watts += (double)uw / UW_PER_WATT;
        result = 0;
    }
    if (result < 0)
        return result;

    struct meter_row *meter = meter_of(meters, package, false);
    int64_t now_us = monotonic_us();
    book(meter, (uint64_t)(watts * (double)(now_us - meter->at_us)), now_us);
    meter->reading_uj = UINT64_MAX; /* should RAPL take over, its first reading books nothing */
    meter->limit_uw = limit_uw(tuner, package);
    return 0;
}

static bool has_package(const struct rows *machine, const struct meter_row *meter)
{
    ROW_EACH (machine, package, package)
        if (package->id == meter->package && package->die == meter->die)
            return !meter->dram || package->dram_zone != RAPL_NONE;
    return false;
}

int meters_sample(const struct tuner *tuner, struct rows *meters, struct error *err)
{
    struct meter_row *all = meters->of[ROW_meter].items;
    int failure = 0;

    for (size_t i = 0; i < ROW_COUNT(meters, meter); i++) {
        if (has_package(&tuner->machine, &all[i]))
            continue;
        all[i].live = false;
        all[i].watts = 0;
        all[i].limit_uw = 0;
    }
    ROW_EACH (&tuner->machine, package, package) {
        for (int dram = 0; dram <= (package->dram_zone != RAPL_NONE); dram++) {
            int result = package->zone == RAPL_NONE ? sample_sensors(tuner, package, meters)
                                                    : sample_counter(tuner, package, dram, meters);
            if (result < 0 && !failure)
                failure = error_system(err, -result, "read the %s of %s",
                                       package->zone == RAPL_NONE ? "power sensor"
                                       : dram                     ? "DRAM energy counter"
                                                                  : "energy counter",
                                       package_text(package).text);
        }
    }
    return failure;
}

void meters_report_interrupts(const struct rows *machine, const struct plan *plan, struct rows *out)
{
    struct cpu_problems problems = { 0 };

    ROW_EACH (machine, package, package) {
        uint32_t cpu = rapl_reading_cpu(machine, package);
        if (cpus_has(&plan->quiet_cpus, cpu))
            cpus_add(
                cpu_problem(&problems, &this_node, SEVERITY_WARNING,
                            "the kernel interrupts it to read RAPL's energy counter, at least once "
                            "every --energy-period; to keep pods off it, add it to the "
                            "kubelet's reservedSystemCPUs"),
                cpu);
    }
    cpu_problems_flush(&problems, out);
}
