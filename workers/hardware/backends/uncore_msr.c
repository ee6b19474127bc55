/* Uncore limits through Intel's MSR 0x620, where the uncore driver offers no domain. */
#include <fcntl.h>
#include <linux/capability.h>
#include <unistd.h>

#include "workers/hardware/backend.h"

#define MSR_DIRECTORY "dev/cpu"
#define CPUINFO_FILE "proc/cpuinfo"

enum {
    MSR_UNCORE_RATIO_LIMIT = 0x620,
    RATIO_MASK = 0x7f,
    MIN_RATIO_SHIFT = 8,
};

static bool takes_over(struct control_id id)
{
    return controls[id.kind].scope == SCOPE_UNCORE && id.index == UNCORE_MSR;
}

static struct sysfs_path path(struct control_id id)
{
    return sysfs_path(MSR_DIRECTORY "/%u/msr", id.unit);
}

/*
 * Any CPU of the die has the register. Its first is used, unless that one must not be
 * interrupted.
 */
static uint32_t interrupted_cpu(const struct host *host, const struct rows *machine,
                                struct control_id id)
{
    char list[CPU_LIST_BYTES];
    struct cpus die;

    (void)machine;
    if (!cpus_has(&host->quiet_cpus, id.unit) ||
        sysfs_read(host->cpu_fd, sysfs_path("cpu%u/topology/die_cpus_list", id.unit).text, list,
                   sizeof list) < 0 ||
        cpus_parse(list, &die) < 0)
        return id.unit;
    cpus_subtract(&die, &host->quiet_cpus);
    return cpus_empty(&die) ? id.unit : cpus_next(&die, 0);
}

/* Opens the MSR device and reads the register. Returns the descriptor. */
static int open_register(const struct host *host, struct control_id id, int access, uint64_t *bits)
{
    id.unit = interrupted_cpu(host, NULL, id);
    AUTO_CLOSE int fd = openat(host->root_fd, path(id).text, access | O_CLOEXEC);
    ssize_t got = fd < 0 ? -1 : pread(fd, bits, sizeof *bits, MSR_UNCORE_RATIO_LIMIT);

    if (got != sizeof *bits)
        return got < 0 ? -errno : -EIO;
    return take_fd(&fd);
}

static int read_ratio(const struct host *host, struct control_id id, char out[VALUE_BYTES])
{
    unsigned shift = controls[id.kind].is_floor ? MIN_RATIO_SHIFT : 0;
    uint64_t bits = 0;
    AUTO_CLOSE int fd = open_register(host, id, O_RDONLY, &bits);

    if (fd < 0)
        return fd;
    text_print(out, VALUE_BYTES, "%u", (unsigned)(bits >> shift & RATIO_MASK) * UNCORE_STEP_KHZ);
    return 0;
}

static int write_ratio(const struct host *host, const struct rows *machine, struct control_id id,
                       const char *value)
{
    unsigned shift = controls[id.kind].is_floor ? MIN_RATIO_SHIFT : 0;
    uint64_t bits = 0;
    uint32_t khz;

    (void)machine;
    if (!text_to_u32(value, &khz) || khz / UNCORE_STEP_KHZ > RATIO_MASK)
        return -EINVAL;
    AUTO_CLOSE int fd = open_register(host, id, O_RDWR, &bits);
    if (fd < 0)
        return fd;
    bits &= ~((uint64_t)RATIO_MASK << shift);
    bits |= (uint64_t)(khz / UNCORE_STEP_KHZ) << shift;
    return pwrite(fd, &bits, sizeof bits, MSR_UNCORE_RATIO_LIMIT) < 0 ? -errno : 0;
}

static bool is_intel(const struct host *host, const struct machine_row *machine)
{
    AUTO_CLOSE int fd = openat(host->root_fd, CPUINFO_FILE, O_RDONLY | O_CLOEXEC);
    char start[256] = "";
    return HAS_OPTIONAL(machine, CONTROL_NO_TURBO) ||
           (fd >= 0 && read(fd, start, sizeof start - 1) > 0 && strstr(start, "GenuineIntel"));
}

/* The register belongs to a die, and is reached through the die's first online CPU. */
static void discover(const struct host *host, struct machine_row *machine, struct rows *out)
{
    if (ROW_COUNT(out, uncore_domain) > 0 || !is_intel(host, machine))
        return;
    CPUS_EACH (&machine->online, cpu) {
        struct uncore_domain_row domain = { .interface = UNCORE_MSR, .unit = cpu, .cpu = cpu };
        bool known = false;

        domain.package = cpu_topology_id(host, cpu, "physical_package_id");
        domain.die = cpu_topology_id(host, cpu, "die_id");
        ROW_EACH (out, uncore_domain, other)
            known |= other->package == domain.package && other->die == domain.die;
        if (known)
            continue;
        domain.min_khz =
            control_u32(host, (struct control_id){ CONTROL_UNCORE_MIN, cpu, UNCORE_MSR }, 0);
        domain.max_khz =
            control_u32(host, (struct control_id){ CONTROL_UNCORE_MAX, cpu, UNCORE_MSR }, 0);
        if (domain.min_khz > 0 && domain.min_khz <= domain.max_khz)
            *ROW_ADD(out, uncore_domain) = domain;
    }
}

const struct backend uncore_msr_backend = {
    .access = { .flag_offset = offsetof(struct options, allow_msr),
                .writable = MSR_DIRECTORY,
                .readable = CPUINFO_FILE,
                .syscalls = "pwrite64",
                .capabilities = CAP_TO_MASK(CAP_SYS_RAWIO) },
    .discover = discover,
    .interrupted_cpu = interrupted_cpu,
    .takes_over = takes_over,
    .path = path,
    .paths_from_root = true,
    .read = read_ratio,
    .write = write_ratio,
};
