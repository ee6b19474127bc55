/* Which of the kubelet's pods count, in the zones and in the fingerprint. */
#include "unit.h"
#include "workers/kubelet/allocatable.h"
#include "workers/kubelet/fingerprint.h"

#define NO_PODS 0xef46db3751d8e999
#define MIRROR ", annotations: {kubernetes.io/config.mirror: abc123}"
#define RUNNING "status: {phase: Running, containerStatuses: [{name: main}]}"

static struct live_pods live_pods = { .node_name = "node-a" };
static struct rows view, out;

static void add_node_pod(const char *name, const char *metadata, const char *rest)
{
    AUTO_FREE char *text = text_format("{metadata: {namespace: ns, name: %s, uid: uid-%s%s}, %s}",
                                       name, name, metadata, rest);
    rows_add_document(&view, KIND_NODE_POD, parse(text));
}

/* Lists one pod, or none. Zone 0 has two NICs, and the pod holds one of them and CPU 1. */
static const struct cpu_manager_row *count(const char *name, int64_t now_ms)
{
    Kubelet__Zones__Zone zone = { .id = 0 }, *zone_list = &zone;
    Kubelet__Zones zones = { .n_zones = 1, .zones = &zone_list };
    char *ids[] = { "a", "b" };
    Kubelet__Devices all = { .resource = "x.org/nic", .n_ids = 2, .ids = ids, .zones = &zones };
    Kubelet__Devices one = all, *all_list = &all, *one_list = &one;
    int64_t cpu = 1;
    Kubelet__Container app = { .n_cpus = 1, .cpus = &cpu, .n_devices = 1, .devices = &one_list };
    Kubelet__Container *containers = &app;
    Kubelet__Pod pod = { .namespace_name = "ns", .name = (char *)name };
    Kubelet__Pod *pods = &pod;
    const Kubelet__Listing listing = { .n_pods = name != NULL, .pods = &pods };

    one.n_ids = pod.n_containers = 1;
    pod.containers = &containers;
    rows_clear(&out, ALL_ROWS);
    live_pods_update(&live_pods, &listing, &view, now_ms);
    allocatable_count(&(Kubelet__Allocatable){ .n_devices = 1, .devices = &all_list }, &listing,
                      &live_pods, &out);
    return ROW_FIRST(&out, cpu_manager);
}

static bool holds(const char *name, int64_t now_ms)
{
    bool has_cpu = cpus_has(&count(name, now_ms)->granted, 1);

    ck_assert_uint_eq(ROW_FIRST(&out, zone_resource)->granted, has_cpu);
    return has_cpu;
}

TEST(a_pod_that_has_finished_is_left_out_even_after_a_restart_of_the_kubelet)
{
    add_node_pod("job-node-a", "", RUNNING);
    ck_assert(holds("job-node-a", 1));
    rows_clear(&view, ALL_ROWS);
    ck_assert(!holds("job-node-a", 2));
    ck_assert_uint_eq(ROW_FIRST(&out, cpu_manager)->fingerprint_all, NO_PODS);
    count(NULL, 3);
    ck_assert(!holds("job-node-a", 2000));
}

TEST(a_pod_that_finished_before_the_first_listing_is_left_out)
{
    ck_assert(!holds("job", 1));
}

TEST(a_new_pod_counts_while_the_api_may_yet_show_it)
{
    count(NULL, 1);
    ck_assert(holds("app", 2) && holds("app", 1 + NEW_POD_MS));
    ck_assert(!holds("app", 2 + NEW_POD_MS));
    add_node_pod("app", "", RUNNING);
    ck_assert(holds("app", 3 + NEW_POD_MS));
}

TEST(a_static_pod_always_holds_resources_but_is_in_the_fingerprint_only_with_a_mirror)
{
    ck_assert(holds("etcd-node-a", 1));
    ck_assert_uint_eq(ROW_FIRST(&out, cpu_manager)->fingerprint_all, NO_PODS);
    add_node_pod("etcd-node-a", MIRROR, RUNNING);
    ck_assert_uint_ne(count("etcd-node-a", 2)->fingerprint_all, NO_PODS);
    rows_clear(&view, ALL_ROWS);
    ck_assert(holds("etcd-node-a", 1000000));
}

TEST(a_pending_pod_holds_its_resources_but_is_not_in_the_fingerprint)
{
    add_node_pod("app", "", "status: {phase: Pending}");
    ck_assert(holds("app", 1));
    ck_assert_uint_eq(ROW_FIRST(&out, cpu_manager)->fingerprint_all, NO_PODS);
}

#define MAIN(requests) "spec: {containers: [{resources: {requests: {" requests "}}}]}"
#define INIT(policy, requests) \
    "spec: {initContainers: [{" policy "resources: {requests: {" requests "}}}]}"

static const struct {
    const char *qos, *pod;
    bool exclusive;
} requests[] = {
    { "Guaranteed", MAIN("cpu: 500m, memory: 1Gi"), true },
    { "Guaranteed", MAIN("cpu: '2'"), true },
    { "Guaranteed", MAIN("hugepages-2Mi: 2Mi"), true },
    { "Guaranteed", MAIN("cpu: 500m, ephemeral-storage: 1Gi"), false }, /* by pod-level resources */
    { "Burstable", MAIN("cpu: '2', memory: 1Gi, hugepages-2Mi: 2Mi"), false },
    { "BestEffort", MAIN("x.org/nic: '1'"), true },
    { "BestEffort", MAIN("x.org/licence: '1'"), false },
    { "BestEffort", INIT("", "x.org/nic: '1'"), false },
    { "BestEffort", INIT("restartPolicy: Always, ", "x.org/nic: '1'"), true },
    { "BestEffort", MAIN("") ", trimmed: true", true },
};

TEST_CASES(a_pod_is_exclusive_by_its_requests_as_for_the_scheduler, COUNT_OF(requests))
{
    AUTO_FREE char *rest = text_format("status: {phase: Running, qosClass: %s}, %s",
                                       requests[_i].qos, requests[_i].pod);

    add_node_pod("app", "", rest);
    const struct cpu_manager_row *cpu_manager = count("app", 1);
    ck_assert_uint_ne(cpu_manager->fingerprint_all, NO_PODS);
    ck_assert_uint_eq(cpu_manager->fingerprint_exclusive,
                      requests[_i].exclusive ? cpu_manager->fingerprint_all : NO_PODS);
}

TEST(the_fingerprint_is_the_scheduler_plugins)
{
    static char *const names[][2] = {
        { "ns3", "n2" }, { "ns1", "n1" }, { "ns1", "n2" }, { "ns2", "n1" }, { "ns3", "n1" },
    };
    uint64_t hashes[COUNT_OF(names)];
    struct fingerprint fingerprint = { hashes, 0 };

    for (size_t i = 0; i < COUNT_OF(names); i++)
        fingerprint_add(&fingerprint,
                        &(Kubelet__Pod){ .namespace_name = names[i][0], .name = names[i][1] });
    ck_assert_uint_eq(fingerprint_finish(&fingerprint), 0xb92008c14168b3a6);
}
