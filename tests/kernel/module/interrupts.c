// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts the accesses for which a real driver would interrupt a CPU to reach one of its MSRs.
 *
 * The parameter `interrupts` has a line for each count above 0: the CPU, the kind of access and
 * the count. Writing to it resets them.
 */
#include <linux/module.h>
#include <linux/topology.h>

#include "standin.h"

static const char *const access_names[ACCESS_KINDS] = {
    [EPP_READ] = "epp_read",
    [EPP_WRITE] = "epp_write",
    [BIAS_READ] = "bias_read",
    [BIAS_WRITE] = "bias_write",
    [POLICY_CHANGE] = "policy_change",
    [UNCORE_READ] = "uncore_read",
    [UNCORE_WRITE] = "uncore_write",
    [RAPL_ENERGY_READ] = "rapl_energy_read",
    [RAPL_LIMIT_READ] = "rapl_limit_read",
    [RAPL_ENABLED_READ] = "rapl_enabled_read",
    [RAPL_WRITE] = "rapl_write",
};

static DEFINE_PER_CPU(atomic_t[ACCESS_KINDS], counts);

void interrupt_cpu(unsigned cpu, enum access access)
{
    atomic_inc(&per_cpu(counts, cpu)[access]);
}

void interrupt_package(unsigned package, enum access access)
{
    for (unsigned cpu = 0; cpu < nr_cpu_ids; cpu++) {
        if (cpu_online(cpu) && topology_physical_package_id(cpu) == package) {
            interrupt_cpu(cpu, access);
            return;
        }
    }
}

static int show_counts(char *out, const struct kernel_param *param)
{
    int length = 0;

    for (unsigned cpu = 0; cpu < nr_cpu_ids; cpu++) {
        for (enum access access = 0; access < ACCESS_KINDS; access++) {
            int count = atomic_read(&per_cpu(counts, cpu)[access]);
            if (count > 0)
                length +=
                    sysfs_emit_at(out, length, "%u %s %d\n", cpu, access_names[access], count);
        }
    }
    return length;
}

static int reset_counts(const char *text, const struct kernel_param *param)
{
    for (unsigned cpu = 0; cpu < nr_cpu_ids; cpu++)
        for (enum access access = 0; access < ACCESS_KINDS; access++)
            atomic_set(&per_cpu(counts, cpu)[access], 0);
    return 0;
}

static const struct kernel_param_ops count_ops = { .set = reset_counts, .get = show_counts };
module_param_cb(interrupts, &count_ops, NULL, 0644);
MODULE_PARM_DESC(interrupts, "the accesses that would have interrupted each CPU");
