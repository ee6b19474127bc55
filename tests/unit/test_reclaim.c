/* From pods' cgroups to the advertised figures. The comments work out the expected ones. */
#include <fcntl.h>

#include "unit.h"
#include "workers/reclaim/sizing.h"

#define GI(count) ((int64_t)((count) * (double)(1 << 30)))
#define WEB "00000000-0000-0000-0000-000000000001"
#define BATCH "00000000-0000-0000-0000-000000000002"
#define RECLAIMED "annotations: {katalyst.kubewharf.io/qos_level: reclaimed_cores}"
#define ASKS(name, requests) "{name: " name ", resources: {requests: {" requests "}}}"

enum { PERIOD_S = 5 };

static struct rows rows;
static struct settings_row *settings;
static struct usage_sampler sampler;
static struct sizing sizing;
static int64_t now_us = 1;

static struct fake_pod {
    const char *uid;
    double cpus, used_s;
    int64_t rss_bytes;
} web = { .uid = WEB }, batch = { .uid = BATCH };

static struct cpus cpus_of(const char *list)
{
    struct cpus cpus;
    ck_assert_int_eq(cpus_parse(list, &cpus), 0);
    return cpus;
}

/* 32 CPUs, of which two are reserved, 64Gi, and the default settings. */
static void boot(void)
{
    ROW_ADD(&rows, machine)->online = cpus_of("0-31");
    ROW_ADD(&rows, kubelet_config)->reserved_cpus = cpus_of("0-1");
    rows_add_document(&rows, KIND_NODE,
                      parse("status: {capacity: {memory: 64Gi}, allocatable: {memory: 62Gi}}"));
    settings = ROW_ADD(&rows, settings);
    settings->min_for_report = settings->reserved_for_allocate = settings->min_for_allocate =
        (struct reserve){ 4000, GI(5) };
    put("sys/fs/cgroup/cgroup.controllers", "cpu memory\n");
    put("sys/fs/cgroup/kubepods/cgroup.controllers", "cpu memory\n");
    cgroups_init(&sampler.cgroups, open(scratch(), O_PATH | O_CLOEXEC));
}

static void add_pod(const char *uid, const char *metadata, const char *rest)
{
    AUTO_FREE char *yaml = text_format("{metadata: {uid: '%s', %s}, %s}", uid, metadata, rest);
    rows_add_document(&rows, KIND_NODE_POD, parse(yaml));
}

static void charge(struct fake_pod *pod)
{
    AUTO_FREE char *cpu = text_format("sys/fs/cgroup/kubepods/pod%s/cpu.stat", pod->uid);
    AUTO_FREE char *memory = text_format("sys/fs/cgroup/kubepods/pod%s/memory.stat", pod->uid);

    pod->used_s += pod->cpus * PERIOD_S;
    put(cpu, "usage_usec %.0f\n", pod->used_s * 1e6);
    put(memory, "anon %lld\n", (long long)pod->rss_bytes);
}

static void read_period(void)
{
    charge(&web);
    charge(&batch);
    usage_sample(&sampler, now_us += PERIOD_S * 1000000);
}

static struct sizing_input input(void)
{
    return sizing_input_of(&rows, usage_estimate(&sampler, &rows), 0);
}

/* With a pool of -1 if there is no row. */
static struct reclaim_row described(const struct sizing_input *now)
{
    AUTO_ROWS struct rows out = { 0 };

    sizing_describe(&sizing, now, &out);
    return ROW_FIRST(&out, reclaim) ? *ROW_FIRST(&out, reclaim)
                                    : (struct reclaim_row){ .pool_cpus = UINT32_MAX };
}

static struct reclaim_row sample(const struct sizing_input *now, unsigned periods)
{
    while (periods-- > 0)
        sizing_sample(&sizing, now);
    return described(now);
}

/*
 * 30 CPUs can be had. The pool is 30 less (use + 4, made even), and memory is 64 - 5 - RSS.
 * The windows are of periods 6, 12, 18 and so on; 1 CPU and 1Gi come off the report.
 */
static const struct {
    unsigned until_period;
    double cpus, rss_gi;
    int pool, millicpus; /* -1 for nothing yet */
    double memory_gi;
} trace[] = {
    { 5, 5.5, 11, -1, -1, 0 },       /* warming up */
    { 6, 5.5, 11, 20, -1, 0 },       /* 9.5 -> 10 */
    { 23, 5.5, 11, 20, -1, 0 },      /* three headrooms are too few */
    { 24, 5.5, 11, 20, 19000, 47 },  /* 20 20 20 20; 48 48 48 48 */
    { 25, 19.5, 31, 10, 19000, 47 }, /* 24 are wanted, and the rise is 10 at most */
    { 26, 19.5, 31, 6, 19000, 47 },
    { 30, 19.5, 31, 6, 15500, 42 }, /* 20 20 20 6 -> 16.5; 48 48 48 28 -> 43 */
    { 36, 19.5, 31, 6, 12000, 37 }, /* 20 20 6 6 -> 13; 48 48 28 28 -> 38 */
    { 37, 1.5, 11, 8, 12000, 37 },  /* the fall is 2 at most */
    { 42, 1.5, 11, 8, 9000, 37 },   /* and none follows for six periods. 20 6 6 8 -> 10 */
    { 43, 1.5, 11, 10, 9000, 37 },
    { 48, 1.5, 11, 10, 6500, 37 },   /* 6 6 8 10 -> 7.5; 28 28 48 48 -> 38 */
    { 54, 1.5, 11, 12, 8000, 42 },   /* 6 8 10 12 -> 9; 28 48 48 48 -> 43 */
    { 60, 1.5, 11, 14, 10000, 47 },  /* 8 10 12 14 -> 11 */
    { 150, 1.5, 11, 22, 21000, 47 }, /* the slow average, 1.5 + 3.55 * (59/60)^114, is 2.02 */
    { 153, 1.5, 11, 24, 21000, 47 }, /* and now 1.997, so that 6 are enough */
    { 174, 1.5, 11, 24, 23000, 47 },
};

TEST(a_load_trace_gives_the_figures_worked_out_by_hand)
{
    boot();
    settings->reserved_for_report = (struct reserve){ 1000, GI(1) };
    add_pod(WEB, "name: web", "spec: {containers: [" ASKS("main", "cpu: '12'") "]}");
    add_pod(BATCH, RECLAIMED, "spec: {containers: [{name: main}]}");
    batch = (struct fake_pod){ BATCH, .cpus = 9, .rss_bytes = GI(20) };
    read_period();

    for (size_t i = 0; i < COUNT_OF(trace); i++) {
        struct reclaim_row row = { 0 };
        web.cpus = trace[i].cpus;
        web.rss_bytes = GI(trace[i].rss_gi);
        while (sizing.periods < trace[i].until_period) {
            read_period();
            struct sizing_input now = input();
            row = sample(&now, 1);
        }
        int64_t millicpus = row.reported ? row.advertised.millicpus : -1;
        ck_assert_msg((int)row.pool_cpus == trace[i].pool && millicpus == trace[i].millicpus &&
                          row.advertised.memory_bytes == GI(trace[i].memory_gi),
                      "period %u: pool %d, %lldm, %gGi", trace[i].until_period, (int)row.pool_cpus,
                      (long long)millicpus, (double)row.advertised.memory_bytes / (1 << 30));
    }
}

static const struct {
    const char *pod;
    double cpus; /* below 0 for a pod without a cgroup */
    int64_t millicpus;
    double memory_gi;
} needs[] = {
    { "spec: {containers: [" ASKS("a", "cpu: 2500m, memory: 3Gi") "]}", -1, 2500, 3 },
    { "spec: {containers: [" ASKS("a", "cpu: '1'") ", {name: b}]}", -1, 5000, 16 },
    { "spec: {containers: [" ASKS(
          "a", "cpu: '1', memory: 1Gi") "], initContainers: [{name: once}, "
                                        "{name: side, restartPolicy: Always, resources: {requests: "
                                        "{cpu: '2', memory: 1Gi}}}]}",
      -1, 3000, 2 },
    { "spec: {containers: [" ASKS("a", "cpu: 9E, memory: 9E") "]}", -1, 4096000, 1 << 20 },

    /* Measured: use counts, below the request or above it, once there has been any. */
    { "spec: {containers: [" ASKS("a", "cpu: '8', memory: 9Gi") "]}", 0.25, 250, 1 },
    { "spec: {containers: [" ASKS("a", "cpu: '1'") "]}", 6, 6000, 1 },
    { "spec: {containers: [" ASKS("a", "cpu: '8'") "]}", 0, 8000, 1 },
    { "spec: {containers: [{name: a}]}", 0, 0, 1 },

    /* Dedicated CPUs come off the total, so what runs on them does not count again. */
    { "status: {qosClass: Guaranteed}, spec: {containers: [" ASKS("a", "cpu: '4'") "]}", 4, 0, 1 },
    { "status: {qosClass: Guaranteed}, spec: {containers: [" ASKS("a", "cpu: '4'") ", " ASKS(
          "b", "cpu: 500m") "]}",
      2, 500, 1 },
};

TEST_CASES(a_pod_needs_what_it_uses_or_else_what_it_asks_for, COUNT_OF(needs))
{
    boot();
    ROW_ADD(&rows, cpu_manager)->allocatable = cpus_of("2-31");
    add_pod(WEB, "name: web", needs[_i].pod);
    web = (struct fake_pod){ WEB, .cpus = needs[_i].cpus, .rss_bytes = GI(1) };
    for (int i = 0; i < 2 && web.cpus >= 0; i++)
        read_period();

    struct usage usage = usage_estimate(&sampler, &rows);
    ck_assert_int_eq(usage.needed.millicpus, needs[_i].millicpus);
    ck_assert_int_eq(usage.needed.memory_bytes, GI(needs[_i].memory_gi));
}

TEST(a_cgroup_counts_without_its_pod_and_a_counter_that_goes_back_does_not)
{
    boot();
    web.cpus = 3;
    read_period();
    read_period();
    ck_assert_int_eq(usage_estimate(&sampler, &rows).needed.millicpus, 3000);
    web.used_s = web.cpus = 0;
    read_period();
    ck_assert_int_eq(usage_estimate(&sampler, &rows).loads[0].busy_millicpus, 0);
}

TEST(reserved_and_dedicated_cpus_are_not_advertised)
{
    boot();
    ck_assert_uint_eq(input().cpus, 30);
    ROW_ADD(&rows, cpu_manager)->granted = cpus_of("2-9");
    ck_assert_uint_eq(input().cpus, 22);

    rows_clear(&rows, ROWS(kubelet_config));
    ROW_ADD(&rows, kubelet_config)->reserved_millicpus = 2500;
    ck_assert_uint_eq(input().cpus, 21);

    rows_clear(&rows, ROWS(cpu_manager));
    *ROW_ADD(&rows, pinning) = (struct pinning_row){ .reserved = cpus_of("0"),
                                                     .dedicated = cpus_of("1-3"),
                                                     .reclaim = cpus_of("24-31") };
    ck_assert_uint_eq(input().cpus, 28);
    ck_assert_uint_eq(input().confined_cpus, 20);
}

TEST(small_moves_are_ignored_and_large_ones_capped)
{
    boot();
    struct sizing_input now = input();
    ck_assert_int_eq(sample(&now, 24).advertised.memory_bytes, GI(59));

    now.usage.needed.memory_bytes = 299 << 20;
    ck_assert_int_eq(sample(&now, 24).advertised.memory_bytes, GI(59));

    /* The pool goes from 26 to 4. The mean of 26 26 26 4 is 20.5, and 22 is as far as it moves. */
    now.usage.needed = (struct reserve){ 30000, GI(40) };
    struct reclaim_row row = sample(&now, 6);
    ck_assert_uint_eq(row.pool_cpus, 4);
    ck_assert_int_eq(row.advertised.millicpus, 22000);
    ck_assert_int_eq(row.advertised.memory_bytes, GI(54));
}

TEST(the_floors_hold_as_far_as_the_resources_exist)
{
    boot();
    struct sizing_input now = input();
    now.usage.needed = (struct reserve){ 99000, GI(99) };
    settings->min_for_allocate = (struct reserve){ 6500, GI(8) };
    struct reclaim_row row = sample(&now, 24);
    ck_assert_int_eq(row.advertised.millicpus, 7000);
    ck_assert_int_eq(row.advertised.memory_bytes, GI(8));

    settings->min_for_report = (struct reserve){ 9000, GI(9) };
    ck_assert_int_eq(described(&now).advertised.millicpus, 9000);
    ck_assert_int_eq(described(&now).advertised.memory_bytes, GI(9));

    settings->min_for_report = (struct reserve){ 500000, GI(500) };
    ck_assert_int_eq(described(&now).advertised.millicpus, 30000);
    ck_assert_int_eq(described(&now).advertised.memory_bytes, GI(62));

    now.cpus = 8; /* too few for four and a pool of seven */
    ck_assert_uint_eq(described(&now).pool_cpus, 0);
}

TEST(a_saturated_shared_set_takes_cpus_back_and_then_settles)
{
    boot();
    settings->reserved_for_allocate.millicpus = 0;
    struct sizing_input now = input();
    uint32_t pool = sample(&now, 6).pool_cpus;
    ck_assert_uint_eq(pool, 26);

    /* The pods want 11.7 CPUs, and show only 97% of what they are left. */
    for (unsigned period = 0; period < 60; period++) {
        now.confined_cpus = 30 - pool;
        now.usage.loads[0].busy_millicpus = MIN(11700, 970 * now.confined_cpus);
        now.usage.needed.millicpus = now.usage.loads[0].busy_millicpus;
        pool = sample(&now, 1).pool_cpus;
        ck_assert_uint_eq(pool, 16);
    }
}

TEST(a_new_pod_shrinks_the_pool_between_samples_and_nothing_grows_it)
{
    boot();
    struct sizing_input now = input();
    sample(&now, 20);
    now.usage.needed.millicpus = 7000;
    sizing_react(&sizing, &now);
    ck_assert_uint_eq(described(&now).pool_cpus, 18);
    now.usage.needed.millicpus = 0;
    sizing_react(&sizing, &now);
    ck_assert_uint_eq(described(&now).pool_cpus, 18);
}

TEST(an_earlier_pool_can_only_shrink_during_the_warm_up)
{
    boot();
    struct sizing_input now = input();
    now.confined_cpus = 10;
    ck_assert_uint_eq(sample(&now, 2).pool_cpus, 20);
    now.usage.needed.millicpus = 8000;
    ck_assert_uint_eq(sample(&now, 1).pool_cpus, 18);
    now.usage.needed.millicpus = 0;
    ck_assert_uint_eq(sample(&now, 2).pool_cpus, 18);
    ck_assert_uint_eq(sample(&now, 1).pool_cpus, 26);
}

static const struct {
    int share, reclaim; /* -1 if left out */
    uint32_t pool;
} sizes[] = {
    { 12, -1, 18 }, { -1, 9, 9 }, { 12, 9, 9 },  { 24, 9, 6 },
    { 0, -1, 26 },  { -1, 0, 4 }, { 32, -1, 4 },
};

TEST_CASES(an_advisors_size_counts_at_once_within_the_floors, COUNT_OF(sizes))
{
    boot();
    *ROW_ADD(&rows, advice) = (struct advice_row){ .advisor = "later", .sized = true, .cpus = 16 };
    *ROW_ADD(&rows, advice) = (struct advice_row){ .advisor = "first",
                                                   .pool = QOS_SHARE,
                                                   .sized = sizes[_i].share >= 0,
                                                   .cpus = sizes[_i].share };
    *ROW_ADD(&rows, advice) = (struct advice_row){ .advisor = "first",
                                                   .pool = QOS_RECLAIM,
                                                   .sized = sizes[_i].reclaim >= 0,
                                                   .cpus = sizes[_i].reclaim };

    struct sizing_input now = input();
    struct reclaim_row row = described(&now);
    ck_assert_uint_eq(row.pool_cpus, sizes[_i].pool);
    ck_assert_str_eq(row.advisor, "first");
}

TEST_CASES(nothing_is_advertised_that_does_not_exist, 20)
{
    uint64_t seed = (uint64_t)_i;

    boot();
    struct sizing_input now = input();
    for (unsigned period = 0; period < 300; period++) {
        struct reserve *reserves[] = { &settings->reserved_for_report, &settings->min_for_report,
                                       &settings->reserved_for_allocate,
                                       &settings->min_for_allocate, &now.usage.needed };
        *reserves[seeded_random(&seed, COUNT_OF(reserves))] =
            (struct reserve){ seeded_random(&seed, 40000), GI(seeded_random(&seed, 80)) };
        now.cpus = seeded_random(&seed, 8) ? now.cpus : seeded_random(&seed, 64);

        struct reclaim_row row = sample(&now, 1);
        if (period < WARM_UP_PERIODS)
            continue;
        ck_assert(row.pool_cpus == 0 || row.pool_cpus + 4 <= now.cpus);
        ck_assert(row.advertised.millicpus >= 0 && row.advertised.millicpus <= 1000 * now.cpus);
        ck_assert(row.advertised.memory_bytes >= 0 && row.advertised.memory_bytes <= GI(62));
    }
}
