// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stand-in power hardware for a virtual machine: drivers with nothing behind them, under the
 * kernel's real cpufreq, cpuidle and powercap cores. Load it only in the test guest.
 *
 * The files in this folder are GPL-2.0, unlike the rest of Wattle, because they use symbols that
 * the kernel exports only to GPL modules. None of them is linked into Wattle.
 */
#include <linux/module.h>

#include "standin.h"

static char *flavour = "none";
module_param(flavour, charp, 0444);
MODULE_PARM_DESC(flavour, "the cpufreq driver: intel, amd, table or none");

static const struct flavour {
    const char *name;
    const struct part *parts[4];
} flavours[] = {
    { "intel", { &idle_states, &package_zone, &intel_cpufreq } },
    { "amd", { &idle_states, &package_zone, &amd_cpufreq } },
    { "table", { &idle_states, &package_zone, &table_cpufreq } },
    { "none", { &idle_states, &package_zone } },
};

static const struct flavour *chosen;
static size_t added;

static void remove_parts(void)
{
    while (added > 0)
        chosen->parts[--added]->remove();
}

static int __init standin_init(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(flavours); i++)
        if (strcmp(flavours[i].name, flavour) == 0)
            chosen = &flavours[i];
    if (!chosen)
        return -EINVAL;

    for (; chosen->parts[added]; added++) {
        int result = chosen->parts[added]->add();
        if (result < 0) {
            remove_parts();
            return result;
        }
    }
    return 0;
}

module_init(standin_init);
module_exit(remove_parts);
MODULE_DESCRIPTION("Stand-in power hardware for Wattle's tests");
MODULE_LICENSE("GPL");
