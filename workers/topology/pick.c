#include "pick.h"

#include <stdlib.h>
#include <string.h>

struct unit_counts {
    uint16_t cpus[LEVELS][MAX_CPUS]; /* by unit */
};

static void count_units(const struct layout *layout, const struct cpus *cpus,
                        struct unit_counts *out)
{
    memset(out, 0, sizeof *out);
    CPUS_EACH (cpus, cpu)
        for (enum level level = 0; level < LEVELS; level++)
            out->cpus[level][layout->unit_of[level][cpu]]++;
}

static struct cpus in_any_zone(const struct layout *layout)
{
    struct cpus cpus = { 0 };
    ZONES_EACH (layout, zone)
        cpus_merge(&cpus, &zone->cpus);
    return cpus;
}

static uint32_t largest_unit(const struct unit_counts *sizes, enum level level)
{
    uint32_t largest = 0;
    for (size_t unit = 0; unit < MAX_CPUS; unit++)
        largest = MAX(largest, sizes->cpus[level][unit]);
    return largest;
}

struct candidate {
    uint32_t cpu;
    uint32_t key[2 * LEVELS];
};

static int compare_candidates(const void *a, const void *b)
{
    const struct candidate *first = a, *second = b;

    for (size_t i = 0; i < COUNT_OF(first->key); i++)
        if (first->key[i] != second->key[i])
            return COMPARE(first->key[i], second->key[i]);
    return COMPARE(first->cpu, second->cpu);
}

/* Sorts the free CPUs by unit, the units with the fewest free CPUs first. Returns their count. */
static size_t sort_free_cpus(const struct layout *layout, const enum level order[LEVELS],
                             const struct cpus *free_cpus, struct unit_counts *free_counts,
                             struct candidate *out)
{
    size_t count = 0;

    count_units(layout, free_cpus, free_counts);
    CPUS_EACH (free_cpus, cpu) {
        struct candidate *candidate = &out[count++];
        candidate->cpu = cpu;
        for (size_t i = 0; i < LEVELS; i++) {
            uint16_t unit = layout->unit_of[order[i]][cpu];
            candidate->key[2 * i] = free_counts->cpus[order[i]][unit];
            candidate->key[2 * i + 1] = unit;
        }
    }
    qsort(out, count, sizeof *out, compare_candidates);
    return count;
}

/* The CPUs of `among` that are in one of `units`, which is a set of unit indexes. */
static struct cpus members_of(const struct layout *layout, enum level level,
                              const struct cpus *units, const struct cpus *among)
{
    struct cpus members = { 0 };
    CPUS_EACH (among, cpu)
        if (cpus_has(units, layout->unit_of[level][cpu]))
            cpus_add(&members, cpu);
    return members;
}

void pick_cpus(const struct layout *layout, uint32_t count, struct cpus *free_cpus,
               struct cpus *taken)
{
    AUTO_FREE struct candidate *candidates = xcalloc(cpus_count(free_cpus), sizeof *candidates);
    const struct cpus all = in_any_zone(layout);
    struct unit_counts sizes, free_counts;

    count_units(layout, &all, &sizes);
    bool zones_larger = largest_unit(&sizes, LEVEL_ZONE) >= largest_unit(&sizes, LEVEL_PACKAGE);
    const enum level order[LEVELS] = { zones_larger ? LEVEL_ZONE : LEVEL_PACKAGE,
                                       zones_larger ? LEVEL_PACKAGE : LEVEL_ZONE, LEVEL_CORE };

    for (const enum level *level = order; level < order + LEVELS; level++) {
        size_t length = sort_free_cpus(layout, order, free_cpus, &free_counts, candidates);
        struct cpus units = { 0 };
        for (const struct candidate *next = candidates; next < candidates + length; next++) {
            uint16_t unit = layout->unit_of[*level][next->cpu];
            uint32_t size = sizes.cpus[*level][unit];
            if (size > count || free_counts.cpus[*level][unit] != size || cpus_has(&units, unit))
                continue;
            cpus_add(&units, unit);
            count -= size;
        }

        struct cpus members = members_of(layout, *level, &units, free_cpus);
        cpus_merge(taken, &members);
        cpus_subtract(free_cpus, &members);
    }

    size_t length = sort_free_cpus(layout, order, free_cpus, &free_counts, candidates);
    for (size_t i = 0; i < count && i < length; i++)
        cpus_add(taken, candidates[i].cpu);
    cpus_subtract(free_cpus, taken);
}
