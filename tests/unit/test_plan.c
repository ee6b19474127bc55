/* From manifests and pods, through the reconcilers, to the plan. */
#include "common/table/row_types.h"
#include "kernel.h"
#include "workers/hardware/backend.h"

#define LOW PROFILE("low", "max: 1500")
#define MID PROFILE("mid", "max: 2500")
#define TOP PROFILE("top", "min: 3000")
#define BY_HAND(name, profile, cpus) \
    OBJECT("PowerWorkload", name,    \
           "powerProfile: " profile ", workloadNodes: {name: here, cpuIds: " cpus "}")
#define SCHEDULE(entries) OBJECT("TimeOfDay", "here", "timeZone: UTC, schedule: [" entries "]")

/* A Thursday. */
enum { NOON_S = 7 * 86400 * 2000 + 12 * 3600 };

static struct rows rows;
static struct plan plan;

static void discover(void)
{
    struct options options = kernel_boot();
    struct host host;
    struct error err;

    ck_assert_int_eq(host_open(&host, &options, &err), 0);
    ck_assert_int_eq(machine_discover(&host, &rows, &err), 0);
    host_close(&host);
    ROW_ADD(&rows, kubelet);
}

static void add_pod_on(uint32_t cpu, const char *name, const char *tier, const char *profile)
{
    AUTO_FREE char *yaml = text_format(
        "{metadata: {name: %s, uid: %s, labels: {tier: %s}}, spec: {containers: [{name: "
        "main, resources: {requests: {cpu: '1', power.intel.com/%s: '1'}}}]}}",
        name, name, tier, profile);
    struct grant_row *grant = ROW_ADD(&rows, grant);

    rows_add_document(&rows, KIND_POD, parse(yaml));
    TEXT_COPY(grant->pod_uid, name);
    TEXT_COPY(grant->container, "main");
    cpus_add(&grant->cpus, cpu);
}

static void add_pod(const char *profile)
{
    add_pod_on(3, "app", "batch", profile);
}

static struct short_text limit_mhz(const struct cpu_row *cpu, enum control_kind kind)
{
    const struct planned_value *limit =
        plan_find(&plan, (struct control_id){ kind, cpu->policy, 0 });
    uint32_t khz;

    return limit && machine_limit_khz(&rows, limit->id, limit->value, &khz)
               ? text_mhz(khz)
               : (struct short_text){ "" };
}

/* Each CPU's limits in MHz, and the idle states that are disabled. */
static const char *outcome(void)
{
    static struct buffer text;

    buffer_clear(&text);
    ROW_EACH (&rows, cpu, cpu) {
        buffer_printf(&text, "%s%s-%s", cpu->id ? " " : "", limit_mhz(cpu, CONTROL_MIN).text,
                      limit_mhz(cpu, CONTROL_MAX).text);
        for (uint32_t state = 0; state < cpu->idle_states; state++) {
            const struct planned_value *idle =
                plan_find(&plan, (struct control_id){ CONTROL_IDLE_DISABLE, cpu->id, state });
            if (idle && text_equal(idle->value, "1"))
                buffer_printf(&text, "/%s", cpu->idle_names[state]);
        }
    }
    return text.data;
}

static const char *problems(void)
{
    static struct buffer text;

    buffer_clear(&text);
    rows_append(&rows, &plan.rows, ROWS(problem));
    ROW_EACH (&rows, problem, problem)
        buffer_printf(&text, "%s: %s\n", problem->origin.name, problem->message);
    return buffer_text(&text);
}

static const struct {
    const char *manifests, *pod_profile, *outcome, *problem;
} cases[] = {
    /* Precedence */
    { LOW MID TOP SHARED("low", ", reservedCPUs: [0, {cores: [1, 2], powerProfile: top}]")
          BY_HAND("db", "mid", "[2, 3]"),
      "top", "- 3000-4000 1000-2500 3000-4000", "" },
    { LOW SHARED("low", ""), "missing", "1000-1500 1000-1500 1000-1500 -",
      "app: container main: profile missing does not exist" },
    { PROFILE("low", "max: 1500, shared: true") SHARED("low", ""), "low",
      "1000-1500 1000-1500 1000-1500 -", "app: container main: profile low is shared" },
    { LOW MID SHARED("low", "") BY_HAND("db", "mid", "[3]"), "missing",
      "1000-1500 1000-1500 1000-1500 1000-2500",
      "app: container main: its CPU 3 runs at profile mid, because PowerWorkload db has named it" },
    { LOW TOP SHARED("low", ", reservedCPUs: [2, 3]"), "top", "1000-1500 1000-1500 - 3000-4000",
      "pool: spec.reservedCPUs: CPU 3 is reserved here, but a container has been given it" },
    { LOW SHARED("low", ", reservedCPUs: [{cores: [0], powerProfile: gone}]"), NULL,
      "- 1000-1500 1000-1500 1000-1500", "pool: profile gone" },
    { LOW MID BY_HAND("a", "low", "[0, 1]") BY_HAND("b", "mid", "[1, 2, 9]"), NULL,
      "1000-1500 1000-1500 1000-2500 -", "CPU 1 is taken by PowerWorkload a" },
    { MID BY_HAND("b", "mid", "[2, 9, 70000]"), NULL, "- - 1000-2500 -",
      "CPU 9 does not exist; this node has 0-3" },
    { LOW MID SHARED("low", "")
          OBJECT("PowerWorkload", "second", "allCores: true, powerProfile: mid"),
      NULL, "1000-1500 1000-1500 1000-1500 1000-1500", "second: not in force" },
    { PROFILE("a", "name: x, max: 1500") PROFILE("here", "name: x, max: 2500"), "x",
      "- - - 1000-2500", "a: not in force" },

    /* Presets, units and ranges */
    { OBJECT("PowerConfig", "c", "powerProfiles: [balance-performance]"), "balance-performance",
      "- - - 3050-3250", "" },
    { PROFILE("p", "min: 25%, max: 2.4GHz"), "p", "- - - 1750-2400", "" },
    { PROFILE("p", "min: 3000, max: 9000"), "p", "- - - -",
      "max 9000 MHz is outside this node's 1000-4000" },
    { PROFILE("p", "min: 80, max: 100"), "p", "- - - -", "for a percentage, write \"100%\"" },
    { PROFILE("p", "min: 90%, max: 2000"), "p", "- - - -", "min comes to 3700 MHz" },
    { PROFILE("p", "cpuScalingPolicy: {targetUsage: 0}"), "p", "- - - -",
      "cpuScalingPolicy.targetUsage: 0 is outside 1-100" },
    { PROFILE("p", "cpuScalingPolicy: {samplePeriod: 5ms}"), "p", "- - - -", "from 10ms up" },
    { PROFILE("p", "cpuScalingPolicy: {samplePeriod: 1s, cooldownPeriod: 0.5s}"), "p", "- - - -",
      "500 ms is shorter than samplePeriod" },
    { PROFILE("p", "cpuScalingPolicy: {samplePeriod: 1s}"), "p", "- - - 4000-4000", "" },
    { PROFILE("p", "governor: ondemand"), "p", "- - - -", "it offers performance powersave" },

    /* Idle states */
    { LOW PROFILE("p", "cstates: {maxLatencyUs: 1}") SHARED("low", ", reservedCPUs: [0]")
          OBJECT("CStates", "here",
                 "sharedPoolCStates: {C6: no}, exclusivePoolCStates: {p: {C1: yes}}, "
                 "individualCoreCStates: {2: {C6: yes, C1: no}}"),
      "p", "- 1000-1500/C6 1000-1500/C1 1000-4000/C6", "" },
    { OBJECT("CStates", "here", "individualCoreCStates: {0: {C0: no, C6: no}}"), NULL, "- - - -",
      "unknown idle state C0; this node has POLL, C1, C6" },

    /* Schedules, at noon on a Thursday */
    { LOW MID SCHEDULE("{time: 9:00, powerProfile: mid}, {time: 11:00, cState: "
                       "{individualCoreCStates: {0: {C6: no}}}}, "
                       "{time: 13:00, powerProfile: low}"),
      NULL, "1000-2500/C6 1000-2500 1000-2500 1000-2500",
      "here: spec: only one entry sets cState, so it is in force all day" },
    { LOW MID SCHEDULE("{time: 9:00, days: [Fri], powerProfile: mid}, {time: 13:00, days: [Wed], "
                       "powerProfile: low}"),
      NULL, "1000-1500 1000-1500 1000-1500 1000-1500", "" },
    { LOW TOP SCHEDULE("{time: 9:00, pods: [{labels: {matchLabels: {tier: batch}}, target: low}]}"),
      "top", "- - - 1000-1500", "only one entry sets pods" },
    { TOP SCHEDULE("{time: 9:00, pods: [{labels: {}, target: gone}]}"), "top", "- - - 3000-4000",
      "here: profile gone" },
    { LOW MID SCHEDULE("{time: 9:00, powerProfile: mid}")
          OBJECT("TimeOfDayCronJob", "job",
                 "hour: 20, minute: 30, timeZone: Asia/Tokyo, profile: low, reservedCPUs: [0]"),
      NULL, "- 1000-1500 1000-1500 1000-1500", "" },
};

TEST_CASES(manifests_give_this_plan, COUNT_OF(cases))
{
    discover();
    if (cases[_i].pod_profile)
        add_pod(cases[_i].pod_profile);
    plan_manifests(cases[_i].manifests, &rows, NOON_S, &plan);

    const char *found = problems();
    ck_assert_str_eq(outcome(), cases[_i].outcome);
    assert_contains(found, cases[_i].problem);
    ck_assert_msg(*cases[_i].problem || !*found, "unexpected: %s", found);
}
END_TEST

TEST(a_schedule_retargets_each_pod_by_itself)
{
    discover();
    add_pod_on(1, "a", "batch", "top");
    add_pod_on(2, "b", "voice", "top");
    add_pod_on(3, "c", "web", "top");
    plan_manifests(LOW MID TOP SCHEDULE("{time: 9:00, powerProfile: mid, pods: ["
                                        "{labels: {matchLabels: {tier: web}}, target: mid}, "
                                        "{labels: {matchLabels: {tier: batch}}, target: low}]}"),
                   &rows, NOON_S, &plan);
    ck_assert_str_eq(outcome(), "1000-2500 1000-1500 3000-4000 1000-2500");
}
END_TEST

TEST(cpus_of_one_policy_get_the_highest_ceiling)
{
    kernel.pairs = true;
    discover();
    add_pod("mid");
    plan_manifests(LOW MID SHARED("low", ", reservedCPUs: [0]"), &rows, 0, &plan);
    ck_assert_str_eq(outcome(), "- - 1000-2500 1000-2500");
    assert_contains(problems(), "pool: CPU 1-2 shares a cpufreq policy");
}
END_TEST

static void add_range(const char *cpus, uint32_t min_mhz, uint32_t max_mhz,
                      enum range_source source)
{
    struct range_row *range = ROW_ADD(&rows, range);

    *range = (struct range_row){
        .min_khz = min_mhz * 1000, .max_khz = max_mhz * 1000, .source = source, .author = "tariff"
    };
    ck_assert_int_eq(cpus_parse(cpus, &range->cpus), 0);
}

TEST(ranges_nest_within_the_profile)
{
    discover();
    add_pod("top");
    add_range("2", 2400, 2600, RANGE_ADVISOR);
    add_range("1", 1100, 1100, RANGE_SCALER); /* it is not scaled */
    add_range("0-2", 0, 2000, RANGE_ADVISOR);
    add_range("3", 500, 900, RANGE_ADVISOR);
    add_range("0", 1200, 1300, RANGE_ADVISOR);
    plan_manifests(MID TOP SHARED("mid", ", reservedCPUs: [0]"), &rows, 0, &plan);
    ck_assert_str_eq(outcome(), "- 1000-2000 2000-2000 3000-3000");

    ck_assert_uint_eq(ROW_COUNT(&plan.rows, narrowed), 3);
    const struct range_row *outer = &ROW_AT(&plan.rows, narrowed, 1)->range;
    ck_assert(text_equal(outer->author, "tariff") && outer->cpus.words[0] == 6);
}
END_TEST

TEST(a_range_slows_no_other_cpu_of_its_policy)
{
    kernel.pairs = true;
    discover();
    add_pod("mid");
    add_range("0,3", 1100, 1100, RANGE_ADVISOR);
    plan_manifests(LOW MID SHARED("low", ""), &rows, 0, &plan);
    ck_assert_str_eq(outcome(), "1100-1500 1100-1500 1100-1500 1100-1500");
}
END_TEST

#define SCALED(more) PROFILE("dpdk", "min: 1200, max: 3200, cpuScalingPolicy: {" more "}")

TEST(a_scaled_cpu_is_pinned_within_its_profile_and_its_advisors)
{
    discover();
    add_pod("dpdk");
    plan_manifests(SCALED("fallbackFreqPercent: 25"), &rows, 0, &plan);
    ck_assert_str_eq(outcome(), "- - - 1700-1700");
    plan_manifests(SCALED(""), &rows, 0, &plan);
    ck_assert_str_eq(outcome(), "- - - 3200-3200");

    add_range("0-3", 0, 900, RANGE_SCALER);
    plan_narrow(&rows, &rows, &plan);
    ck_assert_str_eq(outcome(), "- - - 1200-1200");
    add_range("3", 2000, 0, RANGE_ADVISOR);
    plan_narrow(&rows, &rows, &plan);
    ck_assert_str_eq(outcome(), "- - - 2000-2000");
    rows_clear(&rows, ROWS(range));
    plan_narrow(&rows, &rows, &plan);
    ck_assert_str_eq(outcome(), "- - - 3200-3200");
}
END_TEST

TEST(a_policy_that_the_pod_shares_is_not_scaled)
{
    kernel.pairs = true;
    discover();
    add_pod("dpdk");
    add_range("3", 1500, 1500, RANGE_SCALER);
    plan_manifests(SCALED(""), &rows, 0, &plan);
    ck_assert_str_eq(outcome(), "- - 1200-3200 1200-3200");
    assert_contains(problems(), "app: container main: CPU 3 is not scaled");
}
END_TEST

TEST(limits_between_two_table_entries_take_in_the_lower)
{
    kernel = (struct kernel){ .driver = CPPC, .table = "4000000 2400000 1800000 1000000 " };
    discover();
    add_pod("p");
    plan_manifests(PROFILE("p", "min: 1900, max: 2000"), &rows, 0, &plan);
    ck_assert_str_eq(outcome(), "- - - 1800-2000");
    ck_assert_str_eq(plan_find(&plan, (struct control_id){ CONTROL_GOVERNOR, 3, 0 })->value,
                     "schedutil");
}
END_TEST

TEST(a_silent_kubelet_holds_the_cpus_but_not_turbo)
{
    discover();
    add_pod("top");
    rows_clear(&rows, ROWS(kubelet) | ROWS(grant));
    plan_manifests(LOW TOP SHARED("low", "")
                       OBJECT("PowerConfig", "c", "clusterStrategy: {turbo: no}"),
                   &rows, 0, &plan);
    ck_assert_int_eq(plan.phase, PHASE_HOLDING);
    ck_assert_uint_eq(plan.value_count, 1);
    ck_assert_int_eq(plan.values[0].id.kind, CONTROL_NO_TURBO);
}
END_TEST

static void shuffle(struct row_list *list, size_t row_bytes, uint64_t *seed)
{
    AUTO_FREE char *spare = xcalloc(1, row_bytes);

    for (size_t i = list->count; i > 1; i--) {
        char *last = (char *)list->items + (i - 1) * row_bytes;
        char *other = (char *)list->items + seeded_random(seed, (uint32_t)i) * row_bytes;
        memcpy(spare, last, row_bytes);
        memmove(last, other, row_bytes);
        memcpy(other, spare, row_bytes);
    }
}

/* Replicas publish their rows in any order. */
TEST_CASES(the_order_of_rows_does_not_matter, COUNT_OF(cases))
{
    uint64_t seed = (uint64_t)_i;

    discover();
    if (cases[_i].pod_profile)
        add_pod(cases[_i].pod_profile);
    plan_manifests(cases[_i].manifests, &rows, NOON_S, &plan);
    for (unsigned round = 0; round < 10; round++) {
        shuffle(&rows.of[ROW_claim], sizeof(struct claim_row), &seed);
        shuffle(&rows.of[ROW_profile], sizeof(struct profile_row), &seed);
        shuffle(&rows.of[ROW_idle], sizeof(struct idle_row), &seed);
        plan_make(&rows, &rows, &plan);
        ck_assert_str_eq(outcome(), cases[_i].outcome);
    }
}
END_TEST

/* Whatever a worker publishes, `hardware` refuses it or plans only values that are safe. */
TEST(scrambled_intent_is_refused_or_harmless)
{
    uint64_t seed = 1;
    unsigned accepted = 0;
    struct error err;

    discover();
    add_pod("p");
    plan_manifests(
        LOW PROFILE("p", "epp: power, cstates: {names: {C6: no}}")
            SHARED("low", ", reservedCPUs: [0]") SCHEDULE(
                "{time: 9:00, powerProfile: p, turbo: no, cState: {sharedPoolCStates: {C1: no}}}"),
        &rows, NOON_S, &plan);

    for (unsigned round = 0; round < 2000; round++) {
        AUTO_BUFFER struct buffer bytes = { 0 };
        AUTO_ROWS struct rows intent = { 0 };
        AUTO_ROWS struct rows scrambled = { 0 };
        rows_append(&scrambled, &rows, INTENT_ROWS);
        for (unsigned damage = 0; damage < 20;) {
            unsigned type = seeded_random(&seed, ROW_TYPES);
            uint32_t type_bytes = (uint32_t)(scrambled.of[type].count * row_types[type].row_bytes);
            uint32_t at =
                seeded_random(&seed, 8192); /* so that each byte is as likely as any other */
            if (at >= type_bytes)
                continue;
            ((char *)scrambled.of[type].items)[at] = (char)seeded_random(&seed, 256);
            damage++;
        }
        rows_encode(&scrambled, INTENT_ROWS, &bytes);
        if (rows_check(&bytes, INTENT_ROWS, &err) < 0)
            continue;

        accepted++;
        rows_decode(&bytes, INTENT_ROWS, &intent);
        plan_make(&rows, &intent, &plan);
        for (size_t i = 0; i < plan.value_count; i++) {
            const struct planned_value *setting = &plan.values[i];
            uint32_t khz = 0;
            bool safe = control_is_limit(setting->id)
                            ? control_is_released(setting->id, setting->value) ||
                                  (text_to_u32(setting->value, &khz) && khz >= LOWEST_KHZ &&
                                   khz <= TURBO_KHZ)
                            : text_has_word("0 1 powersave power", setting->value);
            if (!safe || !machine_has_control(&rows, setting->id))
                ck_abort_msg("round %u: %s", round, setting->value);
        }
    }
    ck_assert_uint_gt(accepted, 100);
    ck_assert_uint_lt(accepted, 2000);
}
END_TEST
