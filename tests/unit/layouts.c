#include "layouts.h"

#include <stdlib.h>

#include "unit.h"

struct layout *make_layout(uint32_t packages, uint32_t zones, uint32_t cores, uint32_t threads)
{
    struct layout *layout = xcalloc(1, sizeof *layout);

    layout->zone_count = zones;
    layout->zones = xcalloc(zones, sizeof *layout->zones);
    for (uint32_t cpu = 0; cpu < cores * threads; cpu++) {
        uint32_t core = cpu % cores, zone = core * zones / cores;
        layout->unit_of[LEVEL_CORE][cpu] = (uint16_t)core;
        layout->unit_of[LEVEL_ZONE][cpu] = (uint16_t)zone;
        layout->unit_of[LEVEL_PACKAGE][cpu] = (uint16_t)(core * packages / cores);
        layout->zones[zone].id = 2 * zone;
        cpus_add(&layout->zones[zone].cpus, cpu);
        cpus_add(&layout->online, cpu);
    }
    return layout;
}

void discard(struct layout *layout)
{
    layout_free(layout);
    free(layout);
}

void assert_cpus(const struct cpus *cpus, const char *expected)
{
    AUTO_FREE char *list = cpus_format(cpus);
    ck_assert_str_eq(list, expected);
}

bool overlap(struct cpus first, const struct cpus *second)
{
    cpus_intersect(&first, second);
    return !cpus_empty(&first);
}
