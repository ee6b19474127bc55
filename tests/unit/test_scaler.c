/* The control law in a closed loop, and the telemetry client against what a pod might send. */
#include <sys/socket.h>

#include "unit.h"
#include "wattle/machine/machine.h"
#include "workers/scaler/polling.h"

static const struct cpufreq_policy_row smooth, tabled = {
    .steps = 5,
    .step_khz = { 3600000, 2800000, 2300000, 1800000, 1200000 },
};

static struct scaled_row cpu = {
    .scaling = { .target_percent = 80,
                 .band_percent = 5,
                 .gain_percent = 50,
                 .least_step_mhz = 25 },
    .min_khz = 1200000,
    .max_khz = 3600000,
};

TEST(a_step_is_proportional_and_stays_in_the_profile)
{
    ck_assert_uint_eq(next_frequency_khz(&cpu, &smooth, 2000000, 40), 1500000);
    ck_assert_uint_eq(next_frequency_khz(&cpu, &smooth, 2000000, 100), 2200000); /* a whole step */
    ck_assert_uint_eq(next_frequency_khz(&cpu, &smooth, 2000000, 75), 2000000);
    ck_assert_uint_eq(next_frequency_khz(&cpu, &smooth, 2000000, 85), 2000000);
    ck_assert_uint_eq(next_frequency_khz(&cpu, &smooth, 1210000, 0), 1200000);
    ck_assert_uint_eq(next_frequency_khz(&cpu, &smooth, 3500000, 100), 3600000);
    cpu.scaling.least_step_mhz = 200;
    ck_assert_uint_eq(next_frequency_khz(&cpu, &smooth, 2000000, 90), 2000000);
    cpu.scaling.target_percent = 100;
    ck_assert_uint_eq(next_frequency_khz(&cpu, &smooth, 2000000, 100), 2200000);
}
END_TEST

/* Runs until it rests. Returns how often it turned round. */
static unsigned settle(const struct cpufreq_policy_row *policy, uint32_t *khz, double demand_khz)
{
    unsigned turns = 0;

    for (int steps = 0, heading = 0; steps < 500; steps++) {
        uint32_t next_khz =
            next_frequency_khz(&cpu, policy, *khz, MIN(100, 100 * demand_khz / *khz));
        if (next_khz == *khz)
            return turns;
        turns += heading == -COMPARE(next_khz, *khz);
        heading = COMPARE(next_khz, *khz);
        *khz = next_khz;
    }
    ck_abort_msg("it never rests under a demand of %.0f kHz", demand_khz);
}

TEST_CASES(stepped_loads_settle_without_oscillating, 2 * 4)
{
    static const uint32_t gains[] = { 10, 50, 100, 200 };
    const struct cpufreq_policy_row *policy = _i % 2 ? &tabled : &smooth;
    uint32_t khz = cpu.max_khz;
    uint64_t seed = (uint64_t)_i;

    cpu.scaling.gain_percent = gains[_i / 2];
    cpu.scaling.least_step_mhz = cpu.scaling.gain_percent == 10 ? 1 : 25;
    for (unsigned round = 0; round < 1000; round++) {
        double demand_khz = seeded_random(&seed, 4000000);
        unsigned turns = settle(policy, &khz, demand_khz);
        double usage = 100 * demand_khz / khz;

        /* Only a gain above 100 can overshoot, and only once. There may be no step that fits. */
        uint32_t below_khz = policy->steps ? policy_step_down(policy, khz - 1) : khz - PSTATE_KHZ;
        ck_assert_uint_eq(khz % PSTATE_KHZ, 0);
        bool too_fast = usage < 75 && khz > cpu.min_khz && 100 * demand_khz / below_khz <= 85;
        bool too_slow = usage > 85 && khz < cpu.max_khz;
        if (turns > (cpu.scaling.gain_percent > 100) || too_fast || too_slow)
            ck_abort_msg("demand %.0f: %u turns, and rests at %u", demand_khz, turns, khz);
    }
}
END_TEST

static struct telemetry telemetry;
static struct error err;
static int pod_fd;

static int say(const char *text)
{
    ck_assert_int_gt(send(pod_fd, text, strlen(text), 0), 0);
    return telemetry_receive(&telemetry, &err);
}

static void connect_pod(void)
{
    int fds[2];

    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, fds), 0);
    pod_fd = fds[0];
    telemetry_open(&telemetry, fds[1]);
    ck_assert_int_eq(say("{\"version\": \"DPDK 22.11\\n\"}"), 0);
}

static int answer(const char *expected, const char *value)
{
    char command[64] = "";

    ck_assert_int_eq(telemetry_ask(&telemetry, &err), 0);
    ck_assert_int_gt(recv(pod_fd, command, sizeof command - 1, 0), 0);
    ck_assert_str_eq(command, expected);
    AUTO_FREE char *text =
        text_format("{\"%.*s\": %s}", (int)strcspn(command, ","), command, value);
    return say(text);
}

#define LISTS(ids, total, busy) \
    "{\"lcore_ids\": [" ids "], \"total_cycles\": [" total "], \"busy_cycles\": [" busy "]}"
#define USAGE(ids, total, busy) answer("/eal/lcore/usage", LISTS(ids, total, busy))

static int usage_of(uint32_t id)
{
    const struct cpus pod_cpus = { { 0x30 } };
    return (int)telemetry_usage(&telemetry, &pod_cpus, id);
}

TEST(lcores_are_found_by_their_cpusets_and_counters_may_stop_or_reset)
{
    connect_pod();
    ck_assert_int_eq(USAGE("4, 5", "100, 100", "0, 0"), 0);
    answer("/eal/lcore/info,4", "{\"cpuset\": [5, -1, 1e99]}");
    answer("/eal/lcore/info,5", "{\"cpuset\": [4]}");
    ck_assert_int_eq(USAGE("4, 5", "200, 200", "25, 150"), 1);
    ck_assert(usage_of(4) == 100 && usage_of(5) == 25);
    USAGE("4, 5", "200, 10", "25, 5");
    ck_assert(usage_of(4) < 0 && usage_of(5) < 0);
    USAGE("5", "20", "10");
    ck_assert(usage_of(4) == 50 && usage_of(5) < 0);
}
END_TEST

TEST(an_lcore_that_does_not_say_where_it_runs_may_be_on_any_of_the_pod_s_cpus)
{
    connect_pod();
    USAGE("4", "0", "0");
    answer("/eal/lcore/info,4", "null");
    USAGE("4", "100", "50");
    ck_assert(usage_of(4) == 50 && usage_of(5) < 0);

    USAGE("4, 0", "100, 0", "50, 0");
    answer("/eal/lcore/info,0", "null");
    USAGE("4, 0", "200, 100", "50, 75");
    ck_assert(usage_of(4) == 75 && usage_of(5) == 75);
}
END_TEST

static const struct {
    const char *answer, *complaint;
} bad_answers[] = {
    { "null", "DPDK 22.11? has no /eal/lcore/usage" },
    { "7", "three lists" },
    { LISTS("1, 2", "1", "1, 2"), "three lists" },
    { LISTS("1", "1", "1, 2"), "three lists" },
    { LISTS("-1", "1", "1"), "ids and counts" },
    { LISTS("4096", "1", "1"), "ids and counts" },
    { LISTS("0.5", "1", "1"), "ids and counts" },
    { LISTS("1", "-1", "1"), "ids and counts" },
    { LISTS("1", "1", "\"1\""), "ids and counts" },
    { LISTS("1", "1e999", "1"), "other than a JSON object" },
};

TEST_CASES(a_bad_answer_is_refused_with_its_cause, COUNT_OF(bad_answers))
{
    connect_pod();
    ck_assert_int_lt(answer("/eal/lcore/usage", bad_answers[_i].answer), 0);
    assert_contains(err.text, bad_answers[_i].complaint);
}
END_TEST
