#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "wattle/machine/machine.h"
#include "wattle/machine/rapl.h"

enum { PAGE_BYTES = 4096 };

/* A number, or `otherwise` if the file is missing or holds something else. */
static uint32_t read_number(int directory_fd, const char *path, uint32_t otherwise)
{
    uint64_t number;
    return sysfs_read_number(directory_fd, path, &number) == 0 && number <= UINT32_MAX
               ? (uint32_t)number
               : otherwise;
}

static bool is_readable(int directory_fd, const char *path)
{
    char text[VALUE_BYTES];
    return sysfs_read(directory_fd, path, text, sizeof text) == 0;
}

static int open_directory(int directory_fd, const char *prefix, uint32_t number, const char *suffix)
{
    char path[64];
    TEXT_PRINT(path, "%s%u%s", prefix, number, suffix);
    return openat(directory_fd, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static int read_cpus(const struct host *host, const char *path, struct cpus *out, struct error *err)
{
    char text[4 * PAGE_BYTES];
    int result = sysfs_read(host->cpu_fd, path, text, sizeof text);

    result = result < 0 ? result : cpus_parse(text, out);
    if (result == -ERANGE)
        return error_set(err, ERANGE, "this machine has CPUs beyond the limit of %d", MAX_CPUS);
    return result < 0 ? error_system(err, -result, "read " CPU_DIRECTORY "/%s", path) : 0;
}

static void read_idle_states(const struct host *host, struct cpu_row *cpu)
{
    AUTO_CLOSE int idle_fd = open_directory(host->cpu_fd, "cpu", cpu->id, "/cpuidle");

    for (uint32_t state = 0; idle_fd >= 0 && state < MAX_IDLE_STATES; state++) {
        char path[32];
        TEXT_PRINT(path, "state%u/name", state);
        if (sysfs_read(idle_fd, path, cpu->idle_names[state], IDLE_NAME_BYTES) < 0)
            break;
        TEXT_PRINT(path, "state%u/latency", state);
        cpu->idle_latency_us[state] = read_number(idle_fd, path, 0);
        cpu->idle_states++;
    }
}

static uint32_t read_policy_id(const struct host *host, uint32_t cpu)
{
    char path[32], target[256] = "";
    uint32_t id;

    TEXT_PRINT(path, "cpu%u/cpufreq", cpu);
    if (readlinkat(host->cpu_fd, path, target, sizeof target - 1) < 0)
        return NO_POLICY;
    const char *number = text_after(basename(target), "policy");
    return number && text_to_u32(number, &id) && id < MAX_CPUS ? id : NO_POLICY;
}

static void read_steps(int policy_fd, const char *path, struct cpufreq_policy_row *policy)
{
    char text[PAGE_BYTES];
    uint64_t khz;

    sysfs_read(policy_fd, path, text, sizeof text);
    for (const char *at = text; text_scan_number(&at, UINT32_MAX, &khz); at += strspn(at, " ")) {
        if (policy->steps == MAX_TABLE_STEPS) {
            policy->steps = 0; /* so fine a table is as good as none */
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
    policy->current_max_khz = MIN(policy->current_max_khz, policy_request_limit_khz(host, policy));
}

static void read_preferences(int policy_fd, struct cpufreq_policy_row *policy)
{
    if (!is_readable(policy_fd, controls[CONTROL_EPP].file))
        return;

    /* Under the performance governor, AMD lists only what that governor would take. */
    sysfs_read(policy_fd, "energy_performance_available_preferences", policy->preferences,
               sizeof policy->preferences);
    if (!strchr(policy->preferences, ' '))
        TEXT_COPY(policy->preferences,
                  "default performance balance_performance balance_power power");
}

static bool read_policy(const struct host *host, struct machine_row *machine,
                        struct cpufreq_policy_row *policy)
{
    AUTO_CLOSE int fd = open_directory(host->cpu_fd, "cpufreq/policy", policy->id, "");

    policy->min_khz = read_number(fd, "cpuinfo_min_freq", 0);
    policy->max_khz = policy->current_max_khz = read_number(fd, "cpuinfo_max_freq", 0);
    if (policy->max_khz == 0 || policy->min_khz > policy->max_khz)
        return false;

    read_steps(fd, "scaling_available_frequencies", policy);
    read_preferences(fd, policy);
    sysfs_read(fd, "scaling_available_governors", policy->governors, sizeof policy->governors);
    policy->has_boost = is_readable(fd, controls[CONTROL_POLICY_BOOST].file);
    machine->max_unknown |=
        !machine->has_boost && read_number(fd, controls[CONTROL_POLICY_BOOST].file, 1) == 0;

    /* A driver that needs a governor could have just these two loaded, but then not the rest. */
    policy->self_governing = text_equal(policy->governors, "performance powersave") &&
                             !policy->steps && (*policy->preferences || machine->has_no_turbo);
    read_boost_steps(host, fd, policy);
    if (!*machine->driver)
        sysfs_read(fd, "scaling_driver", machine->driver, sizeof machine->driver);
    return true;
}

static void discover_cpus(const struct host *host, struct machine_row *machine, struct rows *out)
{
    struct cpus policies = { 0 };

    CPUS_EACH (&machine->online, id) {
        struct cpu_row *cpu = ROW_ADD(out, cpu);
        cpu->id = id;
        cpu->policy = read_policy_id(host, id);
        cpus_add(&policies, cpu->policy);
        read_idle_states(host, cpu);
    }
    CPUS_EACH (&policies, id) {
        struct cpufreq_policy_row *policy = ROW_ADD(out, cpufreq_policy);
        policy->id = id;
        if (!read_policy(host, machine, policy)) {
            ROW_COUNT(out, cpufreq_policy)--;
            continue;
        }
        machine->min_khz =
            machine->max_khz ? MIN(machine->min_khz, policy->min_khz) : policy->min_khz;
        machine->max_khz = MAX(machine->max_khz, policy->max_khz);
    }
}

static void add_domain(struct rows *out, struct uncore_domain_row domain)
{
    if (domain.min_khz > 0 && domain.min_khz <= domain.max_khz &&
        ROW_COUNT(out, uncore_domain) < MAX_CPUS)
        *ROW_ADD(out, uncore_domain) = domain;
}

static bool parse_domain_name(const char *name, struct uncore_domain_row *domain)
{
    uint64_t package, die;
    const char *at;

    if (domain->interface == UNCORE_TPMI)
        return (at = text_after(name, "uncore")) && text_to_u32(at, &domain->unit);
    if (!(at = text_after(name, "package_")) || !text_scan_number(&at, UINT16_MAX, &package) ||
        !(at = text_after(at, "_die_")) || !text_scan_number(&at, UINT16_MAX, &die))
        return false;
    domain->package = (uint32_t)package;
    domain->die = (uint32_t)die;
    domain->unit = UNCORE_DIE(domain->package, domain->die);
    return true;
}

/* All the TPMI domains of a package make up what the legacy layout calls its die 0. */
static void discover_uncore_files(const struct host *host, enum uncore_interface interface,
                                  struct rows *out)
{
    struct dirent **entries = NULL;
    int count = scandirat(host->cpu_fd, UNCORE_DIRECTORY, &entries, NULL, versionsort);

    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        AUTO_FREE char *path = text_format(UNCORE_DIRECTORY "/%s", entry->d_name);
        struct uncore_domain_row domain = { .interface = interface };
        if (!parse_domain_name(entry->d_name, &domain))
            continue;

        AUTO_CLOSE int fd = openat(host->cpu_fd, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
        domain.package = read_number(fd, "package_id", domain.package);
        domain.min_khz = read_number(fd, "initial_min_freq_khz", 0);
        domain.max_khz = read_number(fd, "initial_max_freq_khz", 0);
        add_domain(out, domain);
    }
    free((void *)entries);
}

static bool is_intel(const struct host *host, const struct machine_row *machine)
{
    AUTO_CLOSE int fd = openat(host->root_fd, CPUINFO_FILE, O_RDONLY | O_CLOEXEC);
    char start[256] = "";
    return machine->has_no_turbo ||
           (fd >= 0 && read(fd, start, sizeof start - 1) > 0 && strstr(start, "GenuineIntel"));
}

static uint32_t read_register_khz(const struct host *host, enum control_kind kind, uint32_t cpu)
{
    char text[VALUE_BYTES];
    uint32_t khz;
    control_read(host, (struct control_id){ kind, cpu, UNCORE_MSR }, text);
    return text_to_u32(text, &khz) ? khz : 0;
}

/* The register belongs to a die, and is reached through the die's first online CPU. */
static void discover_uncore_registers(const struct host *host, const struct machine_row *machine,
                                      struct rows *out)
{
    CPUS_EACH (&machine->online, cpu) {
        AUTO_CLOSE int fd = open_directory(host->cpu_fd, "cpu", cpu, "/topology");
        struct uncore_domain_row domain = {
            .interface = UNCORE_MSR,
            .unit = cpu,
            .package = read_number(fd, "physical_package_id", 0),
            .die = read_number(fd, "die_id", 0),
        };
        bool known = false;
        ROW_EACH (out, uncore_domain, other)
            known |= other->package == domain.package && other->die == domain.die;
        if (known)
            continue;
        domain.min_khz = read_register_khz(host, CONTROL_UNCORE_MIN, cpu);
        domain.max_khz = read_register_khz(host, CONTROL_UNCORE_MAX, cpu);
        add_domain(out, domain);
    }
}

int machine_discover(const struct host *host, struct rows *out, struct error *err)
{
    struct machine_row machine = { 0 };

    if (read_cpus(host, "online", &machine.online, err) < 0)
        return -err->code;
    if (read_cpus(host, "present", &machine.present, err) < 0)
        machine.present = machine.online;
    machine.has_no_turbo = is_readable(host->cpu_fd, controls[CONTROL_NO_TURBO].file);
    machine.has_boost = is_readable(host->cpu_fd, controls[CONTROL_BOOST].file);
    machine.max_unknown = read_number(host->cpu_fd, controls[CONTROL_NO_TURBO].file, 0) == 1 ||
                          read_number(host->cpu_fd, controls[CONTROL_BOOST].file, 1) == 0;

    rows_clear(out, MACHINE_ROWS);
    discover_cpus(host, &machine, out);
    discover_uncore_files(host, UNCORE_TPMI, out);
    if (ROW_COUNT(out, uncore_domain) == 0)
        discover_uncore_files(host, UNCORE_LEGACY, out);
    if (ROW_COUNT(out, uncore_domain) == 0 && host->allow_msr && is_intel(host, &machine))
        discover_uncore_registers(host, &machine, out);
    rapl_discover(host, &machine.online, out);
    *ROW_ADD(out, machine) = machine;
    return 0;
}

uint64_t machine_fingerprint(const struct host *host)
{
    /* Hotplug, turbo, and drivers or governors that are loaded late or change their mode. */
    static const char *const telltales[] = {
        "online",
        "intel_pstate/no_turbo",
        "cpufreq/boost",
        "cpuidle/current_driver",
        "cpufreq/policy0/scaling_available_governors",
        "cpufreq/policy0/cpuinfo_max_freq",
        (UNCORE_DIRECTORY "/package_00_die_00/initial_max_freq_khz"),
    };
    char text[4 * PAGE_BYTES];
    uint64_t hash = rapl_fingerprint(host);

    for (size_t i = 0; i < COUNT_OF(telltales); i++) {
        sysfs_read(host->cpu_fd, telltales[i], text, sizeof text);
        hash = XXH64(text, strlen(text), hash);
    }
    return hash;
}
