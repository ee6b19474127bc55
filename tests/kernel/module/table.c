// SPDX-License-Identifier: GPL-2.0-only
/*
 * A driver with a frequency table and the kernel's own governors, like acpi-cpufreq. CPUs share a
 * policy in pairs. Boost is the core's software boost, which overwrites the user's max request.
 */
#include <linux/module.h>

#include "standin.h"

static struct cpufreq_frequency_table steps[] = {
    { .frequency = BOOST_KHZ, .flags = CPUFREQ_BOOST_FREQ },
    { .frequency = NOMINAL_KHZ },
    { .frequency = 2400000 },
    { .frequency = 1800000 },
    { .frequency = 1200000 },
    { .frequency = LOWEST_KHZ },
    { .frequency = CPUFREQ_TABLE_END },
};

static DEFINE_PER_CPU(unsigned, current_khz) = NOMINAL_KHZ;

static unsigned first_of_pair(unsigned cpu)
{
    return cpu & ~1U;
}

static unsigned get(unsigned cpu)
{
    return per_cpu(current_khz, first_of_pair(cpu));
}

static int target_index(struct cpufreq_policy *policy, unsigned index)
{
    per_cpu(current_khz, first_of_pair(policy->cpu)) = steps[index].frequency;
    return 0;
}

static int init(struct cpufreq_policy *policy)
{
    int result = cpufreq_enable_boost_support();

    if (result < 0)
        return result;
    cpumask_set_cpu(first_of_pair(policy->cpu), policy->cpus);
    cpumask_set_cpu(first_of_pair(policy->cpu) + 1, policy->cpus);
    policy->freq_table = steps;
    policy->cpuinfo.transition_latency = 10 * NSEC_PER_MSEC;
    return limits_attach(policy);
}

static struct freq_attr *attributes[] = {
    &cpufreq_freq_attr_scaling_available_freqs,
    &cpufreq_freq_attr_scaling_boost_freqs,
    &requested_min_freq,
    &requested_max_freq,
    NULL,
};

static struct cpufreq_driver driver = {
    .name = "standin-table",
    .flags = CPUFREQ_CONST_LOOPS,
    .init = init,
    .exit = limits_exit,
    .verify = cpufreq_generic_frequency_table_verify,
    .target_index = target_index,
    .get = get,
    .attr = attributes,
    .boost_enabled = true,
};

static int add(void)
{
    return cpufreq_register_driver(&driver);
}

static void remove(void)
{
    cpufreq_unregister_driver(&driver);
}

const struct part table_cpufreq = { "table", add, remove };
