/*
 * PM QoS: each CPU's limit on resume latency, which keeps cpuidle out of slower states. It needs no
 * capability. In its file, "0" lifts the limit and "n/a" tolerates no latency at all.
 */
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workers/hardware/backend.h"

#define DMA_LATENCY_FILE "dev/cpu_dma_latency"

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

/* The tightest request of all who hold the device open. Opening it changes nothing. */
static uint32_t system_latency_us(const struct host *host)
{
    AUTO_CLOSE int fd = openat(host->root_fd, DMA_LATENCY_FILE, O_RDONLY | O_CLOEXEC);
    uint32_t latency_us;

    return fd >= 0 && read(fd, &latency_us, sizeof latency_us) == sizeof latency_us ? latency_us
                                                                                    : UINT32_MAX;
}

/* A limit on latency bars an idle state, whatever the state's `disable` file says. */
static void find_overrides(const struct host *host, const struct rows *machine, uint32_t kind_bits,
                           struct overrides *out)
{
    if (!(kind_bits & CONTROL_BIT(CONTROL_IDLE_DISABLE)))
        return;

    uint32_t system_us = system_latency_us(host);
    ROW_EACH (machine, cpu, cpu) {
        char own[VALUE_BYTES];
        uint32_t own_us = 0;

        control_read(host, (struct control_id){ CONTROL_RESUME_LATENCY, cpu->id, 0 }, own);
        if (!text_equal(own, "n/a") && (!text_to_u32(own, &own_us) || own_us == 0))
            own_us = UINT32_MAX;
        for (uint32_t state = 1; state < cpu->idle_states; state++) {
            struct override barred = { { CONTROL_IDLE_DISABLE, cpu->id, state }, .effective = 1 };
            if (cpu->idle_latency_us[state] > own_us)
                override_add(out, barred, "power/pm_qos_resume_latency_us is %s", own);
            else if (cpu->idle_latency_us[state] > system_us)
                override_add(out, barred, "a process holds /" DMA_LATENCY_FILE " at %u us",
                             system_us);
        }
    }
}

const struct backend pm_qos_backend = {
    .access = { .writable = CPU_DIRECTORY, .readable = DMA_LATENCY_FILE, .syscalls = "capget" },
    .discover_cpu = discover_cpu,
    .defaults = defaults,
    .find_overrides = find_overrides,
};
