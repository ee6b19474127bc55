// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stand-in power hardware for a virtual machine: drivers with nothing behind them, under the
 * kernel's real cpufreq, cpuidle, powercap and hwmon cores. Load it only in the test guest.
 *
 * The files in this folder are GPL-2.0, unlike the rest of Wattle, because they use symbols that
 * the kernel exports only to GPL modules. None of them is linked into Wattle.
 */
#include <linux/module.h>

#include "standin.h"

static char *flavour = "none";
module_param(flavour, charp, 0444);
MODULE_PARM_DESC(flavour, "the cpufreq driver: intel, amd, table or none");

static const struct part *const parts[] = {
    &idle_states,  &intel_cpufreq, &amd_cpufreq,    &table_cpufreq,
    &energy_bias,  &legacy_uncore, &intel_rapl,     &amd_rapl,
    &hsmp_sensors, &xgene_sensor,  &platform_meter, &old_platform_meter,
};

static char *extras[ARRAY_SIZE(parts)] = { "rapl" };
static unsigned extra_count = 1;
module_param_array(extras, charp, &extra_count, 0444);
MODULE_PARM_DESC(extras, "the names of the parts to add beside cpufreq and the idle states");

static const struct part *added[ARRAY_SIZE(parts)];
static size_t added_count;

static int add_part(const char *name)
{
    if (strcmp(name, "none") == 0)
        return 0;
    for (size_t i = 0; i < ARRAY_SIZE(parts) && added_count < ARRAY_SIZE(added); i++) {
        if (strcmp(parts[i]->name, name) == 0) {
            int result = parts[i]->add();
            if (result == 0)
                added[added_count++] = parts[i];
            return result;
        }
    }
    return -EINVAL;
}

static void remove_parts(void)
{
    while (added_count > 0)
        added[--added_count]->remove();
}

static int __init standin_init(void)
{
    int result = add_part("idle");

    for (size_t i = 0; result == 0 && i < extra_count; i++)
        result = add_part(extras[i]);
    if (result == 0)
        result = add_part(flavour);
    if (result < 0)
        remove_parts();
    return result;
}

module_init(standin_init);
module_exit(remove_parts);
MODULE_DESCRIPTION("Stand-in power hardware for Wattle's tests");
MODULE_LICENSE("GPL");
