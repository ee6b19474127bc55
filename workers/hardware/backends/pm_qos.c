/*
 * PM QoS: each CPU's limit on resume latency, which keeps cpuidle out of slower states. It needs no
 * capability. In its file, "0" lifts the limit and "n/a" tolerates no latency at all.
 */
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workers/hardware/backend.h"

static bool has_cap_sys_admin(void)
{
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

    return syscall(SYS_capget, &header, sets) == 0 &&
           (sets[0].effective & CAP_TO_MASK(CAP_SYS_ADMIN));
}

/* A process that can disable idle states does that, and leaves this one request to other tools. */
static void discover_cpu(const struct host *host, struct cpu_row *cpu)
{
    (void)host;
    if (has_cap_sys_admin())
        cpu->optional_controls &= ~CONTROL_BIT(CONTROL_RESUME_LATENCY);
}

/* Whatever this process's capabilities, since the agent may have had fewer. */
static void defaults(const struct host *host, const struct rows *machine, struct rows *out)
{
    (void)host;
    ROW_EACH (machine, cpu, cpu)
        control_row_add(out, (struct control_id){ CONTROL_RESUME_LATENCY, cpu->id, 0 }, "0");
}

const struct backend pm_qos_backend = {
    .access = { .writable = CPU_DIRECTORY, .syscalls = "capget" },
    .discover_cpu = discover_cpu,
    .defaults = defaults,
};
