/* An experiment's timetable and its statistics, on simulated nodes under a varying load. */
#include <stdio.h>

#include "chance.h"
#include "wattle/model/experiment.h"

enum { EXPERIMENTS = 1000 };

static struct experiment_spec spec = { .block_ms = 300000, .duration_ms = 86400000 };

TEST(each_pair_has_both_arms_in_an_order_that_depends_on_the_run)
{
    struct timetable one = timetable_of(&spec, "one", 5), other = timetable_of(&spec, "other", 5);
    unsigned baseline_first = 0, alike = 0;

    ck_assert(one.rounds == 144 && timetable_end_s(&one) == 5 + 86400);
    for (uint32_t block = 0; block < timetable_blocks(&one); block += 2) {
        ck_assert_int_ne(timetable_arm(&one, block), timetable_arm(&one, block + 1));
        baseline_first += timetable_arm(&one, block) == ARM_BASELINE;
        alike += timetable_arm(&one, block) == timetable_arm(&other, block);
    }
    ck_assert(baseline_first > 50 && baseline_first < 94 && alike > 50 && alike < 94);
}
END_TEST

TEST(a_long_run_of_short_blocks_keeps_its_report_small)
{
    static struct measurements measured;

    spec.block_ms = 1000;
    struct timetable timetable = timetable_of(&spec, "uid", 0);
    ck_assert(timetable.rounds <= MAX_ROUNDS && timetable_end_s(&timetable) > 86000);

    for (size_t i = 0; i < MAX_ROUNDS; i++)
        measured.rounds[i] =
            (struct round){ true, true, { 1234.567, 1e-9 / 3 }, { 1e12 / 3, 1e12 / 7 } };
    for (enum arm arm = 0; arm < ARMS; arm++) {
        measured.latency[arm] = (struct histogram){ 1e17 / 3, .bucket_count = MAX_BUCKETS };
        for (size_t i = 0; i < MAX_BUCKETS; i++)
            measured.latency[arm].buckets[i] = (struct bucket){ (double)(i + 1) / 3e7, 1e17 / 7 };
    }
    memset(measured.work_error, '"', sizeof measured.work_error - 1);
    AUTO_JSON json_t *report = measurements_encode(&measured, &timetable);
    AUTO_FREE char *text = json_compact(report);
    ck_assert_uint_lt(strlen(text), EXPERIMENT_REPORT_BYTES);
}
END_TEST

static const struct setting {
    const char *name;
    uint32_t pairs;
    bool counts_requests;
} settings[] = {
    { "a day", 144, false },
    { "a day, with requests", 144, true },
    { "an hour", 6, false },
    { "two hours, with requests", 12, true },
};

/*
 * The load has a daily wave, a slow wander and rare spikes, and the power is not linear in it. The
 * candidate saves `saving` of the power above idle. Returns the true saving over the whole run.
 */
static double simulate(const struct setting *setting, unsigned number, double saving,
                       struct round *rounds)
{
    AUTO_FREE char *uid = text_format("uid-%u", number);
    struct timetable timetable = timetable_of(&spec, uid, 0);
    uint64_t seed = number + 1;
    double phase = 2 * M_PI * chance_uniform(&seed), wander = 0, truth[ARMS] = { 0 };

    for (uint32_t block = 0; block < ARMS * setting->pairs; block++) {
        wander = 0.9 * wander + 0.03 * chance_normal(&seed);
        double spike = chance_uniform(&seed) < 0.05 ? 0.4 * chance_uniform(&seed) : 0;
        double load =
            CLAMP(0.35 + 0.15 * sin(phase + 2 * M_PI * block / 288) + wander + spike, 0.02, 1);
        double active = 170 * load * (1.2 - 0.2 * load) * (1 + 0.02 * chance_normal(&seed));
        double watts[ARMS] = { 40 + active, 40 + (1 - saving) * active };
        enum arm arm = timetable_arm(&timetable, block);
        struct round *round = &rounds[block / ARMS];

        round->has_watts = true;
        round->has_requests = setting->counts_requests;
        round->watts[arm] = watts[arm];
        round->requests_per_s[arm] = 1000 * load;
        truth[ARM_BASELINE] += watts[ARM_BASELINE];
        truth[ARM_CANDIDATE] += watts[ARM_CANDIDATE];
    }
    return 100 * (1 - truth[ARM_CANDIDATE] / truth[ARM_BASELINE]);
}

TEST_CASES(equal_arms_seldom_differ_and_the_interval_covers_a_true_saving, COUNT_OF(settings))
{
    const struct setting *setting = &settings[_i];
    unsigned false_effects = 0, covered = 0;
    struct round rounds[MAX_ROUNDS];
    double width = 0;

    for (unsigned number = 0; number < EXPERIMENTS; number++) {
        simulate(setting, number, 0, rounds);
        struct estimate equal = estimate_saving(rounds, setting->pairs);
        false_effects += !text_equal(estimate_verdict(&equal), "Inconclusive");

        double truth = simulate(setting, number, 0.2, rounds);
        struct estimate estimate = estimate_saving(rounds, setting->pairs);
        covered += estimate.low_percent <= truth && truth <= estimate.high_percent;
        width += (estimate.high_percent - estimate.low_percent) / EXPERIMENTS;
    }
    printf("%s: %u of %d found a false effect, %u covered the truth, within %.1f points\n",
           setting->name, false_effects, EXPERIMENTS, covered, width / 2);
    fflush(stdout);
    ck_assert_uint_le(false_effects, 70);
    ck_assert_uint_ge(covered, 930);
}
END_TEST

TEST(serving_fewer_requests_is_no_saving)
{
    struct round rounds[MAX_ROUNDS] = { 0 };

    simulate(&settings[1], 1, 0.5, rounds);
    struct estimate estimate = estimate_saving(rounds, 144);
    ck_assert_str_eq(estimate_verdict(&estimate), "Saves");

    for (size_t i = 0; i < 144; i++)
        rounds[i].requests_per_s[ARM_CANDIDATE] *= 0.85;
    estimate = estimate_saving(rounds, 144);
    ck_assert(estimate.serves_less);
    ck_assert_str_eq(estimate_verdict(&estimate), "Inconclusive");
}
END_TEST

static json_t *report_of(const struct timetable *timetable, const char *rounds)
{
    return json_pack("{ss,ss}", "run", timetable->run, "rounds", rounds);
}

TEST(a_pair_that_one_node_missed_does_not_count_and_a_latecomer_is_left_out)
{
    spec.duration_ms = 12 * spec.block_ms;
    struct timetable timetable = timetable_of(&spec, "uid", 0);
    AUTO_JSON json_t *reports = json_pack(
        "{so,so,so,sn}", "a", report_of(&timetable, "100 80;100 80;100 9;100 80;100 80;100 80;"),
        "b", report_of(&timetable, "100 80;100 80;;100 80;nan -1;100 80;"), "late",
        report_of(&timetable, ";;;;;900 1;"), "silent");
    AUTO_JSON json_t *result = experiment_result(&spec, &timetable, reports);
    AUTO_FREE char *text = json_compact(result);

    assert_contains(text, "\"verdict\":\"Saves\",\"pairs\":4,\"nodeCount\":2");
    assert_contains(text, "\"savingPercent\":20.0");
    assert_contains(text, "\"savingWatts\":40.0");
    assert_contains(text, "Node late, among others,");
}
END_TEST
