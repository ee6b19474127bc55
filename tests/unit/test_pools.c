/* Pod pools and the reclaim pool: which cores they get, and how their sizes follow the load. */
#include "layouts.h"
#include "unit.h"
#include "wattle/model/pod.h"
#include "wattle/model/pod_selector.h"
#include "workers/reclaim/pool_size.h"
#include "workers/topology/pinning.h"

enum model {
    TWO_SOCKETS, /* 8 cores; n and n + 8 share one */
    FOUR_SOCKETS,
    HYBRID,   /* 0-3 and their siblings 12-15 are fast; 4-11 are slow and have no sibling */
    CLUSTERS, /* 16 cores, four to a cpufreq policy */
    MODELS,
};

static struct layout *layout;
static struct rows in, out;
static struct settings_row settings;
static struct kubelet_config_row kubelet;
static json_t *stored;
static uint32_t reclaim_cpus;

static void boot(enum model model, const char *reserved)
{
    layout = model == TWO_SOCKETS    ? make_layout(2, 2, 8, 2)
             : model == FOUR_SOCKETS ? make_layout(4, 8, 32, 2)
                                     : make_layout(1, 1, 16, 1);
    for (uint16_t cpu = 12; model == HYBRID && cpu < 16; cpu++)
        layout->unit_of[LEVEL_CORE][cpu] = cpu - 12;

    ROW_ADD(&in, machine)->online = layout->online;
    CPUS_EACH (&layout->online, id) {
        uint32_t policy = model == CLUSTERS ? id / 4 * 4 : id;
        *ROW_ADD(&in, cpu) = (struct cpu_row){ .id = id, .policy = policy };
        if (policy == id)
            *ROW_ADD(&in, cpufreq_policy) = (struct cpufreq_policy_row){
                .id = id, .max_khz = model == HYBRID && id >= 4 && id < 12 ? 3000000 : 4000000
            };
    }
    cpus_parse(reserved, &kubelet.reserved_cpus);
    TEXT_COPY(kubelet.reserved_cpus_text, reserved);
    *ROW_ADD(&in, profile) = (struct profile_row){ .name = "thrifty", .shared = true };
    settings.default_cpu_policy = CPU_POLICY_EXCLUSIVE;
}

/* A workload that selects the namespace of its own name. Earlier ones are stronger. */
static void add_workload(const char *name, uint32_t min_cpus, uint32_t max_cpus)
{
    struct origin origin = { .kind = KIND_WORKLOAD,
                             .created_s = (int64_t)ROW_COUNT(&in, pod_selector) };
    AUTO_JSON json_t *pods = json_pack("{s[s]}", "namespaces", name);

    TEXT_COPY(origin.name, name);
    struct pod_selector_row *row = pod_selector_add(&in, &origin, pods);
    row->min_cpus = min_cpus;
    row->max_cpus = max_cpus;
    TEXT_COPY(row->profile, name);
}

/* A pod whose limit is its request, if `whole`, gets CPUs of its own. */
static void add_pod(const char *namespace, unsigned millicpus, bool whole)
{
    static unsigned number;
    AUTO_FREE char *yaml = text_format(
        "{metadata: {uid: u%04u, namespace: %s}, spec: {containers: [{name: main, resources: "
        "{requests: {cpu: %um}, limits: {cpu: %um}}}]}}",
        number++, namespace, millicpus, millicpus + !whole);

    rows_add_document(&in, KIND_NODE_POD, parse(yaml));
}

static void want(const char *workload, uint32_t cpus)
{
    struct pool_size_row *size = NULL;

    ROW_EACH (&in, pool_size, row)
        size = text_equal(row->workload, workload) ? (struct pool_size_row *)row : size;
    size = size ? size : ROW_ADD(&in, pool_size);
    size->cpus = cpus;
    TEXT_COPY(size->workload, workload);
}

static void decide(void)
{
    AUTO_JSON json_t *earlier = stored;
    const struct pinning pinning = { layout,
                                     &settings,
                                     &kubelet,
                                     .pool_cpus = reclaim_cpus,
                                     .earlier_pods = json_at(earlier, "pods"),
                                     .earlier_pools = json_at(earlier, "pools") };

    rows_clear(&out, ALL_ROWS);
    stored = pinning_decide(&pinning, &in, &out);
}

static struct cpus pool_of(const char *workload)
{
    ROW_EACH (&out, pod_pool, pool)
        if (text_equal(pool->workload, workload))
            return pool->cpus;
    return (struct cpus){ 0 };
}

static void assert_pool(const char *workload, const char *expected)
{
    struct cpus cpus = pool_of(workload);
    assert_cpus(&cpus, expected);
}

TEST(the_reclaim_pool_is_whole_cores_from_the_top_of_each_zone)
{
    boot(TWO_SOCKETS, "0,15");
    settings.reclaim = true;
    reclaim_cpus = 5;
    decide();
    assert_cpus(&ROW_FIRST(&out, pinning)->reclaim, "3,6,11,14");
    reclaim_cpus = 100;
    decide();
    assert_cpus(&ROW_FIRST(&out, pinning)->reclaim, "1-6,9-14");
}
END_TEST

TEST(a_pool_fills_one_zone_first_and_gives_back_what_it_took_last)
{
    boot(TWO_SOCKETS, "0,8");
    add_workload("web", 0, MAX_CPUS);
    decide();
    assert_pool("web", "");
    add_pod("web", 2500, false);
    decide();
    assert_pool("web", "6-7,14-15");
    want("web", 10);
    decide();
    assert_pool("web", "3-7,11-15");
    want("web", 5);
    decide();
    assert_pool("web", "5-7,13-15");
    ck_assert_uint_eq(ROW_COUNT(&out, problem), 0);
}
END_TEST

TEST(a_pool_keeps_its_size_until_there_is_a_measurement)
{
    boot(TWO_SOCKETS, "0,8");
    add_workload("web", 0, MAX_CPUS);
    add_pod("web", 100, false);
    stored = parse("{pools: {web: {cpus: 4, cores: [2, 0, 99999, x, 5]}}}");
    decide();
    assert_pool("web", "2,5,10,13");
}
END_TEST

TEST(a_pool_that_would_take_what_others_request_is_refused)
{
    boot(TWO_SOCKETS, "0,8");
    add_workload("huge", 12, MAX_CPUS);
    add_workload("web", 0, MAX_CPUS);
    add_pod("huge", 2000, false);
    add_pod("web", 1000, false);
    add_pod("other", 3000, false);
    want("web", 100);
    decide();

    /* The shared pool keeps 3 + 2 of the 14, and whole cores make that 6. */
    assert_pool("huge", "");
    assert_pool("web", "4-7,12-15");
    ck_assert_uint_eq(ROW_COUNT(&out, problem), 1);
    ck_assert_str_eq(ROW_FIRST(&out, problem)->origin.name, "huge");
    assert_contains(ROW_FIRST(&out, problem)->message, "run in the shared pool");
}
END_TEST

TEST(the_upper_bound_holds_and_is_reported_if_pods_request_more)
{
    boot(TWO_SOCKETS, "0,8");
    add_workload("web", 0, 5);
    add_workload("tiny", 0, 1);
    add_workload("none", 0, 0);
    add_pod("web", 6000, false);
    add_pod("tiny", 100, false);
    add_pod("none", 100, false);
    decide();
    assert_pool("web", "6-7,14-15");
    ck_assert_uint_eq(ROW_COUNT(&out, pod_pool), 1);
    ck_assert_uint_eq(ROW_COUNT(&out, problem), 2);
    assert_contains(ROW_AT(&out, problem, 0)->message, "request more than the pool's 4 CPUs");
    assert_contains(ROW_AT(&out, problem, 1)->message, "within spec.cpus.max");
}
END_TEST

TEST(a_hungry_pool_gives_way_to_the_other_pools_and_to_the_shared_one)
{
    boot(TWO_SOCKETS, "0,8");
    add_workload("batch", 0, MAX_CPUS);
    add_workload("web", 0, MAX_CPUS);
    add_pod("batch", 100, false);
    add_pod("web", 100, false);
    want("batch", 100);
    decide();
    assert_pool("batch", "2-5,7,10-13,15");
    assert_pool("web", "6,14");
    want("web", 4);
    want("", 4);
    decide();
    assert_pool("batch", "4-5,7,12-13,15");
    assert_pool("web", "1,6,9,14");
}
END_TEST

TEST(on_a_hybrid_machine_a_shared_profile_gets_the_slow_cores)
{
    boot(HYBRID, "0,12");
    add_workload("thrifty", 3, MAX_CPUS);
    add_workload("web", 3, MAX_CPUS);
    decide();
    assert_pool("thrifty", "9-11");
    assert_pool("web", "2-3,14-15");
}
END_TEST

TEST(a_pool_takes_a_whole_cpufreq_policy_if_the_others_can_spare_it)
{
    boot(CLUSTERS, "0,15");
    add_workload("web", 1, MAX_CPUS);
    add_workload("bounded", 1, 3);
    decide();
    assert_pool("web", "8-11");
    assert_pool("bounded", "7");
}
END_TEST

TEST(a_pool_avoids_isolated_cpus_and_those_that_a_workload_has_fixed)
{
    boot(TWO_SOCKETS, "0,8");
    cpus_parse("7", &((struct machine_row *)ROW_FIRST(&in, machine))->isolated);
    cpus_parse("14", &ROW_ADD(&in, fixed_cpus)->cpus);
    add_workload("web", 4, MAX_CPUS);
    decide();
    assert_pool("web", "4-5,12-13");
}
END_TEST

static const char *const namespaces[] = { "web", "thrifty", "db", "other" };

static void change_something(uint64_t *seed)
{
    const char *namespace = namespaces[seeded_random(seed, COUNT_OF(namespaces))];
    uint32_t cpus = cpus_count(&layout->online), pods = (uint32_t)in.of[KIND_NODE_POD].count;
    uint32_t choice = seeded_random(seed, 10);

    if (choice < 3) {
        want(text_equal(namespace, "other") ? "" : namespace, seeded_random(seed, cpus));
    } else if (seeded_random(seed, 12) < pods) {
        AUTO_ROWS struct rows left = { 0 };
        uint32_t gone = seeded_random(seed, pods);
        for (uint32_t i = 0; i < pods; i++)
            if (i != gone)
                rows_add_document(
                    &left, KIND_NODE_POD,
                    json_incref(((const struct object *)rows_at(&in, KIND_NODE_POD, i))->json));
        rows_clear(&in, OBJECTS(NODE_POD));
        rows_append(&in, &left, OBJECTS(NODE_POD));
    } else if (choice < 5) {
        add_pod(namespace, 1000 * (1 + seeded_random(seed, 2)), true);
    } else {
        add_pod(namespace, seeded_random(seed, 150 * cpus), false);
    }
    reclaim_cpus = seeded_random(seed, cpus / 2);
}

static void assert_whole_cores(const struct cpus *cpus)
{
    const uint16_t *core_of = layout->unit_of[LEVEL_CORE];

    CPUS_EACH (cpus, cpu)
        CPUS_EACH (&layout->online, other)
            if (core_of[other] == core_of[cpu] && !cpus_has(cpus, other))
                ck_abort_msg("CPU %u is in the pool, and its sibling %u is not", cpu, other);
}

static void check_partition(void)
{
    const struct pinning_row *sets = ROW_FIRST(&out, pinning);
    struct cpus all = sets->shared;

    ck_assert(!overlap(all, &sets->dedicated));
    cpus_merge(&all, &sets->dedicated);
    ROW_EACH (&out, claim, claim) {
        ck_assert(!cpus_empty(&claim->cpus) && !overlap(all, &claim->cpus) &&
                  !overlap(sets->reserved, &claim->cpus));
        assert_whole_cores(&claim->cpus);
        cpus_merge(&all, &claim->cpus);
    }
    ck_assert(cpus_equal(&all, &layout->online));
}

/* Each pool, the shared one too, covers the requests of the pods that run in it. */
static void check_requests(void)
{
    const struct pinning_row *sets = ROW_FIRST(&out, pinning);
    int64_t millicpus[MAX_POD_SELECTORS + 1] = { 0 };
    struct cpus shared = sets->shared;

    OBJECT_EACH (&in, KIND_NODE_POD, pod) {
        const struct pin_row *pin = pod_pin(&out, pod->uid, "main");
        struct cpus pool = pool_of(pod->namespace);
        if (pin && pin->dedicated)
            continue;
        ck_assert(pin ? cpus_equal(&pin->cpus, &pool) : cpus_empty(&pool));
        millicpus[pin ? pin->pod_pool : 0] +=
            container_request_milli(json_array_get(json_at(pod->spec, "containers"), 0), "cpu");
    }
    for (size_t i = 0; i < ROW_COUNT(&out, pod_pool); i++) {
        const struct pod_pool_row *pool = ROW_AT(&out, pod_pool, i);
        if (text_equal(pool->workload, "db"))
            ck_assert_uint_le(cpus_count(&pool->cpus), 5);
        else
            ck_assert_int_ge(INT64_C(1000) * cpus_count(&pool->cpus), millicpus[i + 1]);
    }
    cpus_subtract(&shared, &sets->reserved);
    cpus_merge(&shared, &sets->reclaim);
    if (ROW_COUNT(&out, pod_pool))
        ck_assert_int_ge(INT64_C(1000) * cpus_count(&shared), MAX(millicpus[0], 1));
}

static void reverse_rows(unsigned type, size_t row_bytes)
{
    AUTO_FREE char *spare = xcalloc(1, row_bytes);
    char *first = in.of[type].items;

    for (size_t i = 0, count = in.of[type].count; i < count / 2; i++) {
        memcpy(spare, first + i * row_bytes, row_bytes);
        memcpy(first + i * row_bytes, first + (count - 1 - i) * row_bytes, row_bytes);
        memcpy(first + (count - 1 - i) * row_bytes, spare, row_bytes);
    }
}

static void reverse_input(void)
{
    reverse_rows(KIND_NODE_POD, sizeof(struct object));
    reverse_rows(ROW_pod_selector, sizeof(struct pod_selector_row));
    reverse_rows(ROW_pool_size, sizeof(struct pool_size_row));
}

TEST_CASES(pools_partition_the_cpus_cover_requests_and_ignore_order, 6 * MODELS)
{
    uint64_t seed = 18000 + (uint64_t)_i;
    unsigned pools_seen = 0;

    boot(_i % MODELS, "0");
    settings.reclaim = _i / MODELS % 2;
    add_workload("web", seeded_random(&seed, 4), MAX_CPUS);
    add_workload("thrifty", 0, MAX_CPUS);
    add_workload("db", 0, 5);
    for (unsigned step = 0; step < 60; step++) {
        change_something(&seed);
        decide();
        check_partition();
        check_requests();
        pools_seen += ROW_COUNT(&out, pod_pool) > 1;

        /* Deciding again, from the result and with everything in reverse, moves nobody. */
        AUTO_JSON json_t *first = json_incref(stored);
        reverse_input();
        decide();
        reverse_input();
        ck_assert_msg(json_equal(first, stored), "step %u: %s, then %s", step, json_compact(first),
                      json_compact(stored));
    }
    ck_assert_uint_gt(pools_seen, 0);
}
END_TEST

/* One period of a pool of single-thread cores that has its size, and pods that would use `cpus`. */
static uint32_t after_period(struct pod_pool_sizes *sizes, uint32_t pool_cpus, double cpus)
{
    AUTO_ROWS struct rows rows = { 0 };
    struct pod_pool_row *pool = ROW_ADD(&rows, pod_pool);
    int64_t millicpus = (int64_t)(1000 * MIN(cpus, pool_cpus));
    const struct usage usage = { .loads[1] = { millicpus, millicpus } };

    cpus_parse("0-63", &ROW_ADD(&rows, machine)->online);
    *pool = (struct pod_pool_row){ .least_cpus = 2, .workload = "web" };
    for (uint32_t cpu = 0; cpu < pool_cpus; cpu++)
        cpus_add(&pool->cpus, cpu);
    pod_pool_sizes_update(sizes, &rows, &usage, true, &rows);
    return ROW_AT(&rows, pool_size, 1)->cpus;
}

TEST(a_pool_grows_at_once_and_shrinks_slowly_to_its_requests)
{
    AUTO_FREE struct pod_pool_sizes *sizes = xcalloc(1, sizeof *sizes);
    AUTO_BUFFER struct buffer changes = { 0 };
    uint32_t cpus = 2;

    for (unsigned period = 1; period <= 60; period++) {
        uint32_t next = after_period(sizes, cpus, period <= 20 ? 6 : 0.1);
        if (next != cpus)
            buffer_printf(&changes, " %u:%u", period, next);
        cpus = next;
    }
    ck_assert_str_eq(buffer_text(&changes), " 1:4 2:8 26:6 32:4 38:2");
}
END_TEST

TEST(a_load_that_comes_and_goes_does_not_resize_the_pool)
{
    AUTO_FREE struct pod_pool_sizes *sizes = xcalloc(1, sizeof *sizes);

    for (unsigned period = 0; period < 60; period++)
        ck_assert_uint_eq(after_period(sizes, 8, period % 5 ? 1 : 6), 8);
}
END_TEST
