/* The control law for polling applications: proportional, with a dead band. */
#include "polling.h"
#include "wattle/machine/machine.h"

#define SATURATED_PERCENT 99.5
#define MIN_SATURATED_RISE 0.02 /* of the frequency */

uint32_t next_frequency_khz(const struct scaled_row *cpu, const struct cpufreq_policy_row *policy,
                            uint32_t khz, double usage)
{
    const struct scaling *scaling = &cpu->scaling;
    double target = MAX(scaling->target_percent, 1), band = scaling->band_percent;
    double least_step_khz = 1000.0 * scaling->least_step_mhz;
    double wanted_khz = khz * (1 + (usage / target - 1) * scaling->gain_percent / 100);

    /* Beyond saturation the load cannot be seen, so always step up, whatever the policy. */
    if (usage >= SATURATED_PERCENT)
        wanted_khz = MAX(wanted_khz, khz + MAX(least_step_khz, khz * MIN_SATURATED_RISE));
    else if (usage >= target - band && usage <= target + band)
        return khz;

    /* A step down that passed the target would only be followed by one up. */
    if (usage < target)
        wanted_khz = MAX(wanted_khz, khz * usage / target);

    uint32_t next_khz = (uint32_t)CLAMP(wanted_khz, cpu->min_khz, cpu->max_khz);
    bool at_bound = next_khz == cpu->min_khz || next_khz == cpu->max_khz;
    if (!at_bound && MAX(next_khz, khz) - MIN(next_khz, khz) < least_step_khz)
        return khz;
    if (!at_bound)
        next_khz = (next_khz + 500) / 1000 * 1000;

    /* Take the step below if that is a step up, or can carry the load; or else the one above. */
    uint32_t below_khz = policy_step_at_most(policy, next_khz, cpu->min_khz, cpu->max_khz);
    if (below_khz > khz ||
        (next_khz < khz && usage * khz <= MIN(target + band, SATURATED_PERCENT) * below_khz))
        next_khz = below_khz;
    else if (!policy->steps && next_khz != below_khz)
        next_khz = next_khz - next_khz % PSTATE_KHZ + PSTATE_KHZ;
    return policy_step_within(policy, next_khz, cpu->min_khz, cpu->max_khz);
}
