/*
 * The meter of the whole machine. A read runs the firmware's code, and may wait for the BMC, so it
 * is done here and not in `hardware`, where it would hold up the tuning of a pod.
 */
#include "energy.h"
#include "wattle/machine/machine.h"

#define IMPOSSIBLE_UW (100000 * UW_PER_WATT) /* ACPI's "unknown" is 2^32 - 1 mW */

void platform_sample(struct sampler *sampler, const struct rows *view, struct rows *accounts)
{
    const struct power_sensor_row *sensor = machine_platform_sensor(view);
    struct platform_energy_row *platform = accounts->of[ROW_platform_energy].items;
    uint64_t uw = 0;
    bool was_read =
        sensor && host_number(&sampler->cgroups, sensor->path, &uw) == 0 && uw < IMPOSSIBLE_UW;

    if (ROW_COUNT(accounts, platform_energy) == 0) {
        if (!was_read)
            return;
        platform = ROW_ADD(accounts, platform_energy);
    }

    /* The power is taken to have held since the last reading. */
    int64_t now_us = monotonic_us();
    platform->used.watts = was_read ? (double)uw / UW_PER_WATT : 0;
    if (platform->at_us)
        platform->used.total_uj +=
            (uint64_t)(platform->used.watts * (double)(now_us - platform->at_us));
    platform->at_us = was_read ? now_us : 0;
}
