/*
 * The idle floor: what a package draws with nothing to do. A busy node may never show it, so the
 * power is averaged for each level of load. A line is fitted through the levels, and followed from
 * the lightest down to no load at all.
 */
#include <math.h>

#include "energy.h"
#include "wattle/machine/control.h"

#define NEW_SAMPLE_WEIGHT 0.125
#define NOISE 1.05        /* a level may have this much more power than a heavier one */
#define NEARLY_IDLE 0.005 /* of the package */
#define ENOUGH_SPREAD 1.2 /* from the lightest load to the heaviest */
#define USUAL_FLOOR 0.2   /* of the rated power */
#define HIGHEST_GUESS 0.9 /* of the power that was seen, so that work is never free */

enum { OLDEST_SAMPLES = 120000 }; /* a week at the default period */

/* The levels are narrowest where the load is light. */
static struct load_level *level_of(struct idle_floor *floor, double load)
{
    double level = LOAD_LEVELS * sqrt(load / MAX(floor->cpu_count, 1U));

    return &floor->levels[(size_t)CLAMP(level, 0, LOAD_LEVELS - 1)];
}

static void add_sample(struct idle_floor *floor, double load, double watts)
{
    struct load_level *now = level_of(floor, load);
    double weight = now->watts > 0 ? NEW_SAMPLE_WEIGHT : 1;

    now->load += weight * (load - now->load);
    now->watts += weight * (watts - now->watts);
    now->age = 0;

    /* A lighter level with more watts predates a change of the idle states or the uncore. */
    for (struct load_level *level = floor->levels; level < floor->levels + LOAD_LEVELS; level++)
        if (level->watts > 0 && level != now &&
            (++level->age > OLDEST_SAMPLES || (level < now && level->watts > NOISE * now->watts)))
            *level = (struct load_level){ 0 };
}

struct line {
    const struct load_level *lightest, *heaviest;
    double watts_per_load; /* by least squares */
};

static struct line fit_line(const struct idle_floor *floor)
{
    double count = 0, load = 0, watts = 0, squares = 0, products = 0;
    struct line line = { 0 };

    for (const struct load_level *level = floor->levels; level < floor->levels + LOAD_LEVELS;
         level++) {
        if (level->watts <= 0)
            continue;
        line.lightest = line.lightest ? line.lightest : level;
        line.heaviest = level;
        count++;
        load += level->load;
        watts += level->watts;
        squares += level->load * level->load;
        products += level->load * level->watts;
    }
    if (count * squares > load * load)
        line.watts_per_load = (count * products - load * watts) / (count * squares - load * load);
    return line;
}

/* Without a rating, each CPU is taken to account for an equal part. */
static double guess_watts(const struct package_row *package, const struct load_level *lightest)
{
    double rated_watts = (double)package->constraints[LONG_TERM].max_uw / UW_PER_WATT;

    return rated_watts > 0
               ? MIN(USUAL_FLOOR * rated_watts, HIGHEST_GUESS * lightest->watts)
               : lightest->watts * MAX(1 - lightest->load / cpus_count(&package->cpus), 0);
}

void floor_learn(struct idle_floor *floor, const struct package_row *package, double load,
                 double watts)
{
    uint32_t cpu_count = cpus_count(&package->cpus);

    if (floor->cpu_count != cpu_count)
        *floor = (struct idle_floor){ .cpu_count = cpu_count };
    add_sample(floor, load, watts);

    struct line line = fit_line(floor);
    const struct load_level *lightest = line.lightest;
    if (!lightest)
        return;

    double floor_watts = lightest->watts - lightest->load * MAX(line.watts_per_load, 0);
    if (lightest->load <= NEARLY_IDLE * cpu_count ||
        (line.heaviest->load >= ENOUGH_SPREAD * lightest->load && line.watts_per_load > 0 &&
         floor_watts > 0)) {
        floor->watts = MAX(floor_watts, 0);
        floor->is_measured = true;
    } else if (!floor->is_measured || floor->watts >= lightest->watts) {
        floor->watts = guess_watts(package, lightest);
        floor->is_measured = false;
    }
}
