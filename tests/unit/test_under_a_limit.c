/* On a node: the split of a grant between packages, and the slowing of pools. */
#include "unit.h"
#include "workers/share/split.h"
#include "workers/shedder/law.h"

TEST(packages_never_have_more_than_the_grant_however_late_their_limits_follow)
{
    struct part parts[2] = { { 100, 100 }, { 100, 100 } };
    struct claimant claimants[2] = { { 20, 100, 180, 0 }, { 20, 100, 180, 0 } };
    uint64_t seed = 1, most_watts = 0;

    for (int step = 0; step < 10000; step++) {
        size_t i = seeded_random(&seed, 2);
        if (seeded_random(&seed, 8) == 0)
            claimants[i].wanted = 20 + seeded_random(&seed, 160);
        parts[i].read_watts = parts[i].share_watts;
        split_step(200, claimants, parts, 2);
        most_watts = MAX(most_watts, split_bound_watts(parts, 2));
    }
    ck_assert_uint_eq(most_watts, 200);

    claimants[0].wanted = 30;
    claimants[1].wanted = 170;
    for (int step = 0; step < 3; step++) {
        split_step(200, claimants, parts, 2);
        parts[0].read_watts = parts[0].share_watts;
    }
    ck_assert(parts[0].share_watts == 30 && parts[1].share_watts == 170);
}
END_TEST

TEST(a_demand_rises_at_once_and_falls_after_two_periods)
{
    struct demand demand = { 0 };

    demand_add(&demand, 99, 100, false);
    ck_assert_uint_eq(demand_watts(&demand), 120);
    for (int sample = 0; sample < DEMAND_SAMPLES; sample++) {
        ck_assert_uint_eq(demand_watts(&demand), 120);
        demand_add(&demand, 40, 100, false);
    }
    ck_assert_uint_eq(demand_watts(&demand), 46);
    ck_assert_uint_eq(demand_to_report(46, 48), 48);
}
END_TEST

static const struct cpufreq_policy_row smooth, coarse = {
    .steps = 3,
    .step_khz = { 3000000, 2000000, 1000000 },
};

/* Two pools, each of which draws 50 W at 3 GHz, beside 40 W that cannot be shed. */
static double watts_at(const struct shed_level *level)
{
    double watts = 40;

    for (int64_t rank = 0; rank < 2; rank++) {
        double khz = level->khz == 0 || rank > level->rank ? 3e6
                     : rank < level->rank                  ? 1e6
                                                           : level->khz;
        watts += 50 * khz * khz / 9e12;
    }
    return watts;
}

/* Returns how often the level changed. */
static unsigned shed_for(struct shed_level *level, const struct cpufreq_policy_row *policy,
                         double limit_watts, unsigned periods)
{
    const struct tier tiers[] = { { 0, policy, 1000000, 3000000 },
                                  { 1, policy, 1000000, 3000000 } };
    unsigned changes = 0;

    for (unsigned period = 0; period < periods; period++) {
        uint32_t before_khz = level->khz;
        shed_step(level, tiers, 2, MIN(watts_at(level) / limit_watts, 1), 2);
        changes += level->khz != before_khz;
    }
    return changes;
}

TEST(pools_yield_by_rank_rest_and_recover)
{
    struct shed_level level = { 0 };

    shed_for(&level, &smooth, 120, 10);
    ck_assert(level.rank == 0 && level.khz && watts_at(&level) < 0.96 * 120);
    shed_for(&level, &smooth, 80, 30);
    ck_assert(level.rank == 1 && watts_at(&level) < 0.96 * 80 && watts_at(&level) > 0.89 * 80);
    ck_assert_uint_eq(shed_for(&level, &smooth, 80, 1000), 0);
    shed_for(&level, &smooth, 200, 60);
    ck_assert_uint_eq(level.khz, 0);
}
END_TEST

TEST(a_step_that_is_wider_than_the_band_is_seldom_tried_again)
{
    struct shed_level level = { 0 };

    shed_for(&level, &coarse, 135, 1000);
    ck_assert_uint_le(shed_for(&level, &coarse, 135, 1000), 4);
}
END_TEST
