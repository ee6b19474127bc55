/* cpuidle: the idle states of each CPU. */
#include <linux/capability.h>

#include "workers/hardware/backend.h"

#define STATE_FILE(cpu, state, name) \
    sysfs_path("cpu%u/cpuidle/state%u/" name, (cpu)->id, state).text

static void discover_cpu(const struct host *host, struct cpu_row *cpu)
{
    for (uint32_t state = 0; state < MAX_IDLE_STATES; state++) {
        char *name = cpu->idle_names[state];
        if (sysfs_read(host->cpu_fd, STATE_FILE(cpu, state, "name"), name, IDLE_NAME_BYTES) < 0)
            break;
        cpu->idle_latency_us[state] = sysfs_u32(host->cpu_fd, STATE_FILE(cpu, state, "latency"), 0);
        cpu->idle_states++;
    }
}

static void defaults(const struct host *host, const struct rows *machine, struct rows *out)
{
    ROW_EACH (machine, cpu, cpu) {
        for (uint32_t state = 0; state < cpu->idle_states; state++) {
            char status[VALUE_BYTES];
            sysfs_read(host->cpu_fd, STATE_FILE(cpu, state, "default_status"), status, VALUE_BYTES);
            control_row_add(out, (struct control_id){ CONTROL_IDLE_DISABLE, cpu->id, state },
                            text_equal(status, "disabled") ? "1" : "0");
        }
    }
}

const struct backend cpuidle_backend = {
    .access = { .writable = CPU_DIRECTORY, .capabilities = CAP_TO_MASK(CAP_SYS_ADMIN) },
    .discover_cpu = discover_cpu,
    .fingerprint_files = { "cpuidle/current_driver" },
    .defaults = defaults,
    .hints = { { EPERM, .advice = "it needs CAP_SYS_ADMIN" } },
};
