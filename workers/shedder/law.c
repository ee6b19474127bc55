/* Slows quickly near the limit, rests in a band below it, and recovers gradually beneath that. */
#include "law.h"

#include "wattle/machine/machine.h"
#include "wattle/worker/power_window.h"

/* Shares of the limit. At the first, RAPL is acting, and the true excess cannot be seen. */
#define AT_THE_LIMIT 0.99
#define ROOM 0.90
#define MUCH_ROOM 0.80
#define LIGHTER 0.03 /* than the load at which a recovery failed, to try it again early */

/* The long steps, as factors of the ceiling. */
#define LONG_STEP_DOWN 0.87
#define LONG_STEP_UP 1.06

enum {
    SETBACK_PERIODS = 3, /* slowing again this soon after a recovery shows that it was too much */
    FIRST_BAR_PERIODS = 30,
    LAST_BAR_PERIODS = 600,
};

/* The pools may have changed, so the level's rank may be gone. */
static size_t find_tier(struct shed_level *level, const struct tier *tiers, size_t count)
{
    size_t index = 0;

    while (level->khz && index + 1 < count && tiers[index + 1].rank <= level->rank)
        index++;
    if (level->khz == 0 || tiers[index].rank > level->rank)
        level->khz = tiers[index].max_khz;
    else if (tiers[index].rank < level->rank)
        level->khz = tiers[index].min_khz;
    level->khz = CLAMP(level->khz, tiers[index].min_khz, tiers[index].max_khz);
    return index;
}

static const struct tier *slow_down(struct shed_level *level, const struct tier *tier,
                                    const struct tier *last, double load)
{
    if (level->raised_at_load > 0 && level->since_raise <= SETBACK_PERIODS &&
        level->barred_periods == 0)
        level->barred_periods =
            (unsigned)backoff_ms(level->setbacks++, FIRST_BAR_PERIODS, LAST_BAR_PERIODS);
    if (level->khz == tier->min_khz && tier < last)
        level->khz = (++tier)->max_khz;
    level->khz = policy_step_at_most(
        tier->policy, load >= AT_THE_LIMIT ? LONG_STEP_DOWN * level->khz : level->khz - 1,
        tier->min_khz, tier->max_khz);
    return tier;
}

static const struct tier *recover(struct shed_level *level, const struct tier *tier,
                                  const struct tier *first, double load)
{
    if (level->khz == tier->max_khz && tier > first)
        level->khz = (--tier)->min_khz;
    if (level->khz == tier->max_khz)
        return tier;

    level->khz = policy_step_at_least(tier->policy,
                                      load < MUCH_ROOM ? LONG_STEP_UP * level->khz : level->khz + 1,
                                      tier->min_khz, tier->max_khz);
    level->raised_at_load = load;
    level->since_raise = 0;
    return tier;
}

void shed_step(struct shed_level *level, const struct tier *tiers, size_t count, double load,
               unsigned delay_periods)
{
    const struct tier *tier = &tiers[find_tier(level, tiers, count)];

    level->since_raise++;
    level->calm_periods = load < ROOM ? level->calm_periods + 1 : 0;
    level->barred_periods -= level->barred_periods > 0;
    if (load < level->raised_at_load - LIGHTER && level->calm_periods > SETBACK_PERIODS)
        level->barred_periods = level->setbacks = 0;

    if (load >= PRESSED)
        tier = slow_down(level, tier, &tiers[count - 1], load);
    else if (level->calm_periods > delay_periods && level->barred_periods == 0)
        tier = recover(level, tier, tiers, load);

    level->rank = tier->rank;
    if (tier == tiers && level->khz == tier->max_khz)
        level->khz = 0;
}
