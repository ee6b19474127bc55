/* Zones are numbered in the order in which they appear, so each is identified by its name. */
#include "rapl.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>

/* AMD's zones are here too. Those of intel-rapl-mmio, beside it, only repeat these. */
#define RAPL_DIRECTORY POWERCAP_DIRECTORY "/intel-rapl"
#define ZONE_PREFIX "intel-rapl:"
#define LOCKED "the firmware has locked it; look for a power limit lock in the BIOS setup"

enum { MAX_CHILDREN = 8 }; /* core, uncore and dram, with room to spare */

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

uint64_t rapl_read_constraint(const struct host *host, const struct package_row *package,
                              const char *file)
{
    struct sysfs_path at = constraint_path(package->zone, package->constraint, file);
    return (uint64_t)MAX(sysfs_number(host->root_fd, at.text), 0);
}

static bool reads_as(const struct host *host, struct sysfs_path file, const char *expected)
{
    char text[VALUE_BYTES];
    return sysfs_read(host->root_fd, file.text, text, sizeof text) == 0 &&
           text_equal(text, expected);
}

/* "package-1" or "package-1-die-0". That leaves out psys, which includes the packages. */
static bool read_name(const struct host *host, struct package_row *package)
{
    char name[48];
    uint64_t id;

    sysfs_read(host->root_fd, rapl_zone_path(package->zone, RAPL_NONE, "name").text, name,
               sizeof name);
    const char *at = text_after(name, "package-");
    if (!at || !text_scan_number(&at, INT32_MAX, &id))
        return false;
    package->id = (uint32_t)id;
    package->die = RAPL_NONE;
    return !*at || ((at = text_after(at, "-die-")) && text_to_u32(at, &package->die));
}

static void read_constraint(const struct host *host, struct package_row *package)
{
    package->constraint = RAPL_NONE;
    for (uint32_t i = MAX_CONSTRAINTS; i-- > 0;)
        if (reads_as(host, constraint_path(package->zone, i, "name"), "long_term"))
            package->constraint = i;
    if (package->constraint == RAPL_NONE)
        return;

    package->min_uw = rapl_read_constraint(host, package, "min_power_uw");
    package->max_uw = rapl_read_constraint(host, package, "max_power_uw");
    package->firmware_uw = rapl_read_constraint(host, package, "power_limit_uw");
    package->optional_controls = probe_optional_controls(host, SCOPE_PACKAGE, package->zone);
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
    struct package_row package;

    memset(&package, 0, sizeof package); /* padding too: rows are compared as bytes */
    package.zone = zone;
    if (!read_name(host, &package) || ROW_COUNT(out, package) == MAX_ZONES)
        return;
    if (package.die != RAPL_NONE && dies_share_a_counter(host))
        package.die = RAPL_NONE;
    ROW_EACH (out, package, other)
        if (other->id == package.id && other->die == package.die)
            return;

    package.dram_zone = RAPL_NONE;
    for (uint32_t child = 0; child < MAX_CHILDREN; child++)
        if (reads_as(host, rapl_zone_path(zone, child, "name"), "dram"))
            package.dram_zone = child;
    read_constraint(host, &package);
    memcpy(ROW_ADD(out, package), &package, sizeof package);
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
    return uncore && uncore->interface == UNCORE_TPMI ? NO_CPU : cpus_next(&package->cpus, 0);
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
    .interrupted_cpu = interrupted_cpu,
    .path = path,
    .paths_from_root = true,
    .write = write_control,

    /* The powercap core turns its drivers' errors into the first two. A lock is the usual cause. */
    .hints = { { ENODATA, .cause = LOCKED },
               { ENOSYS, .cause = LOCKED },
               { EACCES, .advice = "it is locked, or the agent may not write it" } },
};
