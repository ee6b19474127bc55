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

/* One piece of stand-in hardware. */
struct part {
    int (*add)(void);
    void (*remove)(void);
};

extern const struct part intel_cpufreq, amd_cpufreq, table_cpufreq, idle_states, package_zone;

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
