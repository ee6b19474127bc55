/* What the kubelet says, as far as the grants and the NodeResourceTopology objects. */
#include <unistd.h>

#include "manager/commands/topology/nrt/nrt.h"
#include "scenario.h"
#include "workers/kubelet/allocatable.h"
#include "workers/kubelet/config.h"
#include "workers/kubelet/grants.h"
#include "workers/topology/describe.h"
#include "workers/topology/pinning.h"

/* What the agent would publish, `wattle topology` can read. */
static void require_describable(const struct rows *facts)
{
    AUTO_ROWS struct rows nodes = { 0 };

    require_publishable(facts, ALL_ROWS);
    scenario_add(&nodes, OBJECTS(NODE));
    for (const struct nrt_version *version = nrt_versions; version->api_version; version++) {
        describe_fn *describe = version->group == NRT_K8S ? describe_for_k8s : describe_for_crane;
        AUTO_JSON json_t *object =
            describe(scenario_layout(), rows_at(&nodes, KIND_NODE, 0), facts, NULL);
        struct error err;
        struct nrt nrt;

        json_object_set_new(json_ensure(object, "metadata", json_object), "name", json_string("a"));
        if (nrt_decode(object, version, &nrt, &err) < 0)
            fuzz_fail(__FILE__, __LINE__, err.text);
        nrt_free(&nrt);
    }
}

/* Its settings. */
FUZZ_TARGET(kubelet_config)
{
    AUTO_CLOSE int fd = fuzz_file(input);
    AUTO_ROWS struct rows facts = { 0 };
    struct kubelet_config_row *config = ROW_ADD(&facts, kubelet_config);
    struct error err;
    AUTO_JSON json_t *settings = json_object();

    /* The input serves as both kinds of file. */
    kubelet_config_merge_file(settings, fd, &err);
    lseek(fd, 0, SEEK_SET);
    if (kubelet_config_merge_flags(settings, fd, &err) < 0 ||
        kubelet_config_decode(settings, config, &err) < 0) {
        require_reason(&err);
        return;
    }
    REQUIRE(config->reserved_millicpus >= 0 && config->reserved_memory_bytes >= 0);

    struct cpus reserved = pinning_reserved(scenario_layout(), config);
    cpus_subtract(&reserved, &scenario_layout()->online);
    REQUIRE(cpus_empty(&reserved));

    ROW_ADD(&facts, cpu_manager);
    require_describable(&facts);
}

static void *unpack(const ProtobufCMessageDescriptor *type, const char *data, size_t bytes)
{
    return protobuf_c_message_unpack(type, NULL, bytes, (const uint8_t *)data);
}

static size_t count_containers(const Kubelet__Listing *listing)
{
    size_t count = 0;

    for (size_t i = 0; i < listing->n_pods; i++)
        count += listing->pods[i]->n_containers;
    return count;
}

static void take_listing(const Kubelet__Allocatable *allocatable, const Kubelet__Listing *listing)
{
    AUTO_ROWS struct rows rows = { 0 };
    AUTO_ROWS struct rows facts = { 0 };
    struct grants grants = { 0 };
    struct live_pods live_pods = { .node_name = "node" };
    struct error err;

    scenario_add(&rows, ~(ROWS(kubelet) | ROWS(grant)));
    grants_set_pods(&grants, &rows);
    grants_add_listing(&grants, listing, false);
    grants_resolve(&grants, listing, 1);
    REQUIRE(ROW_COUNT(&grants.rows, grant) <= 1 + count_containers(listing)); /* 1 for the pod */
    require_publishable(&grants.rows, ALL_ROWS);
    rows_append(&rows, &grants.rows, ALL_ROWS);
    rows_free(&grants.rows);
    free(grants.requesters);
    listing_omits_node_pods(listing, &rows);
    scenario_run_agent(&rows, NULL);

    AUTO_JSON json_t *no_settings = json_object();
    kubelet_config_decode(no_settings, ROW_ADD(&facts, kubelet_config), &err);
    live_pods_update(&live_pods, &(Kubelet__Listing){ 0 }, &rows, 1); /* so that its pods are new */
    live_pods_update(&live_pods, listing, &rows, 2);
    allocatable_count(allocatable, listing, &live_pods, &facts);
    live_pods_free(&live_pods);
    require_describable(&facts);
}

/* One byte with the length of its reply to GetAllocatableResources, that reply, and one to List. */
FUZZ_TARGET(kubelet_listing)
{
    size_t split = 1 + (uint8_t)input->data[0];
    if (split > input->length)
        return;

    Kubelet__Allocatable *allocatable =
        unpack(&kubelet__allocatable__descriptor, input->data + 1, split - 1);
    Kubelet__Listing *listing =
        unpack(&kubelet__listing__descriptor, input->data + split, input->length - split);
    if (allocatable && listing)
        take_listing(allocatable, listing);
    kubelet__allocatable__free_unpacked(allocatable, NULL);
    kubelet__listing__free_unpacked(listing, NULL);
}
