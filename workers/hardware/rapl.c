/* Finds the RAPL zones. Their numbers are only counters, so each is known by its name. */
#include "wattle/machine/rapl.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#define ZONE_PREFIX "intel-rapl:"

enum { MAX_CHILDREN = 8 }; /* core, uncore and dram, with room to spare */

static struct control_path zone_path(uint32_t zone, uint32_t child, const char *file)
{
    struct control_path path;

    if (child == RAPL_NONE)
        TEXT_PRINT(path.text, RAPL_DIRECTORY "/" ZONE_PREFIX "%x/%s", zone, file);
    else
        TEXT_PRINT(path.text, RAPL_DIRECTORY "/" ZONE_PREFIX "%x/" ZONE_PREFIX "%x:%x/%s", zone,
                   zone, child, file);
    return path;
}

struct control_path rapl_path(uint32_t zone, uint32_t constraint, const char *file)
{
    char name[48];

    TEXT_PRINT(name, "constraint_%u_%s", constraint, file);
    return zone_path(zone, RAPL_NONE, constraint == RAPL_NONE ? file : name);
}

int rapl_read_counter(const struct host *host, const struct package_row *package, bool dram,
                      const char *file, uint64_t *out)
{
    return sysfs_read_number(
        host->root_fd, zone_path(package->zone, dram ? package->dram_zone : RAPL_NONE, file).text,
        out);
}

static bool holds(const struct host *host, struct control_path path, const char *expected)
{
    char text[VALUE_BYTES];
    return sysfs_read(host->root_fd, path.text, text, sizeof text) == 0 &&
           text_equal(text, expected);
}

/* "package-1" or "package-1-die-0". That leaves out psys, which includes the packages. */
static bool read_name(const struct host *host, struct package_row *package)
{
    char name[48];
    uint64_t id;

    sysfs_read(host->root_fd, zone_path(package->zone, RAPL_NONE, "name").text, name, sizeof name);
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
        if (holds(host, rapl_path(package->zone, i, "name"), "long_term"))
            package->constraint = i;
    if (package->constraint == RAPL_NONE)
        return;

    uint64_t enabled;
    sysfs_read_number(host->root_fd,
                      rapl_path(package->zone, package->constraint, "min_power_uw").text,
                      &package->min_uw);
    sysfs_read_number(host->root_fd,
                      rapl_path(package->zone, package->constraint, "max_power_uw").text,
                      &package->max_uw);
    sysfs_read_number(host->root_fd,
                      rapl_path(package->zone, package->constraint, "power_limit_uw").text,
                      &package->firmware_uw);
    package->has_switch =
        sysfs_read_number(host->root_fd, rapl_path(package->zone, RAPL_NONE, "enabled").text,
                          &enabled) == 0;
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
        if (holds(host, zone_path(zone, child, "name"), "dram"))
            package.dram_zone = child;
    read_constraint(host, &package);
    memcpy(ROW_ADD(out, package), &package, sizeof package);
}

static void assign_cpu(const struct host *host, uint32_t cpu, struct rows *out)
{
    struct package_row *packages = out->of[ROW_package].items;
    uint64_t id, die = RAPL_NONE;
    char path[64];

    TEXT_PRINT(path, "cpu%u/topology/physical_package_id", cpu);
    sysfs_read_number(host->cpu_fd, path, &id);
    TEXT_PRINT(path, "cpu%u/topology/die_id", cpu);
    for (size_t i = 0; i < ROW_COUNT(out, package); i++) {
        if (packages[i].id != id)
            continue;
        if (packages[i].die != RAPL_NONE && die == RAPL_NONE)
            sysfs_read_number(host->cpu_fd, path, &die);
        if (packages[i].die == RAPL_NONE || packages[i].die == die) {
            cpus_add(&packages[i].cpus, cpu);
            return;
        }
    }
}

void rapl_discover(const struct host *host, const struct cpus *online, struct rows *out)
{
    struct dirent **entries = NULL;
    int count = scandirat(host->root_fd, RAPL_DIRECTORY, &entries, NULL, versionsort);

    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        const char *number = text_after(entry->d_name, ZONE_PREFIX);
        char *end = NULL;
        unsigned long zone = number ? strtoul(number, &end, 16) : 0;
        if (number && !*end && zone <= UINT16_MAX)
            add_zone(host, (uint32_t)zone, out);
    }
    free((void *)entries);
    if (ROW_COUNT(out, package))
        CPUS_EACH (online, cpu)
            assign_cpu(host, cpu, out);
}

uint64_t rapl_fingerprint(const struct host *host)
{
    struct stat directory;

    /* A directory has a link from each directory in it. */
    return fstatat(host->root_fd, RAPL_DIRECTORY, &directory, 0) < 0
               ? 0
               : (uint64_t)directory.st_ino << 16 ^ directory.st_nlink;
}

struct short_text package_text(const struct package_row *package)
{
    struct short_text out;

    TEXT_PRINT(out.text, package->die == RAPL_NONE ? "package %u" : "package %u die %u",
               package->id, package->die);
    return out;
}
