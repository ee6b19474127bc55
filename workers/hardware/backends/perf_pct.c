/*
 * intel_pstate's min_perf_pct and max_perf_pct, which TuneD sets. They narrow every policy, and in
 * active mode no policy's limits show it. Wattle only reports them: lifting the ceiling would undo
 * somebody's limit, and lifting the floor would slow CPUs that Wattle leaves untouched.
 */
#include "workers/hardware/backend.h"

#define MIN_FILE "intel_pstate/min_perf_pct"
#define MAX_FILE "intel_pstate/max_perf_pct"

static uint32_t read_percent(const struct host *host, const char *path, uint32_t otherwise)
{
    char text[VALUE_BYTES];
    uint32_t percent;

    sysfs_reread(host, host->cpu_fd, path, text);
    return text_to_u32(text, &percent) && percent <= 100 ? percent : otherwise;
}

/* The driver rounds up to a whole P-state. */
static uint32_t share_khz(const struct cpufreq_policy_row *policy, uint32_t percent)
{
    uint64_t states = ((uint64_t)policy->max_khz * percent / 100 + PSTATE_KHZ - 1) / PSTATE_KHZ;
    return (uint32_t)CLAMP(states * PSTATE_KHZ, policy->min_khz, policy->max_khz);
}

static void find_overrides(const struct host *host, const struct rows *machine, uint32_t kind_bits,
                           struct overrides *out)
{
    if (!(kind_bits & CONTROL_BIT(CONTROL_MAX)) ||
        !HAS_OPTIONAL(ROW_FIRST(machine, machine), CONTROL_NO_TURBO))
        return;

    uint32_t min_percent = read_percent(host, MIN_FILE, 0);
    uint32_t max_percent = read_percent(host, MAX_FILE, 100);
    ROW_EACH (machine, cpufreq_policy, policy) {
        uint32_t ceiling_khz = share_khz(policy, max_percent);
        uint32_t floor_khz = MIN(share_khz(policy, min_percent), ceiling_khz);
        struct control_id min = { CONTROL_MIN, policy->id, 0 },
                          max = { CONTROL_MAX, policy->id, 0 };

        /* At its default, the percentage is the lowest frequency give or take a P-state. */
        if (floor_khz > policy->min_khz + PSTATE_KHZ)
            override_add(out, (struct override){ min, 0, floor_khz - 1, .effective = floor_khz },
                         MIN_FILE " is %u", min_percent);
        for (int i = 0; i < 2 && ceiling_khz < policy->max_khz; i++)
            override_add(out,
                         (struct override){ i ? max : min, ceiling_khz + 1, UINT64_MAX,
                                            .effective = ceiling_khz },
                         MAX_FILE " is %u", max_percent);
    }
}

const struct backend perf_pct_backend = { .find_overrides = find_overrides };
