// SPDX-License-Identifier: GPL-2.0-only
/*
 * RAPL's package zones at their real paths, each drawing a steady 50 W. `rapl` is Intel's, for
 * package 0 only, with a long-term and a short-term limit. `amd_rapl` only meters, in both
 * packages.
 */
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/powercap.h>

#include "standin.h"

enum {
    DRAW_WATTS = 50,
    ENERGY_RANGE_UJ = 200000000, /* small, so that a test sees it wrap */
    POWER_UNIT_UW = 125000,
    LIMIT_FIELD = 0x7fff,
};

static struct constraint {
    const char *name;
    u64 limit_uw, window_us, rated_uw;
} constraints[] = {
    { "long_term", 150000000, 1000000, 200000000 },
    { "short_term", 180000000, 2440, 400000000 },
};

/* The zone's `enabled` shows only the first of these, and sets both. */
static bool long_term_enabled, short_term_enabled;
module_param(short_term_enabled, bool, 0644);
MODULE_PARM_DESC(short_term_enabled, "the short-term limit's own switch, which sysfs hides");

static struct powercap_control_type *type;
static struct powercap_zone *zones[PACKAGES];
static size_t zone_count;

static void interrupt(const struct powercap_zone *zone, enum access access)
{
    interrupt_package(zone->id, access);
}

static bool locked;
module_param(locked, bool, 0644);
MODULE_PARM_DESC(locked, "the firmware has locked the power limit");

static int get_energy(struct powercap_zone *zone, u64 *out)
{
    interrupt(zone, RAPL_ENERGY_READ);
    *out = ktime_to_us(ktime_get()) * DRAW_WATTS % ENERGY_RANGE_UJ;
    return 0;
}

static int get_energy_range(struct powercap_zone *zone, u64 *out)
{
    *out = ENERGY_RANGE_UJ;
    return 0;
}

static int get_limit(struct powercap_zone *zone, int constraint, u64 *out)
{
    interrupt(zone, RAPL_LIMIT_READ);
    *out = constraints[constraint].limit_uw;
    return 0;
}

static int set_limit(struct powercap_zone *zone, int constraint, u64 value)
{
    if (locked)
        return -EACCES;
    interrupt(zone, RAPL_WRITE);
    constraints[constraint].limit_uw = (value / POWER_UNIT_UW & LIMIT_FIELD) * POWER_UNIT_UW;
    return 0;
}

static int get_rated(struct powercap_zone *zone, int constraint, u64 *out)
{
    interrupt(zone, RAPL_LIMIT_READ);
    *out = constraints[constraint].rated_uw;
    return 0;
}

static int get_enabled(struct powercap_zone *zone, bool *out)
{
    interrupt(zone, RAPL_ENABLED_READ);
    *out = long_term_enabled;
    return 0;
}

static int set_enabled(struct powercap_zone *zone, bool value)
{
    if (locked)
        return -EACCES;
    interrupt(zone, RAPL_WRITE);
    long_term_enabled = short_term_enabled = value;
    return 0;
}

static int get_window(struct powercap_zone *zone, int constraint, u64 *out)
{
    interrupt(zone, RAPL_LIMIT_READ);
    *out = constraints[constraint].window_us;
    return 0;
}

static int set_window(struct powercap_zone *zone, int constraint, u64 value)
{
    interrupt(zone, RAPL_WRITE);
    constraints[constraint].window_us = value;
    return 0;
}

static const char *get_name(struct powercap_zone *zone, int constraint)
{
    return constraints[constraint].name;
}

static const struct powercap_zone_ops zone_ops = {
    .get_energy_uj = get_energy,
    .get_max_energy_range_uj = get_energy_range,
    .get_enable = get_enabled,
    .set_enable = set_enabled,
};

static const struct powercap_zone_constraint_ops constraint_ops = {
    .get_power_limit_uw = get_limit,
    .set_power_limit_uw = set_limit,
    .get_max_power_uw = get_rated,
    .get_time_window_us = get_window,
    .set_time_window_us = set_window,
    .get_name = get_name,
};

static void remove(void)
{
    while (zone_count > 0)
        powercap_unregister_zone(type, zones[--zone_count]);
    powercap_unregister_control_type(type);
}

static int add_zones(size_t count, int constraint_count)
{
    type = powercap_register_control_type(NULL, "intel-rapl", NULL);
    if (IS_ERR(type))
        return PTR_ERR(type);

    while (zone_count < count) {
        char name[32];
        struct powercap_zone *zone;

        snprintf(name, sizeof name, "package-%zu", zone_count);
        zone = powercap_register_zone(NULL, type, name, NULL, &zone_ops, constraint_count,
                                      &constraint_ops);
        if (IS_ERR(zone)) {
            remove();
            return PTR_ERR(zone);
        }
        zones[zone_count++] = zone;
    }
    return 0;
}

static int intel_add(void)
{
    return add_zones(1, ARRAY_SIZE(constraints));
}

static int amd_add(void)
{
    return add_zones(PACKAGES, 0);
}

const struct part intel_rapl = { "rapl", intel_add, remove };
const struct part amd_rapl = { "amd_rapl", amd_add, remove };
