// SPDX-License-Identifier: GPL-2.0-only
/*
 * Drivers for hardware that picks its own frequency: a policy for each CPU, no table, the two
 * built-in governors and an energy preference (EPP) that the performance governor locks.
 *
 *           stands in for    on leaving `performance`    EPP as a number    turbo
 *   intel   intel_pstate     the earlier EPP returns     0-255              intel_pstate/no_turbo
 *   amd     amd-pstate-epp   the EPP stays               EINVAL             cpufreq/boost
 */
#include <linux/cpu.h>
#include <linux/module.h>

#include "standin.h"

enum { PERFORMANCE = 0, BALANCE_PERFORMANCE = 128, BALANCE_POWER = 192, POWER = 255 };

static const struct {
    const char *name;
    u8 value;
} preferences[] = {
    { "performance", PERFORMANCE },     { "balance_performance", BALANCE_PERFORMANCE },
    { "balance_power", BALANCE_POWER }, { "power", POWER },
    { "default", BALANCE_PERFORMANCE }, /* last, so that it is never shown */
};

/* It outlives hotplug, as a real CPU's does. */
struct core {
    u8 preference, before_lock;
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
    u8 preference = per_cpu(cores, policy->cpu).preference;

    interrupt_cpu(policy->cpu, EPP_READ);
    for (size_t i = 0; i < ARRAY_SIZE(preferences); i++)
        if (preferences[i].value == preference)
            return sysfs_emit(out, "%s\n", preferences[i].name);
    return sysfs_emit(out, "%u\n", preference);
}

static int parse_preference(const char *text)
{
    u8 number;

    for (size_t i = 0; i < ARRAY_SIZE(preferences); i++)
        if (sysfs_streq(text, preferences[i].name))
            return preferences[i].value;
    return is_intel && kstrtou8(text, 10, &number) == 0 ? number : -EINVAL;
}

static ssize_t store_energy_performance_preference(struct cpufreq_policy *policy, const char *text,
                                                   size_t length)
{
    struct core *core = &per_cpu(cores, policy->cpu);
    int preference = parse_preference(text);

    if (preference < 0)
        return -EINVAL;
    if (core->locked && preference != PERFORMANCE)
        return -EBUSY;
    interrupt_cpu(policy->cpu, EPP_WRITE);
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

    interrupt_cpu(policy->cpu, POLICY_CHANGE);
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

static bool boost_refused;
module_param(boost_refused, bool, 0644);
MODULE_PARM_DESC(boost_refused, "the amd flavour has a boost file, but no boost to switch on");

/* Moves the hardware's own ceiling, and leaves the user's request alone. */
static int set_boost(struct cpufreq_policy *policy, int on)
{
    if (on && boost_refused)
        return -EOPNOTSUPP;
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

const struct part amd_cpufreq = { "amd", amd_add, amd_remove };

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

const struct part intel_cpufreq = { "intel", intel_add, intel_remove };
