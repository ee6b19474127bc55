// SPDX-License-Identifier: GPL-2.0-only
/* One RAPL package zone at its real path, drawing a steady 50 W, with a long-term power limit. */
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/powercap.h>

#include "standin.h"

enum {
    DRAW_WATTS = 50,
    ENERGY_RANGE_UJ = 200000000, /* small, so that a test sees it wrap */
    POWER_UNIT_UW = 125000,
    LIMIT_FIELD = 0x7fff,
    RATED_UW = 200000000,
};

static u64 limit_uw = 150000000, window_us = 1000000;
static bool enabled;

static bool locked;
module_param(locked, bool, 0644);
MODULE_PARM_DESC(locked, "the firmware has locked the power limit");

static int get_energy(struct powercap_zone *zone, u64 *out)
{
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
    *out = limit_uw;
    return 0;
}

static int set_limit(struct powercap_zone *zone, int constraint, u64 value)
{
    if (locked)
        return -EACCES;
    limit_uw = (value / POWER_UNIT_UW & LIMIT_FIELD) * POWER_UNIT_UW;
    return 0;
}

static int get_rated(struct powercap_zone *zone, int constraint, u64 *out)
{
    *out = RATED_UW;
    return 0;
}

static int get_enabled(struct powercap_zone *zone, bool *out)
{
    *out = enabled;
    return 0;
}

static int set_enabled(struct powercap_zone *zone, bool value)
{
    if (locked)
        return -EACCES;
    enabled = value;
    return 0;
}

static int get_window(struct powercap_zone *zone, int constraint, u64 *out)
{
    *out = window_us;
    return 0;
}

static int set_window(struct powercap_zone *zone, int constraint, u64 value)
{
    window_us = value;
    return 0;
}

static const char *get_name(struct powercap_zone *zone, int constraint)
{
    return "long_term";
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

static struct powercap_control_type *type;
static struct powercap_zone *package;

static int add(void)
{
    type = powercap_register_control_type(NULL, "intel-rapl", NULL);
    if (IS_ERR(type))
        return PTR_ERR(type);

    package = powercap_register_zone(NULL, type, "package-0", NULL, &zone_ops, 1, &constraint_ops);
    if (IS_ERR(package))
        powercap_unregister_control_type(type);
    return PTR_ERR_OR_ZERO(package);
}

static void remove(void)
{
    powercap_unregister_zone(type, package);
    powercap_unregister_control_type(type);
}

const struct part package_zone = { add, remove };
