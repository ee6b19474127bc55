/* The intel_uncore_frequency driver, in its TPMI layout or else its legacy one. */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>

#include "workers/hardware/backend.h"

#define UNCORE_DIRECTORY "intel_uncore_frequency"

static struct sysfs_path path(struct control_id id)
{
    const char *file = controls[id.kind].file;

    if (id.index == UNCORE_TPMI)
        return sysfs_path(UNCORE_DIRECTORY "/uncore%02u/%s", id.unit, file);
    return sysfs_path(UNCORE_DIRECTORY "/package_%02u_die_%02u/%s", id.unit >> 16, id.unit & 0xffff,
                      file);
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

static void add_domains(const struct host *host, enum uncore_interface interface, struct rows *out)
{
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandirat(host->cpu_fd, UNCORE_DIRECTORY, &entries, NULL, versionsort);

    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        struct uncore_domain_row domain = { .interface = interface };
        if (!parse_domain_name(entry->d_name, &domain) || ROW_COUNT(out, uncore_domain) == MAX_CPUS)
            continue;

        AUTO_CLOSE int fd =
            openat(host->cpu_fd, sysfs_path(UNCORE_DIRECTORY "/%s", entry->d_name).text,
                   O_PATH | O_DIRECTORY | O_CLOEXEC);
        domain.package = sysfs_u32(fd, "package_id", domain.package);
        if (interface == UNCORE_TPMI)
            domain.die = sysfs_u32(fd, "die_id", NO_DIE);
        domain.min_khz = sysfs_u32(fd, "initial_min_freq_khz", 0);
        domain.max_khz = sysfs_u32(fd, "initial_max_freq_khz", 0);
        if (domain.min_khz > 0 && domain.min_khz <= domain.max_khz)
            *ROW_ADD(out, uncore_domain) = domain;
    }
}

/* The first online CPU of the die, or failing that of the package. */
static uint32_t first_cpu_of(const struct host *host, const struct machine_row *machine,
                             const struct uncore_domain_row *domain)
{
    uint32_t of_package = NO_CPU;

    CPUS_EACH (&machine->online, cpu) {
        if (cpu_topology_id(host, cpu, "physical_package_id") != domain->package)
            continue;
        if (domain->die == NO_DIE || cpu_topology_id(host, cpu, "die_id") == domain->die)
            return cpu;
        of_package = MIN(of_package, cpu);
    }
    return of_package;
}

/* Where no TPMI domain has a `die_id`, all those of a package belong to its first die. */
static void discover(const struct host *host, struct machine_row *machine, struct rows *out)
{
    bool has_die_ids = false;

    add_domains(host, UNCORE_TPMI, out);
    if (ROW_COUNT(out, uncore_domain) == 0)
        add_domains(host, UNCORE_LEGACY, out);
    ROW_EACH (out, uncore_domain, domain)
        has_die_ids |= domain->die != NO_DIE;

    struct uncore_domain_row *domains = out->of[ROW_uncore_domain].items;
    for (size_t i = 0; i < ROW_COUNT(out, uncore_domain); i++) {
        domains[i].cpu = first_cpu_of(host, machine, &domains[i]);
        if (!has_die_ids)
            domains[i].die = cpu_topology_id(host, domains[i].cpu, "die_id");
    }
}

/* The legacy driver reads an MSR of the die's first CPU. TPMI's registers are in memory. */
static uint32_t interrupted_cpu(const struct host *host, const struct rows *machine,
                                struct control_id id)
{
    const struct uncore_domain_row *domain = machine_uncore(machine, id.unit);

    (void)host;
    return domain && id.index == UNCORE_LEGACY ? domain->cpu : NO_CPU;
}

/* Also for the domains of uncore_msr.c. */
static void defaults(const struct host *host, const struct rows *machine, struct rows *out)
{
    (void)host;
    ROW_EACH (machine, uncore_domain, domain) {
        struct control_id id = { CONTROL_UNCORE_MIN, domain->unit, domain->interface };
        control_row_add(out, id, control_number(domain->min_khz).text);
        id.kind = CONTROL_UNCORE_MAX;
        control_row_add(out, id, control_number(domain->max_khz).text);
    }
}

const struct backend uncore_backend = {
    .access.writable = CPU_DIRECTORY,
    .discover = discover,
    .fingerprint_directory = CPU_DIRECTORY "/" UNCORE_DIRECTORY,
    .defaults = defaults,
    .interrupted_cpu = interrupted_cpu,
    .path = path,
};
