// SPDX-License-Identifier: GPL-2.0-only
/*
 * Drivers for hardware that picks its own frequency: a policy for each CPU, no table, the two
 * built-in governors and an energy preference (EPP) that the performance governor locks.
 *
 *           stands in for    on leaving `performance`    turbo
 *   intel   intel_pstate     the earlier EPP returns     intel_pstate/no_turbo
 *   amd     amd-pstate-epp   the EPP stays               cpufreq/boost
 */
#include <linux/cpu.h>
#include <linux/module.h>

#include "standin.h"

enum preference { PERFORMANCE, BALANCE_PERFORMANCE, BALANCE_POWER, POWER };

static const char *const preference_names[] = {
    [PERFORMANCE] = "performance",
    [BALANCE_PERFORMANCE] = "balance_performance",
    [BALANCE_POWER] = "balance_power",
    [POWER] = "power",
};

/* It outlives hotplug, as a real CPU's does. */
struct core {
    enum preference preference, before_lock;
    bool locked;
};

static DEFINE_PER_CPU(struct core, cores) = { .preference = BALANCE_PERFORMANCE };
static bool is_intel, no_turbo;

static ssize_t show_energy_performance_available_preferences(struct cpufreq_policy *policy,
                                                             char *out)
{
    if (!is_intel && per_cpu(cores, policy->cpu).locked)
        return sysfs_emit(out, "performance\n");
    return sysfs_emit(out, "default performance balance_performance balance_power power \n");
}

static ssize_t show_energy_performance_preference(struct cpufreq_policy *policy, char *out)
{
    return sysfs_emit(out, "%s\n", preference_names[per_cpu(cores, policy->cpu).preference]);
}

static ssize_t store_energy_performance_preference(struct cpufreq_policy *policy, const char *text,
                                                   size_t length)
{
    struct core *core = &per_cpu(cores, policy->cpu);
    int preference = sysfs_streq(text, "default") ? BALANCE_PERFORMANCE
                                                  : sysfs_match_string(preference_names, text);

    if (preference < 0)
        return -EINVAL;
    if (core->locked && preference != PERFORMANCE)
        return -EBUSY;
    core->preference = preference;
    return length;
}

cpufreq_freq_attr_ro(energy_performance_available_preferences);
cpufreq_freq_attr_rw(energy_performance_preference);

static struct freq_attr *attributes[] = {
    &energy_performance_available_preferences,
    &energy_performance_preference,
    &requested_min_freq,
    &requested_max_freq,
    NULL,
};

static int set_policy(struct cpufreq_policy *policy)
{
    struct core *core = &per_cpu(cores, policy->cpu);
    bool lock = policy->policy == CPUFREQ_POLICY_PERFORMANCE;

    if (lock && !core->locked) {
        core->before_lock = core->preference;
        core->preference = PERFORMANCE;
    } else if (!lock && core->locked && is_intel) {
        core->preference = core->before_lock;
    }
    core->locked = lock;
    return 0;
}

static int verify(struct cpufreq_policy_data *limits)
{
    cpufreq_verify_within_limits(limits, LOWEST_KHZ,
                                 no_turbo ? NOMINAL_KHZ : limits->cpuinfo.max_freq);
    return 0;
}

static struct cpufreq_driver driver;

static int init(struct cpufreq_policy *policy)
{
    policy->min = policy->cpuinfo.min_freq = LOWEST_KHZ;
    policy->max = policy->cpuinfo.max_freq =
        is_intel || driver.boost_enabled ? BOOST_KHZ : NOMINAL_KHZ;
    policy->policy = CPUFREQ_POLICY_POWERSAVE;
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 6, 0)
    policy->boost_enabled = driver.boost_enabled;
#endif
    return limits_attach(policy);
}

static struct cpufreq_driver driver = {
    .name = "standin-epp",
    .flags = CPUFREQ_CONST_LOOPS,
    .init = init,
    .exit = limits_exit,
    .verify = verify,
    .setpolicy = set_policy,
    .attr = attributes,
};

/* Moves the hardware's own ceiling, and leaves the user's request alone. */
static int set_boost(struct cpufreq_policy *policy, int on)
{
    policy->cpuinfo.max_freq = on ? BOOST_KHZ : NOMINAL_KHZ;
    schedule_work(&policy->update);
    return 0;
}

static int amd_add(void)
{
    driver.set_boost = set_boost;
    driver.boost_enabled = true;
    return cpufreq_register_driver(&driver);
}

static void amd_remove(void)
{
    cpufreq_unregister_driver(&driver);
}

const struct part amd_cpufreq = { amd_add, amd_remove };

static ssize_t no_turbo_show(struct kobject *directory, struct kobj_attribute *file, char *out)
{
    return sysfs_emit(out, "%d\n", no_turbo);
}

/* Lowers the limit in force, but not cpuinfo_max_freq: it looks just like a cap. */
static ssize_t no_turbo_store(struct kobject *directory, struct kobj_attribute *file,
                              const char *text, size_t length)
{
    if (kstrtobool(text, &no_turbo) < 0)
        return -EINVAL;
    for (unsigned cpu = 0; cpu < nr_cpu_ids; cpu++)
        cpufreq_update_policy(cpu);
    return length;
}

static struct kobj_attribute no_turbo_file = __ATTR_RW(no_turbo);
static struct kobject *intel_directory;

static int intel_add(void)
{
    int result;

    is_intel = true;
    intel_directory = kobject_create_and_add("intel_pstate", get_cpu_device(0)->kobj.parent);
    if (!intel_directory)
        return -ENOMEM;

    result = sysfs_create_file(intel_directory, &no_turbo_file.attr);
    if (result == 0)
        result = cpufreq_register_driver(&driver);
    if (result < 0)
        kobject_put(intel_directory);
    return result;
}

static void intel_remove(void)
{
    kobject_put(intel_directory);
    cpufreq_unregister_driver(&driver);
}

const struct part intel_cpufreq = { intel_add, intel_remove };
