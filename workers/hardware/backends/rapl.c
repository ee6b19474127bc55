/* Zones are numbered in the order in which they appear, so each is identified by its name. */
#include "rapl.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>

/* AMD's zones are here too. */
#define RAPL_DIRECTORY POWERCAP_DIRECTORY "/intel-rapl"

/* These zones repeat the others' counters, but have limits of their own. The lower limit holds. */
#define MMIO_ZONE POWERCAP_DIRECTORY "/intel-rapl-mmio/intel-rapl-mmio:%x/%s"

#define ZONE_PREFIX "intel-rapl:"
#define LOCKED "the firmware has locked it; look for a power limit lock in the BIOS setup"

enum { MAX_CHILDREN = 8 }; /* core, uncore and dram, with room to spare */

static const char *const constraint_names[POWER_TERMS] = { "long_term", "short_term" };

struct sysfs_path rapl_zone_path(uint32_t zone, uint32_t child, const char *file)
{
    if (child == RAPL_NONE)
        return sysfs_path(RAPL_DIRECTORY "/" ZONE_PREFIX "%x/%s", zone, file);
    return sysfs_path(RAPL_DIRECTORY "/" ZONE_PREFIX "%x/" ZONE_PREFIX "%x:%x/%s", zone, zone,
                      child, file);
}

static struct sysfs_path constraint_path(uint32_t zone, uint32_t constraint, const char *file)
{
    return rapl_zone_path(zone, RAPL_NONE, sysfs_path("constraint_%u_%s", constraint, file).text);
}

static struct sysfs_path path(struct control_id id)
{
    const struct control_info *info = &controls[id.kind];
    return info->scope == SCOPE_PACKAGE ? rapl_zone_path(id.unit, RAPL_NONE, info->file)
                                        : constraint_path(id.unit, id.index, info->file);
}

static bool reads_as(const struct host *host, struct sysfs_path file, const char *expected)
{
    char text[VALUE_BYTES];
    return sysfs_read(host->root_fd, file.text, text, sizeof text) == 0 &&
           text_equal(text, expected);
}

/* "package-1" or "package-1-die-0". That leaves out psys, which includes the packages. */
static bool read_name(const struct host *host, struct sysfs_path file, uint32_t *id, uint32_t *die)
{
    char name[48];
    uint64_t number;

    sysfs_read(host->root_fd, file.text, name, sizeof name);
    const char *at = text_after(name, "package-");
    if (!at || !text_scan_number(&at, INT32_MAX, &number))
        return false;
    *id = (uint32_t)number;
    *die = RAPL_NONE;
    return !*at || ((at = text_after(at, "-die-")) && text_to_u32(at, die));
}

static uint64_t read_uw(const struct host *host, uint32_t zone, uint32_t number, const char *file)
{
    return (uint64_t)MAX(sysfs_number(host->root_fd, constraint_path(zone, number, file).text), 0);
}

static void read_constraint(const struct host *host, struct package_row *package,
                            enum power_term term)
{
    struct power_constraint *constraint = &package->constraints[term];
    uint32_t zone = package->zone, number = 0;

    while (!reads_as(host, constraint_path(zone, number, "name"), constraint_names[term]))
        if (++number == MAX_CONSTRAINTS)
            return;
    constraint->number = number;
    constraint->min_uw = read_uw(host, zone, number, "min_power_uw");
    constraint->max_uw = read_uw(host, zone, number, "max_power_uw");
    constraint->firmware_uw = read_uw(host, zone, number, "power_limit_uw");
}

/* Some kernels give AMD a zone for each die, all of which show the one counter of the package. */
static bool dies_share_a_counter(const struct host *host)
{
    char alias[32];

    sysfs_read(host->cpu_fd, "modalias", alias, sizeof alias);
    return text_after(alias, "cpu:type:x86,ven0002") || text_after(alias, "cpu:type:x86,ven0009");
}

static void add_zone(const struct host *host, uint32_t zone, struct rows *out)
{
    uint32_t id, die;

    if (!read_name(host, rapl_zone_path(zone, RAPL_NONE, "name"), &id, &die) ||
        ROW_COUNT(out, package) == MAX_ZONES)
        return;
    if (die != RAPL_NONE && dies_share_a_counter(host))
        die = RAPL_NONE;
    ROW_EACH (out, package, other)
        if (other->id == id && other->die == die)
            return;

    struct package_row *package = package_row_add(out, id, die);
    package->zone = zone;
    for (uint32_t child = 0; child < MAX_CHILDREN; child++)
        if (reads_as(host, rapl_zone_path(zone, child, "name"), "dram"))
            package->dram_zone = child;
    for (enum power_term term = 0; term < POWER_TERMS; term++)
        read_constraint(host, package, term);
    if (package->constraints[LONG_TERM].number != RAPL_NONE)
        package->optional_controls = probe_optional_controls(host, SCOPE_PACKAGE, zone);
}

static void assign_cpu(const struct host *host, uint32_t cpu, struct rows *out)
{
    struct package_row *packages = out->of[ROW_package].items;
    uint32_t id = cpu_topology_id(host, cpu, "physical_package_id");

    for (size_t i = 0; i < ROW_COUNT(out, package); i++)
        if (packages[i].id == id && (packages[i].die == RAPL_NONE ||
                                     packages[i].die == cpu_topology_id(host, cpu, "die_id")))
            cpus_add(&packages[i].cpus, cpu);
}

static void discover(const struct host *host, struct machine_row *machine, struct rows *out)
{
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandirat(host->root_fd, RAPL_DIRECTORY, &entries, NULL, versionsort);

    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        const char *number = text_after(entry->d_name, ZONE_PREFIX);
        char *end = NULL;
        unsigned long zone = number ? strtoul(number, &end, 16) : 0;
        if (number && !*end && zone <= UINT16_MAX)
            add_zone(host, (uint32_t)zone, out);
    }
    if (ROW_COUNT(out, package))
        CPUS_EACH (&machine->online, cpu)
            assign_cpu(host, cpu, out);
}

uint32_t rapl_reading_cpu(const struct rows *machine, const struct package_row *package)
{
    const struct uncore_domain_row *uncore = ROW_FIRST(machine, uncore_domain);

    /* The CPUs whose uncore is behind TPMI have RAPL there too, in memory and not in MSRs. */
    bool uses_msrs = package->zone != RAPL_NONE && !(uncore && uncore->interface == UNCORE_TPMI);
    return uses_msrs ? cpus_next(&package->cpus, 0) : NO_CPU;
}

static struct sysfs_path mmio_constraint_path(uint32_t zone, uint32_t number, const char *file)
{
    return sysfs_path(MMIO_ZONE, zone, sysfs_path("constraint_%u_%s", number, file).text);
}

static void add_mmio_override(const struct host *host, uint32_t zone,
                              const struct package_row *package, enum power_term term,
                              struct overrides *out)
{
    struct control_id id;

    for (uint32_t i = 0; i < MAX_CONSTRAINTS && power_limit_control(package, term, &id); i++) {
        if (!reads_as(host, mmio_constraint_path(zone, i, "name"), constraint_names[term]))
            continue;
        int64_t uw =
            sysfs_number(host->root_fd, mmio_constraint_path(zone, i, "power_limit_uw").text);
        if (uw > 0)
            override_add(out, (struct override){ id, (uint64_t)uw, UINT64_MAX, (uint64_t)uw, "" },
                         "intel-rapl-mmio:%x has a %s limit of its own", zone,
                         constraint_names[term]);
        return;
    }
}

static void find_overrides(const struct host *host, const struct rows *machine, uint32_t kind_bits,
                           struct overrides *out)
{
    uint32_t id, die;

    if (!(kind_bits & (CONTROL_BIT(CONTROL_POWER_LIMIT) | CONTROL_BIT(CONTROL_BURST_LIMIT))))
        return;
    for (uint32_t zone = 0; read_name(host, sysfs_path(MMIO_ZONE, zone, "name"), &id, &die); zone++)
        ROW_EACH (machine, package, package)
            if (package->id == id && !reads_as(host, sysfs_path(MMIO_ZONE, zone, "enabled"), "0"))
                for (enum power_term term = 0; term < POWER_TERMS; term++)
                    add_mmio_override(host, zone, package, term, out);
}

static uint32_t interrupted_cpu(const struct host *host, const struct rows *machine,
                                struct control_id id)
{
    const struct package_row *package = machine_package(machine, id.unit);

    (void)host;
    return package ? rapl_reading_cpu(machine, package) : NO_CPU;
}

static int write_control(const struct host *host, const struct rows *machine, struct control_id id,
                         const char *value)
{
    /* The kernel reuses a zone's number, perhaps for a zone that is no package. */
    return machine_has_control(machine, id) ? sysfs_write(host->root_fd, path(id).text, value)
                                            : -ENODEV;
}

const struct backend rapl_backend = {
    .access.writable = POWERCAP_DIRECTORY,
    .discover = discover,
    .fingerprint_directory = RAPL_DIRECTORY,
    .find_overrides = find_overrides,
    .interrupted_cpu = interrupted_cpu,
    .path = path,
    .paths_from_root = true,
    .write = write_control,

    /* The powercap core turns its drivers' errors into the first two. A lock is the usual cause. */
    .hints = { { ENODATA, .cause = LOCKED },
               { ENOSYS, .cause = LOCKED },
               { EACCES, .advice = "it is locked, or the agent may not write it" } },
};
