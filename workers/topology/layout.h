/* Which CPUs and memory are near each other. */
#pragma once

#include "wattle/base/cpus.h"
#include "wattle/base/error.h"

enum { MAX_PAGE_SIZES = 8 };

struct zone {
    uint32_t id;
    struct cpus cpus; /* online */
    int64_t memory_bytes;
    struct huge_pages {
        uint64_t page_bytes, count;
    } huge_pages[MAX_PAGE_SIZES];
};

enum level {
    LEVEL_ZONE,
    LEVEL_PACKAGE,
    LEVEL_CORE,
    LEVELS,
};

struct layout {
    struct cpus online;
    struct zone *zones; /* sorted by id; a machine without NUMA has only zone 0 */
    size_t zone_count;
    uint32_t *distances; /* [from * zone_count + to] */

    /* The index of each CPU's zone, package and core. "Unit" means any of the three. */
    uint16_t unit_of[LEVELS][MAX_CPUS];
};

/* Reads sysfs below `root_fd`. `out` is zeroed or an earlier layout, and is kept on failure. */
int layout_load(int root_fd, struct layout *out, struct error *err);
void layout_free(struct layout *layout);

/* NULL if no zone has this id. */
const struct zone *layout_zone(const struct layout *layout, uint32_t id);

/* How many of these CPUs are in a zone. */
uint32_t zone_count_cpus(const struct zone *zone, const struct cpus *cpus);

#define ZONES_EACH(layout, item)                    \
    for (const struct zone *item = (layout)->zones; \
         (item) < (layout)->zones + (layout)->zone_count; (item)++)
