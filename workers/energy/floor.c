/*
 * The idle floor: what a package draws with nothing to do. A busy node may never show it, so the
 * power is averaged for each level of load, and the line through the lightest and the heaviest
 * is followed down to no load at all.
 */
#include "energy.h"

#define LIGHTEST_LOAD 0.125 /* each level ends at twice the load of the one before */
#define NEW_SAMPLE_WEIGHT 0.125

static size_t level_of(double load)
{
    size_t level = 0;

    while (level < LOAD_LEVELS - 1 && load >= LIGHTEST_LOAD * (1U << level))
        level++;
    return level;
}

void floor_learn(struct package_energy_row *package, uint32_t cpus, double load, double watts)
{
    struct load_level *levels = package->levels, *now = &levels[level_of(load)];
    const struct load_level *light = now, *heavy = now;
    double weight = now->watts > 0 ? NEW_SAMPLE_WEIGHT : 1;

    now->load += weight * (load - now->load);
    now->watts += weight * (watts - now->watts);
    for (struct load_level *level = levels; level < levels + LOAD_LEVELS; level++) {
        /* A lighter level with more watts predates a change of the idle states or the uncore. */
        if (level < now && level->watts > now->watts)
            *level = (struct load_level){ 0 };
        if (level->watts > 0 && level < light)
            light = level;
        if (level->watts > 0 && level > heavy)
            heavy = level;
    }

    /* Until two loads differ enough, each CPU is taken to account for an equal part. */
    double watts_per_load = light->watts / MAX(cpus, 1);
    if (heavy > light && heavy->load >= 2 * light->load && heavy->watts > light->watts)
        watts_per_load = (heavy->watts - light->watts) / (heavy->load - light->load);

    package->floor_watts = MAX(light->watts - light->load * watts_per_load, 0);
}
