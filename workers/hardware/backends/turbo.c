/* Turbo: intel_pstate's no_turbo, and cpufreq's boost files. The firmware decides the default. */
#include "workers/hardware/backend.h"

/* While turbo is off, cpuinfo_max_freq may show less than the CPUs can do. */
static void discover(const struct host *host, struct machine_row *machine, struct rows *out)
{
    machine->max_unknown =
        control_u32(host, (struct control_id){ .kind = CONTROL_NO_TURBO }, 0) == 1 ||
        control_u32(host, (struct control_id){ .kind = CONTROL_BOOST }, 1) == 0;
    if (HAS_OPTIONAL(machine, CONTROL_BOOST))
        return;
    ROW_EACH (out, cpufreq_policy, policy)
        machine->max_unknown |=
            control_u32(host, (struct control_id){ CONTROL_POLICY_BOOST, policy->id, 0 }, 1) == 0;
}

const struct backend turbo_backend = {
    .access.writable = CPU_DIRECTORY,
    .discover = discover,
    .fingerprint_files = { "intel_pstate/no_turbo", "cpufreq/boost" },
    .hints = { { EPERM, .advice = "the firmware has turbo off" } },
};
