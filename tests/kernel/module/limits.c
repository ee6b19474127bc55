// SPDX-License-Identifier: GPL-2.0-only
/* What comes between a request for a frequency limit and the limit in force, in every flavour. */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/pm_qos.h>

#include "standin.h"

/* A thermal cap is one more request on each policy, as the kernel's cooling devices make. */
static unsigned thermal_cap_khz;
static DEFINE_PER_CPU(struct freq_qos_request, thermal_requests);
static DEFINE_MUTEX(thermal_lock);

static struct freq_qos_request *thermal_request(const struct cpufreq_policy *policy)
{
    /* related_cpus is still empty the first time that a driver's init runs. */
    unsigned first =
        cpumask_empty(policy->related_cpus) ? policy->cpu : cpumask_first(policy->related_cpus);
    return &per_cpu(thermal_requests, first);
}

static s32 thermal_ceiling(void)
{
    return thermal_cap_khz ? thermal_cap_khz : FREQ_QOS_MAX_DEFAULT_VALUE;
}

static int set_thermal_cap(const char *text, const struct kernel_param *param)
{
    int result = param_set_uint(text, param);

    mutex_lock(&thermal_lock);
    for (unsigned cpu = 0; cpu < nr_cpu_ids; cpu++) {
        struct freq_qos_request *request = &per_cpu(thermal_requests, cpu);
        if (freq_qos_request_active(request))
            freq_qos_update_request(request, thermal_ceiling());
    }
    mutex_unlock(&thermal_lock);
    return result;
}

static const struct kernel_param_ops thermal_ops = {
    .set = set_thermal_cap,
    .get = param_get_uint,
};
module_param_cb(thermal_cap_khz, &thermal_ops, &thermal_cap_khz, 0644);
MODULE_PARM_DESC(thermal_cap_khz, "a ceiling on every policy; 0 for none");

/*
 * The core applies a request from a work item, so a prompt read may or may not see it. Holding
 * that work item back turns the race into a certainty.
 */
static unsigned late_ms;
module_param(late_ms, uint, 0644);
MODULE_PARM_DESC(late_ms, "how long a new limit takes to show");

static work_func_t core_update;

static void late_update(struct work_struct *work)
{
    if (late_ms)
        msleep(late_ms);
    core_update(work);
}

int limits_attach(struct cpufreq_policy *policy)
{
    int result;

    if (policy->update.func != late_update) {
        core_update = policy->update.func;
        policy->update.func = late_update;
    }

    mutex_lock(&thermal_lock);
    result = freq_qos_add_request(&policy->constraints, thermal_request(policy), FREQ_QOS_MAX,
                                  thermal_ceiling());
    mutex_unlock(&thermal_lock);
    return min(result, 0);
}

void limits_detach(struct cpufreq_policy *policy)
{
    mutex_lock(&thermal_lock);
    freq_qos_remove_request(thermal_request(policy));
    mutex_unlock(&thermal_lock);
}

/*
 * No real driver shows what was last written to scaling_{min,max}_freq. The tests need it to tell
 * a limit that was released from one that is pinned at the same value.
 */
static ssize_t show_requested_min_freq(struct cpufreq_policy *policy, char *out)
{
    return sysfs_emit(out, "%d\n", policy->min_freq_req->pnode.prio);
}

static ssize_t show_requested_max_freq(struct cpufreq_policy *policy, char *out)
{
    return sysfs_emit(out, "%d\n", policy->max_freq_req->pnode.prio);
}

struct freq_attr requested_min_freq =
    __ATTR(requested_min_freq, 0444, show_requested_min_freq, NULL);
struct freq_attr requested_max_freq =
    __ATTR(requested_max_freq, 0444, show_requested_max_freq, NULL);
