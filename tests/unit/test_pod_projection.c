/* What is kept of a pod, whatever its author has put in it. */
#include "unit.h"
#include "wattle/model/pod.h"

enum { MAX_KEPT_BYTES = 32768 };

#define MAIN "{name: main, resources: {requests: {cpu: '2', power.intel.com/gold: '2'}}}"

static json_t *plain_pod(void)
{
    return parse("{metadata: {name: app, uid: a, labels: {}, annotations: {}}, "
                 "spec: {containers: [" MAIN "], initContainers: []}}");
}

static void add_labels(json_t *pod, const char *name)
{
    json_object_set_new(json_at(pod, "metadata.labels"), name, json_string("value"));
}

static void add_annotations(json_t *pod, const char *name)
{
    AUTO_FREE char *key = text_format(CRANE_PREFIX "%s", name);
    json_object_set_new(json_at(pod, "metadata.annotations"), key, json_string("value"));
}

static void add_init_containers(json_t *pod, const char *name)
{
    json_array_append_new(json_at(pod, "spec.initContainers"), json_pack("{ss}", "name", name));
}

static void add_containers(json_t *pod, const char *name)
{
    json_array_insert_new(json_at(pod, "spec.containers"), 0, json_pack("{ss}", "name", name));
}

static void (*const inflaters[])(json_t *pod, const char *name) = {
    add_labels,
    add_annotations,
    add_init_containers,
    add_containers,
};

TEST_CASES(a_huge_pod_is_kept_small_and_keeps_its_request, COUNT_OF(inflaters))
{
    AUTO_JSON json_t *pod = plain_pod();
    size_t cursor = 0;
    struct profile_request request;

    for (int i = 0; i < 5000; i++) {
        AUTO_FREE char *name = text_format("name-%d", i);
        inflaters[_i](pod, name);
    }
    AUTO_JSON json_t *kept = pod_project(pod);
    ck_assert_uint_lt(json_dumpb(kept, NULL, 0, JSON_COMPACT), MAX_KEPT_BYTES);
    ck_assert(pod_next_profile_request(kept, &cursor, &request));
    ck_assert_str_eq(request.profile, "gold");

    AUTO_JSON json_t *again = pod_project(kept);
    ck_assert(json_equal(again, kept));
}
END_TEST

TEST(a_container_with_whole_cpus_is_kept_before_those_without)
{
    AUTO_JSON json_t *pod = parse("{spec: {containers: [{name: main, resources: "
                                  "{requests: {cpu: '1'}, limits: {cpu: '1'}}}]}}");

    for (int i = 0; i < 200; i++) {
        AUTO_FREE char *name = text_format("name-%d", i);
        add_containers(pod, name);
    }
    AUTO_JSON json_t *kept = pod_project(pod);
    AUTO_FREE char *text = json_compact(kept);
    assert_contains(text, "\"main\"");
}
END_TEST

TEST(a_long_annotation_that_wattle_reads_is_cut)
{
    AUTO_JSON json_t *pod = plain_pod();

    json_object_set_new(json_at(pod, "metadata.annotations"), CRANE_PREFIX "topology-result",
                        json_sprintf("%250000s", ""));
    AUTO_JSON json_t *kept = pod_project(pod);
    ck_assert_uint_lt(strlen(pod_annotation(kept, CRANE_PREFIX "topology-result")), 64);
}
END_TEST

TEST(a_container_has_the_resources_that_its_status_names)
{
    AUTO_JSON json_t *pod =
        parse("{spec: {containers: [{name: main, resources: {requests: {cpu: '8'}, limits: {cpu: "
              "'8'}}}]},"
              " status: {containerStatuses: [{name: main,"
              "          resources: {requests: {cpu: '2'}, limits: {cpu: '2'}}}]}}");
    AUTO_JSON json_t *kept = pod_project(pod);

    ck_assert_int_eq(container_whole_cpus(json_array_get(json_at(kept, "spec.containers"), 0)), 2);
}
END_TEST

#define ASKS(name, cpus, more) \
    "{name: " name ", resources: {requests: {power.intel.com/gold: '" #cpus "'}}" more "}, "
#define SIDECAR ", restartPolicy: Always"

static const struct {
    const char *init_containers;
    int cpus;
} sums[] = {
    { "", 2 },
    { ASKS("setup", 1, ""), 2 },
    { ASKS("setup", 5, ""), 5 },
    { ASKS("proxy", 1, SIDECAR), 3 },
    { ASKS("proxy", 1, SIDECAR) ASKS("setup", 5, ""), 6 },
    { ASKS("setup", 5, "") ASKS("proxy", 1, SIDECAR), 5 },
};

TEST_CASES(requests_add_up_as_the_kubelet_adds_them, COUNT_OF(sums))
{
    AUTO_FREE char *yaml = text_format("{spec: {containers: [" MAIN "], initContainers: [%s]}}",
                                       sums[_i].init_containers);
    AUTO_JSON json_t *pod = parse(yaml);
    AUTO_JSON json_t *kept = pod_project(pod);

    ck_assert_int_eq(
        json_integer_value(json_object_get(json_at(kept, POD_REQUESTS), "power.intel.com/gold")),
        sums[_i].cpus);
}
END_TEST
