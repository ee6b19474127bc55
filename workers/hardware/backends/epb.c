/* Intel's energy-performance bias, from 0 (fastest) to 15. The firmware decides the default. */
#include "workers/hardware/backend.h"

/* The kernel reads the CPU's MSR each time. */
static uint32_t interrupted_cpu(const struct host *host, const struct rows *machine,
                                struct control_id id)
{
    (void)host;
    (void)machine;
    return id.unit;
}

const struct backend epb_backend = {
    .access.writable = CPU_DIRECTORY,
    .interrupted_cpu = interrupted_cpu,
};
