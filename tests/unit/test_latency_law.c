/* The law for a latency target, in a closed loop with services of several kinds. */
#include "chance.h"
#include "workers/scaler/latency_law.h"

#define ALLOWED 0.01

static const struct cpufreq_policy_row smooth, tabled = {
    .steps = 4,
    .step_khz = { 4000000, 3000000, 2000000, 1000000 },
};

static struct latency_goal_row goal = {
    .target = { .quantile = 1 - ALLOWED, .target_us = 5000 },
    .min_khz = 1000000,
    .max_khz = 4000000,
};

/* A load is a share of what the service can do at full speed. */
struct service {
    const char *name;
    double requests;       /* in a period, at a load of 1 */
    double target;         /* in service times at full speed */
    double stalled;        /* the share of a request that a faster clock does not shorten */
    double rate_noise;     /* of the count, as when a scrape is early or late */
    double cliff_khz;      /* if set, all requests are late below this, and none above */
    double busy;           /* if set, what the CPUs show whatever the load; negative for nothing */
    double least_of_ideal; /* the share of the ideal saving that the law must make */
};

static const struct service services[] = {
    { "a queue", 16000, 20, .least_of_ideal = 0.93 },
    { "with noisy counts", 4000, 20, .rate_noise = 0.05, .least_of_ideal = 0.9 },
    { "bound by memory", 16000, 20, .stalled = 0.5, .least_of_ideal = 0.9 },
    { "with few requests", 300, 20, .least_of_ideal = 0.75 },
    { "with a loose target", 16000, 400, .least_of_ideal = 0.9 },
    { "with a tight target", 16000, 10, .least_of_ideal = 0.75 },
    { "that polls", 16000, 20, .busy = 1, .least_of_ideal = 0.85 },
    { "under a governor", 16000, 20, .busy = 0.8, .least_of_ideal = 0.85 },
    { "without busy time", 16000, 20, .busy = -1, .least_of_ideal = 0.85 },
    { "with a fixed cost", 16000, 400, .cliff_khz = 2650000, .least_of_ideal = 0.8 },
};

static double capacity(const struct service *service, double khz)
{
    return 1 / (service->stalled + (1 - service->stalled) * goal.max_khz / khz);
}

static double late_share(const struct service *service, double khz, double load)
{
    return khz < service->cliff_khz
               ? 1
               : exp(-MAX(capacity(service, khz) - load, 1e-3) * service->target);
}

static double joules(const struct service *service, double khz, double load)
{
    double speed = khz / goal.max_khz;
    return MIN(load / capacity(service, khz), 1) * speed * (0.4 + 0.6 * speed * speed);
}

struct run {
    const struct service *service;
    const struct cpufreq_policy_row *policy;
    struct latency_law law;
    uint64_t seed;
    uint32_t khz;
    struct score {
        double requests, late, saved, ideal;
        unsigned steps;
    } score;
};

static struct run start(const struct service *service)
{
    return (struct run){ service, &smooth, .seed = 19, .khz = goal.max_khz };
}

static void run_period(struct run *run, double load)
{
    const struct service *service = run->service;
    double share = late_share(service, run->khz, load), best_khz = goal.min_khz;
    double served = MIN(load, capacity(service, run->khz)) * service->requests *
                    (1 + service->rate_noise * chance_normal(&run->seed));
    struct latency_sample sample = {
        .seconds = 1,
        .requests = chance_poisson(&run->seed, served),
        .quantile_share = MAX(log(ALLOWED) / log(MIN(share, 0.9)), service->cliff_khz / run->khz),
        .busy = service->busy != 0 ? service->busy : MIN(load / capacity(service, run->khz), 1),
        .ceiling_khz = run->khz,
    };

    sample.late = MIN(chance_poisson(&run->seed, share * sample.requests), sample.requests);
    while (best_khz < goal.max_khz && late_share(service, best_khz, load) > ALLOWED)
        best_khz += 100000;
    run->score.requests += load;
    run->score.late += share * load;
    run->score.saved += joules(service, goal.max_khz, load) - joules(service, run->khz, load);
    run->score.ideal += joules(service, goal.max_khz, load) - joules(service, best_khz, load);

    uint32_t khz = latency_next_khz(&run->law, &goal, run->policy, &sample);
    ck_assert(khz >= goal.min_khz && khz <= goal.max_khz && khz % 100000 == 0);
    run->score.steps += khz != run->khz;
    run->khz = khz;
}

static void hold_load(struct run *run, double load, unsigned periods)
{
    run->score = (struct score){ 0 };
    while (periods--)
        run_period(run, load);
}

static void assert_score(const struct run *run, unsigned most_steps)
{
    const struct score *score = &run->score;
    double late = score->late / score->requests, of_ideal = score->saved / score->ideal;

    ck_assert_msg(late <= ALLOWED && of_ideal >= run->service->least_of_ideal &&
                      score->steps <= most_steps,
                  "%s: %.2f%% late, %.0f%% of the ideal saving, %u steps", run->service->name,
                  100 * late, 100 * of_ideal, score->steps);
}

TEST_CASES(a_steady_load_comes_to_rest, COUNT_OF(services))
{
    for (int percent = 15; percent <= 45; percent += 3) {
        struct run run = start(&services[_i]);
        hold_load(&run, percent / 100.0 * MIN(run.service->target / 20, 1), 300);
        hold_load(&run, percent / 100.0 * MIN(run.service->target / 20, 1), 1000);
        assert_score(&run, _i == 0 ? 10 : 45); /* the others are noisy, or must be probed */
    }
}
END_TEST

TEST_CASES(a_slow_wave_is_followed, COUNT_OF(services))
{
    struct run run = start(&services[_i]);
    double mean = 0.3 * MIN(run.service->target / 20, 1);

    hold_load(&run, mean, 100);
    run.score = (struct score){ 0 };
    for (int period = 0; period < 2000; period++)
        run_period(&run, mean * (1 + 0.5 * sin(period / 40.0)));
    assert_score(&run, 500);
}
END_TEST

TEST(a_rise_is_met_in_one_period_before_any_request_is_late)
{
    struct run run = start(&services[0]);

    /* The profile's min leaves so much headroom that the first rise costs nothing. */
    goal.min_khz = 2000000;
    hold_load(&run, 0.1, 100);
    ck_assert_uint_eq(run.khz, goal.min_khz);
    for (int percent = 12; percent < 70; percent += 2) {
        ck_assert_double_lt(late_share(run.service, run.khz, percent / 100.0), 2 * ALLOWED);
        run_period(&run, percent / 100.0);
    }
}
END_TEST

TEST(an_overload_brings_the_max_at_once_and_the_ceiling_comes_back_down)
{
    struct run run = start(&services[0]);

    hold_load(&run, 0.2, 100);
    uint32_t before_khz = run.khz;
    hold_load(&run, 0.7, 1);
    ck_assert_uint_eq(run.khz, goal.max_khz);
    hold_load(&run, 0.2, 200);
    ck_assert_uint_le(run.khz, before_khz + 100000);
}
END_TEST

TEST(bursts_are_paid_for_by_the_calm_periods)
{
    struct run run = start(&services[0]);

    hold_load(&run, 0.3, 100);
    run.score = (struct score){ 0 };
    for (int period = 0; period < 3000; period++)
        run_period(&run, CLAMP(0.3 + 0.08 * chance_normal(&run.seed), 0.02, 0.7));
    ck_assert_double_le(run.score.late / run.score.requests, ALLOWED);
    ck_assert_double_gt(run.score.saved / run.score.ideal, 0.6);
}
END_TEST

TEST(a_coarse_table_is_not_hunted_through)
{
    struct run run = start(&services[0]);

    run.policy = &tabled;
    hold_load(&run, 0.3, 100);
    hold_load(&run, 0.3, 1000);
    ck_assert(run.khz == 3000000 && run.score.steps == 0);
}
END_TEST

TEST(observing_gives_about_the_ceiling_that_steering_finds)
{
    struct run steering = start(&services[0]), observing = start(&services[0]);

    hold_load(&steering, 0.3, 100);
    goal.target.observe_only = true;
    for (int period = 0; period < 20; period++) {
        observing.khz = goal.max_khz;
        run_period(&observing, 0.3);
    }
    ck_assert_double_eq_tol(observing.khz, steering.khz, 100001);
}
END_TEST
