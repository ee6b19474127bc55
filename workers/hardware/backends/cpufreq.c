/* cpufreq: each policy's governor, energy preference and frequency limits. */
#include <fcntl.h>
#include <unistd.h>

#include "workers/hardware/backend.h"

enum { PAGE_BYTES = 4096 };

static void discover_cpu(const struct host *host, struct cpu_row *cpu)
{
    char target[256] = "";
    uint32_t id;

    cpu->policy = NO_POLICY;
    if (readlinkat(host->cpu_fd, sysfs_path("cpu%u/cpufreq", cpu->id).text, target,
                   sizeof target - 1) < 0)
        return;
    const char *number = text_after(basename(target), "policy");
    if (number && text_to_u32(number, &id) && id < MAX_CPUS)
        cpu->policy = id;
}

/*
 * The highest max that may be requested now. Where boost is further entries in a table, turning
 * boost off only lowers the request for the max, so a higher request would turn boost on again.
 */
static uint32_t request_limit_khz(const struct host *host, const struct cpufreq_policy_row *policy)
{
    if (policy->unboosted_max_khz &&
        (!control_u32(host, (struct control_id){ .kind = CONTROL_BOOST }, 1) ||
         !control_u32(host, (struct control_id){ CONTROL_POLICY_BOOST, policy->id, 0 }, 1)))
        return policy->unboosted_max_khz;
    return UINT32_MAX;
}

static void read_steps(int policy_fd, const char *path, struct cpufreq_policy_row *policy)
{
    char text[PAGE_BYTES];
    uint64_t khz;

    sysfs_read(policy_fd, path, text, sizeof text);
    for (const char *at = text; text_scan_number(&at, UINT32_MAX, &khz); at += strspn(at, " ")) {
        if (policy->steps == MAX_TABLE_STEPS) {
            policy->steps = 0; /* a table this fine is treated as a continuous range */
            break;
        }
        policy->step_khz[policy->steps++] = (uint32_t)khz;
    }
}

static void read_boost_steps(const struct host *host, int policy_fd,
                             struct cpufreq_policy_row *policy)
{
    uint32_t ordinary = policy->steps, top_khz = policy_step_down(policy, UINT32_MAX);

    if (ordinary > 0)
        read_steps(policy_fd, "scaling_boost_frequencies", policy);
    if (policy->steps <= ordinary)
        return;
    policy->unboosted_max_khz = top_khz;
    policy->current_max_khz = MIN(policy->current_max_khz, request_limit_khz(host, policy));
}

/* intel_pstate gives the number of P-states, and the percentage of them that are turbo. */
static uint32_t base_from_turbo_share_khz(const struct host *host,
                                          const struct cpufreq_policy_row *policy)
{
    uint32_t states = sysfs_u32(host->cpu_fd, "intel_pstate/num_pstates", 0);
    uint32_t turbo_percent = sysfs_u32(host->cpu_fd, "intel_pstate/turbo_pct", 100);

    if (states == 0 || states > UINT8_MAX || turbo_percent >= 100)
        return 0;
    uint32_t states_without_turbo = (states * (100 - turbo_percent) + 99) / 100;
    return policy->min_khz + (states_without_turbo - 1) * PSTATE_KHZ;
}

/* 0 if nothing tells the base frequency. */
static uint32_t find_base_khz(const struct host *host, int policy_fd,
                              const struct cpufreq_policy_row *policy)
{
    uint32_t top_khz = policy->unboosted_max_khz ? policy->unboosted_max_khz
                                                 : policy_step_down(policy, policy->max_khz);
    uint32_t khz = sysfs_u32(policy_fd, "base_frequency", 0);

    if (khz == 0)
        khz = 1000 * (sysfs_u32(host->cpu_fd,
                                sysfs_path("cpu%u/acpi_cppc/nominal_freq", policy->id).text, 0) &
                      UINT16_MAX);
    if (khz == 0)
        khz = policy->steps ? top_khz : base_from_turbo_share_khz(host, policy);
    if (policy->top_step_boosts)
        khz = MIN(khz, top_khz - 1);
    return khz ? MAX(policy_step_down(policy, khz), policy->min_khz) : 0;
}

/* acpi-cpufreq, the one table driver with `freqdomain_cpus`, boosts from its table's top entry. */
static bool top_step_boosts(int policy_fd, const struct machine_row *machine,
                            const struct cpufreq_policy_row *policy)
{
    char cpus[VALUE_BYTES];

    if (policy->steps < 2 || policy->unboosted_max_khz)
        return false;
    return policy_step_down(policy, policy->max_khz) < policy->max_khz ||
           (HAS_OPTIONAL(machine, CONTROL_BOOST) &&
            sysfs_read(policy_fd, "freqdomain_cpus", cpus, sizeof cpus) == 0);
}

static void read_preferences(int policy_fd, const struct machine_row *machine,
                             struct cpufreq_policy_row *policy)
{
    /* Under the performance governor, AMD lists only what that governor would take. */
    sysfs_read(policy_fd, "energy_performance_available_preferences", policy->preferences,
               sizeof policy->preferences);
    if (!strchr(policy->preferences, ' '))
        TEXT_COPY(policy->preferences,
                  "default performance balance_performance balance_power power");

    /* intel_pstate takes numbers, and so does an amd-pstate that offers `custom`. */
    policy->numeric_epp =
        HAS_OPTIONAL(machine, CONTROL_NO_TURBO) || text_has_word(policy->preferences, "custom");
}

static void add_policy(const struct host *host, uint32_t id, struct machine_row *machine,
                       struct rows *out)
{
    AUTO_CLOSE int fd = openat(host->cpu_fd, sysfs_path("cpufreq/policy%u", id).text,
                               O_PATH | O_DIRECTORY | O_CLOEXEC);
    uint32_t min_khz = sysfs_u32(fd, "cpuinfo_min_freq", 0);
    uint32_t max_khz = sysfs_u32(fd, "cpuinfo_max_freq", 0);

    if (max_khz == 0 || min_khz > max_khz)
        return;
    machine->min_khz = machine->max_khz ? MIN(machine->min_khz, min_khz) : min_khz;
    machine->max_khz = MAX(machine->max_khz, max_khz);
    if (!*machine->driver)
        sysfs_read(fd, "scaling_driver", machine->driver, sizeof machine->driver);

    struct cpufreq_policy_row *policy = ROW_ADD(out, cpufreq_policy);
    policy->id = id;
    policy->min_khz = min_khz;
    policy->max_khz = policy->current_max_khz = max_khz;
    policy->optional_controls = probe_optional_controls(host, SCOPE_CPUFREQ_POLICY, id);
    read_steps(fd, "scaling_available_frequencies", policy);
    if (HAS_OPTIONAL(policy, CONTROL_EPP))
        read_preferences(fd, machine, policy);
    sysfs_read(fd, "scaling_available_governors", policy->governors, sizeof policy->governors);

    /* A driver that needs a governor may also offer just these two, but has no EPP or no_turbo. */
    policy->self_governing = text_equal(policy->governors, "performance powersave") &&
                             !policy->steps &&
                             (*policy->preferences || HAS_OPTIONAL(machine, CONTROL_NO_TURBO));
    read_boost_steps(host, fd, policy);
    policy->top_step_boosts = top_step_boosts(fd, machine, policy);
    policy->base_khz = find_base_khz(host, fd, policy);
}

static void discover(const struct host *host, struct machine_row *machine, struct rows *out)
{
    struct cpus policies = { 0 };

    ROW_EACH (out, cpu, cpu)
        cpus_add(&policies, cpu->policy);
    CPUS_EACH (&policies, id)
        add_policy(host, id, machine, out);
}

static void defaults(const struct host *host, const struct rows *machine, struct rows *out)
{
    (void)host;
    ROW_EACH (machine, cpufreq_policy, policy) {
        const char *governor = policy_default_governor(policy);
        if (*governor)
            control_row_add(out, (struct control_id){ CONTROL_GOVERNOR, policy->id, 0 }, governor);
        if (*policy->preferences)
            control_row_add(out, (struct control_id){ CONTROL_EPP, policy->id, 0 }, "default");
        for (struct control_id id = { CONTROL_MIN, policy->id, 0 }; id.kind <= CONTROL_MAX;
             id.kind++)
            control_row_add(out, id, control_released(id));
    }
}

/* amd-pstate shows the EPP `dynamic` as "dynamic(profile:NAME)", and takes only the first word. */
static int read_control(const struct host *host, struct control_id id, char out[VALUE_BYTES])
{
    int result = control_read_file(host, id, out);

    out[strcspn(out, "(")] = '\0';
    return result;
}

/* A policy with an EPP has one CPU, which has to read the EPP from its own MSR. */
static uint32_t interrupted_cpu(const struct host *host, const struct rows *machine,
                                struct control_id id)
{
    (void)host;
    (void)machine;
    return id.kind == CONTROL_EPP ? id.unit : NO_CPU;
}

static int write_control(const struct host *host, const struct rows *machine, struct control_id id,
                         const char *value)
{
    const struct cpufreq_policy_row *policy =
        id.kind == CONTROL_MAX ? machine_cpufreq_policy(machine, id.unit) : NULL;
    uint32_t limit_khz = policy ? request_limit_khz(host, policy) : UINT32_MAX, khz;

    if (text_to_u32(value, &khz) && khz > limit_khz)
        return sysfs_write(host->cpu_fd, control_path(id).text, control_number(limit_khz).text);
    return sysfs_write(host->cpu_fd, control_path(id).text, value);
}

const struct backend cpufreq_backend = {
    .access.writable = CPU_DIRECTORY,
    .discover_cpu = discover_cpu,
    .discover = discover,
    .fingerprint_files = { "cpufreq/policy0/scaling_available_governors",
                           "cpufreq/policy0/cpuinfo_max_freq" },
    .defaults = defaults,
    .interrupted_cpu = interrupted_cpu,
    .read = read_control,
    .write = write_control,
};
