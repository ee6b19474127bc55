#include "layouts.h"
#include "unit.h"
#include "wattle/model/pod.h"
#include "wattle/model/settings.h"
#include "workers/topology/pick.h"
#include "workers/topology/pinning.h"

/* Two packages of two zones of two cores; n and n + 8 share a core. */
static const struct {
    const char *free_cpus;
    uint32_t count;
    const char *taken;
} picks[] = {
    { "0-15", 1, "0" },
    { "0-15", 2, "0,8" },
    { "0-15", 3, "0-1,8" },
    { "1-15", 1, "8" },            /* from the core that is partly taken */
    { "1-15", 2, "1,9" },          /* a whole core before that */
    { "1-15", 4, "2-3,10-11" },    /* a whole zone, in the fuller package */
    { "1-15", 8, "4-7,12-15" },    /* a whole package */
    { "1-15", 11, "1,4-9,12-15" }, /* then a core, then a thread */
    { "0-6,8-14", 2, "6,14" },     /* from where the fewest are free */
    { "0-7", 2, "0-1" },           /* no core is whole */
};

TEST_CASES(whole_units_are_taken_first_from_where_the_fewest_are_free, COUNT_OF(picks))
{
    struct layout *layout = make_layout(2, 4, 8, 2);
    struct cpus free_cpus, taken = { 0 };

    cpus_parse(picks[_i].free_cpus, &free_cpus);
    pick_cpus(layout, picks[_i].count, &free_cpus, &taken);
    assert_cpus(&taken, picks[_i].taken);
    discard(layout);
}
END_TEST

static json_t *random_pod(uint64_t *seed, unsigned number)
{
    json_t *containers = json_array();

    for (unsigned i = 0, count = 1 + seeded_random(seed, 3); i < count; i++) {
        json_t *cpu =
            json_sprintf(seeded_random(seed, 6) ? "%u" : "%u500m", 1 + seeded_random(seed, 5));
        json_array_append_new(containers,
                              json_pack("{so,s{s{sO},s{so}}}", "name", json_sprintf("c%u", i),
                                        "resources", "requests", "cpu", cpu, "limits", "cpu", cpu));
    }
    return json_pack("{s{so,s{ss,ss,ss}},s{so}}", "metadata", "uid", json_sprintf("uid-%u", number),
                     "annotations", CRANE_PREFIX "cpu-policy",
                     cpu_policy_name(seeded_random(seed, CPU_POLICIES)),
                     CRANE_PREFIX "topology-awareness", seeded_random(seed, 2) ? "true" : "false",
                     KATALYST_QOS, seeded_random(seed, 8) ? "shared_cores" : "reclaimed_cores",
                     "spec", "containers", containers);
}

/* Adds the pod's own CPUs to `dedicated`, and to `exclusive` if that is its policy. */
static void check_pod(const struct layout *layout, const struct object *pod, const struct rows *out,
                      struct cpus *dedicated, struct cpus *exclusive)
{
    const struct pinning_row *sets = ROW_FIRST(out, pinning);
    struct cpus own = { 0 };
    unsigned zones = 0;

    JSON_EACH (json_at(pod->spec, "containers"), container) {
        const struct pin_row *pin = pod_pin(out, pod->uid, json_text(container, "name"));
        ck_assert(!pin || !cpus_empty(&pin->cpus));
        if (!pin || !pin->dedicated)
            continue;
        ck_assert_int_eq(1000 * (int64_t)cpus_count(&pin->cpus),
                         container_request_milli(container, "cpu"));
        ck_assert(!overlap(pin->cpus, dedicated) && !overlap(pin->cpus, &sets->reserved));
        cpus_merge(dedicated, &pin->cpus);
        cpus_merge(&own, &pin->cpus);
    }
    if (text_equal(pod_annotation(pod->json, CRANE_PREFIX "cpu-policy"), "exclusive"))
        cpus_merge(exclusive, &own);
    ZONES_EACH (layout, zone)
        zones += overlap(own, &zone->cpus);
    if (text_equal(pod_annotation(pod->json, CRANE_PREFIX "topology-awareness"), "true"))
        ck_assert_uint_le(zones, 1);
}

static void check_node(const struct layout *layout, const struct rows *pods, const struct rows *out)
{
    const struct pinning_row *sets = ROW_FIRST(out, pinning);
    struct cpus dedicated = { 0 }, exclusive = { 0 }, all = sets->shared;

    OBJECT_EACH (pods, KIND_NODE_POD, pod)
        check_pod(layout, pod, out, &dedicated, &exclusive);
    ck_assert(cpus_equal(&dedicated, &sets->dedicated));
    ck_assert(!cpus_empty(&sets->shared) && !overlap(sets->shared, &exclusive));
    ck_assert(!overlap(sets->reclaim, &sets->shared) && !overlap(sets->reclaim, &dedicated) &&
              !overlap(sets->reclaim, &sets->reserved));
    ROW_EACH (out, pin, pin)
        ck_assert(pin->dedicated || !overlap(pin->cpus, &exclusive));
    cpus_merge(&all, &exclusive);
    cpus_merge(&all, &sets->reclaim);
    ck_assert(cpus_equal(&all, &layout->online));
}

TEST_CASES(no_cpu_is_given_twice_or_lost_as_pods_come_and_go, 24)
{
    uint64_t seed = 1000 + (uint64_t)_i;
    uint32_t packages = 2 + seeded_random(&seed, 3);
    uint32_t zones = _i % 6 ? packages << seeded_random(&seed, 2) : 1;
    struct layout *layout =
        make_layout(packages, zones, 2 * packages * (1 + seeded_random(&seed, 4)),
                    1U << seeded_random(&seed, 3));
    const struct kubelet_config_row kubelet = { .reserved_millicpus = 700 * (int64_t)(_i % 5) };
    const struct settings_row settings = { .reclaim = _i % 2 };
    AUTO_JSON json_t *placements = json_object();
    AUTO_JSON json_t *alive = json_array();
    unsigned placed = 0;

    for (unsigned step = 0; step < 60; step++) {
        const struct pinning pinning = { layout, &settings, &kubelet,
                                         .pool_cpus = seeded_random(&seed, 12),
                                         .earlier_pods = placements };
        AUTO_ROWS struct rows pods = { 0 };
        AUTO_ROWS struct rows out = { 0 };
        if (seeded_random(&seed, 10) < json_array_size(alive))
            json_array_remove(alive, seeded_random(&seed, (uint32_t)json_array_size(alive)));
        else
            json_array_append_new(alive, random_pod(&seed, step));
        JSON_EACH (alive, pod)
            rows_add_document(&pods, KIND_NODE_POD, json_incref(pod));

        AUTO_JSON json_t *earlier = placements;
        AUTO_JSON json_t *result = pinning_decide(&pinning, &pods, &out);
        placements = json_incref(json_at(result, "pods"));
        check_node(layout, &pods, &out);
        ck_assert_uint_eq(cpus_count(&ROW_FIRST(&out, pinning)->reserved),
                          (uint32_t)(kubelet.reserved_millicpus + 999) / 1000);
        OBJECT_EACH (&pods, KIND_NODE_POD, pod) {
            json_t *before = json_object_get(earlier, pod->uid);
            ck_assert(!before || json_equal(before, json_object_get(placements, pod->uid)));
        }
        placed += !cpus_empty(&ROW_FIRST(&out, pinning)->dedicated);
    }
    ck_assert_uint_gt(placed, 0);
    discard(layout);
}
END_TEST

/* The first is format 1 as released. */
static const char *const stored[][2] = {
    { "{a: {policy: exclusive, containers: {main: '6,14'}}}", "6,14" },
    { "{a: {policy: exclusive, containers: {main: '6,99'}}}", "4,12" },
    { "{a: {policy: exclusive, containers: {main: '0,6'}}}", "4,12" },
    { "{a: {policy: exclusive, containers: {main: '5-7'}}}", "4,12" },
    { "{a: {policy: numa, zones: {'0': 2}}}", "4,12" },
    { "{a: [nonsense]}", "4,12" },
};

TEST_CASES(a_stored_placement_counts_only_while_it_still_holds, COUNT_OF(stored))
{
    struct layout *layout = make_layout(2, 2, 8, 2);
    const struct kubelet_config_row kubelet = { .reserved_cpus = { { 1 } },
                                                .reserved_cpus_text = "0" };
    const struct settings_row settings = { .default_cpu_policy = CPU_POLICY_EXCLUSIVE };
    AUTO_JSON json_t *earlier = parse(stored[_i][0]);
    AUTO_ROWS struct rows rows = { 0 };

    rows_add_document(&rows, KIND_NODE_POD,
                      parse("{metadata: {uid: a}, spec: {containers: [{name: main, resources: "
                            "{requests: {cpu: '2'}, limits: {cpu: 2000m}}}]}}"));
    json_decref(pinning_decide(
        &(struct pinning){ layout, &settings, &kubelet, .earlier_pods = earlier }, &rows, &rows));
    assert_cpus(&pod_pin(&rows, "a", "main")->cpus, stored[_i][1]);
    discard(layout);
}
END_TEST

/* `containers` of one CPU each. `annotations` and `status` are YAML. */
static void add_node_pod(struct rows *pods, const char *uid, const char *annotations,
                         unsigned containers, const char *status)
{
    AUTO_FREE char *text = text_format(
        "{metadata: {uid: %s, annotations: {%s}}, spec: {containers: []}, status: {%s}}", uid,
        annotations, status);
    json_t *pod = parse(text);

    for (unsigned i = 0; i < containers; i++)
        json_array_append_new(json_at(pod, "spec.containers"),
                              json_pack("{so,s{s{ss},s{ss}}}", "name", json_sprintf("c%u", i),
                                        "resources", "requests", "cpu", "1", "limits", "cpu", "1"));
    rows_add_document(pods, KIND_NODE_POD, pod);
}

/* Adds to `rows`, with the exclusive policy as the default. Frees the layout. */
static void decide(struct layout *layout, int64_t reserved_cpus, const char *placements,
                   struct rows *rows)
{
    const struct kubelet_config_row kubelet = { .reserved_millicpus = 1000 * reserved_cpus };
    const struct settings_row settings = { .default_cpu_policy = CPU_POLICY_EXCLUSIVE };
    AUTO_JSON json_t *earlier = parse(placements);
    const struct pinning pinning = { layout, &settings, &kubelet, .earlier_pods = earlier };

    json_decref(pinning_decide(&pinning, rows, rows));
    discard(layout);
}

TEST(no_pod_moves_because_a_reserved_cpu_goes_offline)
{
    struct layout *layout = make_layout(1, 1, 4, 2);
    AUTO_ROWS struct rows rows = { 0 };

    cpus_parse("1-3,5-7", &layout->online); /* the first core was the reserved one */
    layout->zones[0].cpus = layout->online;
    add_node_pod(&rows, "a", "", 1, "");
    decide(layout, 2, "{a: {policy: exclusive, containers: {c0: '1'}}}", &rows);
    assert_cpus(&pod_pin(&rows, "a", "c0")->cpus, "1");
    assert_cpus(&ROW_FIRST(&rows, pinning)->reserved, "2,5");
}

#define MIRROR "kubernetes.io/config.mirror: "

TEST(a_pod_that_poses_as_a_mirror_gets_no_cpus_and_spoils_no_pin)
{
    AUTO_ROWS struct rows rows = { 0 };

    add_node_pod(&rows, "same-hash", MIRROR "abc123", 3, "phase: Pending");
    add_node_pod(&rows, "no-hash", MIRROR "''", 3, "phase: Pending");
    add_node_pod(&rows, "real", MIRROR "abc123", 1, "containerStatuses: [{name: c0}]");
    decide(make_layout(1, 1, 4, 2), 0, "{abc123: {policy: exclusive, containers: {c0: '6'}}}",
           &rows);
    assert_cpus(&pod_pin(&rows, "abc123", "c0")->cpus, "6");
    assert_cpus(&ROW_FIRST(&rows, pinning)->dedicated, "6");
}

/* The first pod leaves the others only the reserved CPU, which the numa policy avoids. */
TEST(pods_with_many_containers_overflow_no_section_and_get_few_events)
{
    enum { PODS = 80 };
    AUTO_ROWS struct rows rows = { 0 };
    AUTO_BUFFER struct buffer bytes = { 0 };
    struct error err;

    add_node_pod(&rows, "first", "", 127, "");
    for (unsigned i = 0; i < PODS; i++) {
        AUTO_FREE char *uid = text_format("pod-%u", i);
        add_node_pod(
            &rows, uid,
            CRANE_PREFIX
            "cpu-policy: numa, " CRANE_PREFIX "topology-result: '[{\"name\": "
            "\"node0\", \"type\": \"Node\", \"resources\": {\"capacity\": {\"cpu\": 128}}}]'",
            128, "");
    }
    decide(make_layout(1, 1, 64, 2), 1, "{}", &rows);
    rows_encode(&rows, ROWS(pin) | ROWS(problem), &bytes);
    ck_assert_msg(rows_check(&bytes, ALL_ROWS, &err) == 0, "%s", err.text);
    ck_assert_uint_eq(ROW_COUNT(&rows, problem), PODS);
    ck_assert(pod_pin(&rows, "first", "c126")->dedicated);
}
