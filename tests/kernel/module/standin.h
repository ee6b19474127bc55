/* SPDX-License-Identifier: GPL-2.0-only */
#pragma once

#include <linux/cpufreq.h>
#include <linux/version.h>

/* Every cpufreq flavour has this range. Only boost reaches beyond NOMINAL_KHZ. */
enum {
    LOWEST_KHZ = 800000,
    NOMINAL_KHZ = 3000000,
    BOOST_KHZ = 3600000,
};

enum { PACKAGES = 2 }; /* as the guest has */

/* One piece of stand-in hardware. */
struct part {
    const char *name;
    int (*add)(void);
    void (*remove)(void);
};

extern const struct part intel_cpufreq, amd_cpufreq, table_cpufreq, idle_states, energy_bias,
    legacy_uncore, intel_rapl, amd_rapl, hsmp_sensors, xgene_sensor, platform_meter,
    old_platform_meter;

/* The accesses for which a real driver interrupts a CPU. */
enum access {
    EPP_READ,
    EPP_WRITE,
    BIAS_READ,
    BIAS_WRITE,
    POLICY_CHANGE, /* of the limits or the governor, under a setpolicy driver */
    UNCORE_READ,
    UNCORE_WRITE,
    RAPL_ENERGY_READ,
    RAPL_LIMIT_READ, /* of any of a constraint's files but its name */
    RAPL_ENABLED_READ,
    RAPL_WRITE,
    ACCESS_KINDS,
};

/* These only count. A package's registers are reached through its first online CPU. */
void interrupt_cpu(unsigned cpu, enum access access);
void interrupt_package(unsigned package, enum access access);

/* A driver's init and exit, for the thermal cap and for late limits. */
int limits_attach(struct cpufreq_policy *policy);
void limits_detach(struct cpufreq_policy *policy);

extern struct freq_attr requested_min_freq, requested_max_freq;

/* The exit callback of a cpufreq driver changed its type. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 11, 0)
#define limits_exit limits_detach
#else
static inline int limits_exit(struct cpufreq_policy *policy)
{
    limits_detach(policy);
    return 0;
}
#endif
