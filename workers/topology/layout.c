#include "layout.h"

#include <fcntl.h>
#include <hwloc.h>
#include <hwloc/linux.h>
#include <stdlib.h>
#include <unistd.h>

#include "wattle/base/text.h"

#define ROOT "/proc/self/fd/%d" /* this uid may be denied the host root's real path */
#define NODE_DIRECTORY "sys/devices/system/node"

enum { LOCAL_DISTANCE = 10 };

static void destroy_topology(hwloc_topology_t *topology)
{
    if (*topology)
        hwloc_topology_destroy(*topology);
}

/* hwloc reads these settings only from the environment. */
static void configure_hwloc(int root_fd)
{
    AUTO_FREE char *root = text_format(ROOT, root_fd);
    const char *const settings[][2] = {
        { "HWLOC_FSROOT", root },
        { "HWLOC_COMPONENTS", "linux,stop" },
        { "HWLOC_PLUGINS_PATH", "" },
        { "HWLOC_HIDE_ERRORS", "2" },

        /* Keep every NUMA node exactly as the kernel reports it. */
        { "HWLOC_KEEP_NVIDIA_GPU_NUMA_NODES", "1" },
        { "HWLOC_KNL_NUMA_QUIRK", "0" },
    };

    for (size_t i = 0; i < COUNT_OF(settings); i++)
        setenv(settings[i][0], settings[i][1], 1);
}

static struct cpus cpus_of(hwloc_const_cpuset_t set)
{
    struct cpus cpus = { 0 };
    for (int cpu = -1; (cpu = hwloc_bitmap_next(set, cpu)) >= 0 && cpu < MAX_CPUS;)
        cpus_add(&cpus, (uint32_t)cpu);
    return cpus;
}

/*
 * Reads a zone's CPUs from sysfs, as the kubelet does. hwloc's tree differs: it widens a zone that
 * spans packages, gives a memory-only zone a neighbour's CPUs, and invents a zone for CPUs whose
 * own zone is offline. Returns false for such an invented zone.
 */
static bool read_zone_cpus(int root_fd, uint32_t id, const struct cpus *online, struct cpus *out)
{
    AUTO_FREE char *path = text_format(ROOT "/" NODE_DIRECTORY "/node%u/cpumap", root_fd, id);
    hwloc_bitmap_t mask = check_alloc(hwloc_bitmap_alloc());
    bool found = hwloc_linux_read_path_as_cpumask(path, mask) == 0;

    *out = found ? cpus_of(mask) : *online;
    cpus_intersect(out, online);
    hwloc_bitmap_free(mask);
    return found || faccessat(root_fd, NODE_DIRECTORY, F_OK, 0) < 0;
}

static struct zone zone_of(const struct hwloc_obj *node, const struct cpus *cpus)
{
    const struct hwloc_numanode_attr_s *memory = &node->attr->numanode;
    struct zone zone = { node->os_index, *cpus, .memory_bytes = (int64_t)memory->local_memory };

    /* The first size is that of ordinary pages. */
    for (unsigned i = 1; i < memory->page_types_len && i <= MAX_PAGE_SIZES; i++)
        zone.huge_pages[i - 1] =
            (struct huge_pages){ memory->page_types[i].size, memory->page_types[i].count };
    return zone;
}

static int compare_zones(const void *a, const void *b)
{
    return COMPARE(((const struct zone *)a)->id, ((const struct zone *)b)->id);
}

static void find_zones(hwloc_topology_t topology, int root_fd, struct layout *out)
{
    struct cpus taken = { 0 }, cpus;

    out->zones =
        xcalloc((size_t)hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE), sizeof *out->zones);
    for (hwloc_obj_t node = NULL;
         out->zone_count < MAX_ZONES &&
         (node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node));)
        if (read_zone_cpus(root_fd, node->os_index, &out->online, &cpus))
            out->zones[out->zone_count++] = zone_of(node, &cpus);
    qsort(out->zones, out->zone_count, sizeof *out->zones, compare_zones);

    for (size_t i = 0; i < out->zone_count; i++) {
        cpus_subtract(&out->zones[i].cpus, &taken);
        cpus_merge(&taken, &out->zones[i].cpus);
        CPUS_EACH (&out->zones[i].cpus, cpu)
            out->unit_of[LEVEL_ZONE][cpu] = (uint16_t)i;
    }
}

static void find_distances(hwloc_topology_t topology, struct layout *out)
{
    struct hwloc_distances_s *matrix = NULL;
    unsigned count = 1;

    out->distances = xcalloc(out->zone_count * out->zone_count, sizeof *out->distances);
    for (size_t i = 0; i < out->zone_count; i++)
        out->distances[i * out->zone_count + i] = LOCAL_DISTANCE;
    if (hwloc_distances_get_by_name(topology, "NUMALatency", &count, &matrix, 0) < 0 || !count)
        return;

    for (size_t cell = 0; cell < (size_t)matrix->nbobjs * matrix->nbobjs; cell++) {
        const struct zone *from = layout_zone(out, matrix->objs[cell / matrix->nbobjs]->os_index);
        const struct zone *to = layout_zone(out, matrix->objs[cell % matrix->nbobjs]->os_index);
        if (from && to)
            out->distances[(size_t)(from - out->zones) * out->zone_count +
                           (size_t)(to - out->zones)] = (uint32_t)matrix->values[cell];
    }
    hwloc_distances_release(topology, matrix);
}

/* Numbers the packages or cores by their first CPU. A CPU outside any gets a number of its own. */
static void find_units(hwloc_topology_t topology, hwloc_obj_type_t type, const struct cpus *online,
                       uint16_t *unit_of)
{
    uint16_t count = 0;

    CPUS_EACH (online, cpu) {
        hwloc_obj_t unit = hwloc_get_ancestor_obj_by_type(
            topology, type, hwloc_get_pu_obj_by_os_index(topology, cpu));
        uint32_t first = unit ? (uint32_t)hwloc_bitmap_first(unit->cpuset) : cpu;
        unit_of[cpu] = first < cpu ? unit_of[first] : count++;
    }
}

int layout_load(int root_fd, struct layout *out, struct error *err)
{
    __attribute__((cleanup(destroy_topology))) hwloc_topology_t topology = NULL;

    configure_hwloc(root_fd);
    if (hwloc_topology_init(&topology) < 0 ||
        hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) < 0 ||
        hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE) < 0 ||
        hwloc_topology_load(topology) < 0)
        return error_system(err, errno, "read the machine's NUMA topology");

    layout_free(out);
    out->online = cpus_of(hwloc_topology_get_topology_cpuset(topology));
    find_zones(topology, root_fd, out);
    find_distances(topology, out);
    find_units(topology, HWLOC_OBJ_PACKAGE, &out->online, out->unit_of[LEVEL_PACKAGE]);
    find_units(topology, HWLOC_OBJ_CORE, &out->online, out->unit_of[LEVEL_CORE]);
    return 0;
}

void layout_free(struct layout *layout)
{
    free(layout->zones);
    free(layout->distances);
    memset(layout, 0, sizeof *layout);
}

const struct zone *layout_zone(const struct layout *layout, uint32_t id)
{
    const struct zone key = { .id = id };
    return layout->zone_count
               ? bsearch(&key, layout->zones, layout->zone_count, sizeof key, compare_zones)
               : NULL;
}

uint32_t zone_count_cpus(const struct zone *zone, const struct cpus *cpus)
{
    struct cpus both = zone->cpus;
    cpus_intersect(&both, cpus);
    return cpus_count(&both);
}
