// SPDX-License-Identifier: GPL-2.0-only
/* Intel's cpuN/power/energy_perf_bias. The file goes with an offline CPU, and the value stays. */
#include <linux/cpu.h>
#include <linux/module.h>

#include "standin.h"

enum { NORMAL_BIAS = 6, HIGHEST_BIAS = 15 };

static DEFINE_PER_CPU(u8, biases) = NORMAL_BIAS;

static ssize_t energy_perf_bias_show(struct device *cpu, struct device_attribute *file, char *out)
{
    interrupt_cpu(cpu->id, BIAS_READ);
    return sysfs_emit(out, "%u\n", per_cpu(biases, cpu->id));
}

static ssize_t energy_perf_bias_store(struct device *cpu, struct device_attribute *file,
                                      const char *text, size_t length)
{
    u8 bias;

    if (kstrtou8(text, 0, &bias) < 0 || bias > HIGHEST_BIAS)
        return -EINVAL;
    interrupt_cpu(cpu->id, BIAS_WRITE);
    per_cpu(biases, cpu->id) = bias;
    return length;
}

static DEVICE_ATTR_RW(energy_perf_bias);
static struct attribute *files[] = { &dev_attr_energy_perf_bias.attr, NULL };
static const struct attribute_group group = { .name = "power", .attrs = files };

static int add_file(unsigned cpu)
{
    return sysfs_merge_group(&get_cpu_device(cpu)->kobj, &group);
}

static int remove_file(unsigned cpu)
{
    sysfs_unmerge_group(&get_cpu_device(cpu)->kobj, &group);
    return 0;
}

static int hotplug_state;

static int add(void)
{
    hotplug_state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "standin/bias", add_file, remove_file);
    return min(hotplug_state, 0);
}

static void remove(void)
{
    cpuhp_remove_state(hotplug_state);
}

const struct part energy_bias = { "bias", add, remove };
