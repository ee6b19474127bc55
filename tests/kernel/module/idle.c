// SPDX-License-Identifier: GPL-2.0-only
/* Idle states that all just halt. The kernel's governor picks among them and counts each entry. */
#include <linux/cpuidle.h>
#include <linux/module.h>

#include "standin.h"

static int halt_cpu(struct cpuidle_device *device, struct cpuidle_driver *driver, int index)
{
    asm volatile("sti; hlt; cli" ::: "memory");
    return index;
}

#define STATE(state_name, latency_us, state_flags)                                   \
    {                                                                                \
        .name = state_name, .desc = state_name, .exit_latency = latency_us,          \
        .target_residency = 2 * latency_us, .flags = state_flags, .enter = halt_cpu, \
    }

static struct cpuidle_driver driver = {
    .name = "standin-idle",
    .states = {
        STATE("C1", 1, 0),
        STATE("C1E", 10, 0),
        STATE("C6", 100, 0),
        STATE("C10", 300, CPUIDLE_FLAG_OFF), /* boots disabled */
    },
    .state_count = 4,
};

static int add(void)
{
    return cpuidle_register(&driver, NULL);
}

static void remove(void)
{
    cpuidle_unregister(&driver);
}

const struct part idle_states = { "idle", add, remove };
