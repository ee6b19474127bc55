/* What a cpufreq policy can do: its steps, its range, its governors and its preferences. */
#include "wattle/machine/machine.h"

uint32_t amount_on_scale(struct amount amount, uint32_t low, uint32_t high, uint32_t unset)
{
    if (amount.unit == AMOUNT_PERMILLE)
        return low + (uint32_t)((uint64_t)(high - low) * MIN(amount.value, 1000) / 1000);
    return amount.unit == AMOUNT_ABSOLUTE ? amount.value : unset;
}

uint32_t policy_step_down(const struct cpufreq_policy_row *policy, uint32_t khz)
{
    uint32_t best = 0;
    for (uint32_t i = 0; i < policy->steps; i++)
        if (policy->step_khz[i] <= khz)
            best = MAX(best, policy->step_khz[i]);
    return best ? best : khz;
}

static uint32_t policy_step_up(const struct cpufreq_policy_row *policy, uint32_t khz)
{
    uint32_t best = UINT32_MAX;
    for (uint32_t i = 0; i < policy->steps; i++)
        if (policy->step_khz[i] >= khz)
            best = MIN(best, policy->step_khz[i]);
    return best != UINT32_MAX ? best : khz;
}

uint32_t policy_step_within(const struct cpufreq_policy_row *policy, uint32_t khz, uint32_t min_khz,
                            uint32_t max_khz)
{
    khz = policy_step_up(policy, CLAMP(khz, min_khz, max_khz));
    return MIN(khz, policy_step_down(policy, max_khz));
}

uint32_t policy_scale_top_khz(const struct cpufreq_policy_row *policy)
{
    return policy->top_step_boosts ? policy_step_down(policy, policy->max_khz) : policy->max_khz;
}

uint32_t policy_frequency_khz(const struct cpufreq_policy_row *policy, struct amount amount,
                              uint32_t unset_khz)
{
    if (amount.unit == AMOUNT_BASE)
        return policy->base_khz ? policy->base_khz : policy->max_khz;
    if (amount.unit == AMOUNT_PERMILLE && amount.value >= 1000)
        return policy->max_khz;
    return amount_on_scale(amount, policy->min_khz,
                           MAX(policy_scale_top_khz(policy), policy->min_khz), unset_khz);
}

uint32_t machine_frequency_khz(const struct rows *machine, struct amount amount, uint32_t unset_khz)
{
    const struct machine_row *whole = ROW_FIRST(machine, machine);
    struct cpufreq_policy_row all = machine_fastest_policy(machine);

    all.min_khz = whole->min_khz;
    all.max_khz = whole->max_khz;
    return policy_frequency_khz(&all, amount, unset_khz);
}

struct cpufreq_policy_row machine_fastest_policy(const struct rows *machine)
{
    const struct cpufreq_policy_row *fastest = NULL;

    ROW_EACH (machine, cpufreq_policy, policy)
        if (!fastest || policy->max_khz > fastest->max_khz)
            fastest = policy;
    return fastest ? *fastest : (struct cpufreq_policy_row){ 0 };
}

bool machine_limit_khz(const struct rows *machine, struct control_id id, const char *value,
                       uint32_t *khz)
{
    const struct cpufreq_policy_row *policy = machine_cpufreq_policy(machine, id.unit);

    if (!policy || !text_to_u32(value, khz))
        return false;
    *khz = CLAMP(*khz, policy->min_khz, policy->max_khz);
    return true;
}

/* What a request for a limit comes to when nothing else caps the policy. */
static uint32_t effective_khz(const struct cpufreq_policy_row *policy, enum control_kind kind,
                              uint32_t khz)
{
    khz = CLAMP(khz, policy->min_khz, policy->current_max_khz);
    if (!controls[kind].is_floor || policy_step_up(policy, khz) == khz)
        return policy_step_down(policy, khz);
    return policy_step_up(policy, khz);
}

bool machine_shows(const struct rows *machine, struct control_id id, const char *target,
                   const char *actual)
{
    const struct cpufreq_policy_row *policy =
        control_is_limit(id) ? machine_cpufreq_policy(machine, id.unit) : NULL;
    uint32_t asked, shown;

    if ((!policy && !controls[id.kind].step) || !text_to_u32(target, &asked) ||
        !text_to_u32(actual, &shown))
        return text_equal(target, actual);
    if (!policy)
        return shown <= asked && asked - shown < controls[id.kind].step;
    return effective_khz(policy, id.kind, asked) == effective_khz(policy, id.kind, shown);
}

const char *policy_default_governor(const struct cpufreq_policy_row *policy)
{
    if (policy->self_governing)
        return "powersave";
    if (text_has_word(policy->governors, "schedutil"))
        return "schedutil";
    return text_has_word(policy->governors, "ondemand") ? "ondemand" : "";
}

bool policy_offers_epp(const struct cpufreq_policy_row *policy, const char *epp)
{
    uint32_t number;
    return text_to_u32(epp, &number) ? policy->numeric_epp && number <= MAX_EPP
                                     : text_has_word(policy->preferences, epp);
}

bool policy_takes_epp(const struct cpufreq_policy_row *policy, const char *governor,
                      const char *epp)
{
    bool forced = policy->self_governing && text_equal(governor, "performance");
    return policy_offers_epp(policy, epp) && (!forced || text_has_word("performance 0", epp));
}

const char *machine_bias_for_epp(const struct rows *machine, const struct cpu_row *cpu,
                                 const char *epp)
{
    /* The numbers that the kernel gives to the same four names. */
    static const struct {
        const char *epp, *bias;
    } biases[] = { { "performance", "0" },
                   { "balance_performance", "4" },
                   { "balance_power", "8" },
                   { "power", "15" } };
    const struct cpufreq_policy_row *policy = machine_cpufreq_policy(machine, cpu->policy);

    if (!policy || *policy->preferences || !HAS_OPTIONAL(cpu, CONTROL_EPB))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(biases); i++)
        if (text_equal(biases[i].epp, epp))
            return biases[i].bias;
    return NULL;
}

uint32_t policy_step_at_most(const struct cpufreq_policy_row *policy, double khz, uint32_t min_khz,
                             uint32_t max_khz)
{
    uint32_t within_khz = (uint32_t)CLAMP(khz, min_khz, max_khz);

    if (within_khz == max_khz)
        return max_khz;
    return MAX(policy->steps ? MIN(policy_step_down(policy, within_khz), within_khz)
                             : within_khz - within_khz % PSTATE_KHZ,
               min_khz);
}

uint32_t policy_step_at_least(const struct cpufreq_policy_row *policy, double khz, uint32_t min_khz,
                              uint32_t max_khz)
{
    uint32_t within_khz = (uint32_t)CLAMP(khz, min_khz, max_khz);
    uint32_t step_khz = policy->steps ? policy_step_within(policy, within_khz, min_khz, max_khz)
                                      : (within_khz + PSTATE_KHZ - 1) / PSTATE_KHZ * PSTATE_KHZ;

    if (within_khz == min_khz)
        return min_khz;
    return step_khz < within_khz ? max_khz : MIN(step_khz, max_khz);
}
