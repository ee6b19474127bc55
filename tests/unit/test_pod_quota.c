/* Which pods are published when more are bound to a node than there is room for. */
#include "unit.h"
#include "workers/api/api.h"

static struct watch pods;

static void bind_pod(const char *namespace, int number, const char *phase)
{
    AUTO_JSON json_t *pod =
        json_pack("{s{ss,so},s{ss}}", "metadata", "namespace", namespace, "name",
                  json_sprintf("pod-%d", number), "status", "phase", phase);
    watch_store(&pods, pods.objects, pod, false);
}

static size_t count_with(const json_t *texts, const char *part)
{
    size_t count = 0;

    JSON_EACH (texts, text)
        count += strstr(json_string_value(text), part) != NULL;
    return count;
}

TEST(a_flood_displaces_neither_a_started_pod_nor_another_namespace)
{
    bool exceeded;

    watch_open(&pods, pod_resource(), &(struct options){ 0 });
    pods.objects = json_object();
    for (int number = 0; number < 2 * MAX_PODS; number++)
        bind_pod("flood", number, "Pending");
    bind_pod("flood", -1, "Running");
    for (int number = 0; number < 100; number++)
        bind_pod("victim", number, "Pending");

    AUTO_JSON json_t *texts = pods_within_quota(&pods, KIND_NODE_POD, &exceeded);
    ck_assert(exceeded);
    ck_assert_uint_eq(json_array_size(texts), MAX_PODS);
    ck_assert_uint_eq(count_with(texts, "Running"), 1);
    ck_assert_uint_eq(count_with(texts, "victim"), 100);
}
END_TEST
