/* Turbo: intel_pstate's no_turbo, and cpufreq's boost files. The firmware decides the default. */
#include "workers/hardware/backend.h"

static bool policy_boosts(const struct host *host, const struct cpufreq_policy_row *policy)
{
    return !HAS_OPTIONAL(policy, CONTROL_POLICY_BOOST) ||
           control_u32(host, (struct control_id){ CONTROL_POLICY_BOOST, policy->id, 0 }, 1);
}

/*
 * Under acpi-cpufreq, Linux 6.6 to 6.9 shows 0 in every policy's `boost` although boost is on.
 * Restoring that 0 would turn boost off, so such files count as absent.
 */
static void disregard_stale_switches(const struct host *host, struct rows *out)
{
    struct cpufreq_policy_row *policies = out->of[ROW_cpufreq_policy].items;

    ROW_EACH (out, cpufreq_policy, policy)
        if (!policy->steps || policy_boosts(host, policy))
            return;
    for (size_t i = 0; i < ROW_COUNT(out, cpufreq_policy); i++)
        policies[i].optional_controls &= ~CONTROL_BIT(CONTROL_POLICY_BOOST);
}

/* While turbo is off, cpuinfo_max_freq may show less than the CPUs can do. */
static void discover(const struct host *host, struct machine_row *machine, struct rows *out)
{
    machine->max_unknown =
        control_u32(host, (struct control_id){ .kind = CONTROL_NO_TURBO }, 0) == 1 ||
        control_u32(host, (struct control_id){ .kind = CONTROL_BOOST }, 1) == 0;
    if (!HAS_OPTIONAL(machine, CONTROL_BOOST))
        ROW_EACH (out, cpufreq_policy, policy)
            machine->max_unknown |= !policy_boosts(host, policy);
    else if (!machine->max_unknown)
        disregard_stale_switches(host, out);
}

/*
 * A ceiling between the top entry of a table and the end of boost selects that entry, and
 * boosts.
 */
static void find_overrides(const struct host *host, const struct rows *machine, uint32_t kind_bits,
                           struct overrides *out)
{
    const struct cpufreq_policy_row *first = ROW_FIRST(machine, cpufreq_policy);

    if (!(kind_bits & CONTROL_BIT(CONTROL_MAX)) || !first || !first->top_step_boosts ||
        !control_u32(host, (struct control_id){ .kind = CONTROL_BOOST }, 1))
        return;
    ROW_EACH (machine, cpufreq_policy, policy) {
        uint32_t top_khz = policy_scale_top_khz(policy);
        if (top_khz + 1000 <= policy->max_khz && policy_boosts(host, policy))
            override_add(out,
                         (struct override){ { CONTROL_MAX, policy->id, 0 },
                                            top_khz,
                                            policy->max_khz - 1000,
                                            .effective = policy->max_khz },
                         "the top step of the frequency table, %s MHz, boosts; ask for base, or "
                         "turn turbo off",
                         text_mhz(top_khz).text);
    }
}

const struct backend turbo_backend = {
    .access.writable = CPU_DIRECTORY,
    .discover = discover,
    .fingerprint_files = { "intel_pstate/no_turbo", "cpufreq/boost" },
    .find_overrides = find_overrides,
    .hints = { { EPERM, .advice = "the firmware has turbo off" },
               { EINVAL, .advice = "these CPUs have no boost, or the firmware has it off" } },
};
