/* topology.node.k8s.io, for the topology-aware scheduler plugin. */
#include <inttypes.h>

#include "describe.h"
#include "wattle/kube/nrt_policy.h"
#include "wattle/kube/quantity.h"

static json_t *amount(uint64_t units)
{
    return quantity_json(quantity_of_units((int64_t)MIN(units, INT64_MAX), false));
}

static json_t *resource(const char *name, uint64_t capacity, uint64_t allocatable, uint64_t granted)
{
    return json_pack("{ss,so,so,so}", "name", name, "capacity", amount(MAX(capacity, allocatable)),
                     "allocatable", amount(allocatable), "available",
                     amount(allocatable - MIN(granted, allocatable)));
}

/* Returns 0 for a device, whose capacity only the kubelet knows. */
static uint64_t capacity_of(const struct zone *zone, int64_t memory_bytes, const char *name)
{
    const char *size = text_after(name, "hugepages-");
    struct quantity page;

    if (text_equal(name, "memory"))
        return (uint64_t)memory_bytes;
    for (size_t i = 0; size && quantity_parse(size, &page) == 0 && i < MAX_PAGE_SIZES; i++)
        if (zone->huge_pages[i].page_bytes == (uint64_t)quantity_units(page))
            return zone->huge_pages[i].page_bytes * zone->huge_pages[i].count;
    return 0;
}

/* Only resources that are allocated by zone: the scheduler assumes all listed ones are aligned. */
static json_t *resources_of(const struct zone *zone, int64_t memory_bytes, const struct rows *view,
                            const struct cpu_manager_row *cpus)
{
    uint32_t allocatable = zone_count_cpus(zone, &cpus->allocatable);
    json_t *resources = json_array();

    ROW_EACH (view, zone_resource, row)
        if (row->zone == zone->id && row->allocatable)
            json_array_append_new(
                resources, resource(row->resource, capacity_of(zone, memory_bytes, row->resource),
                                    row->allocatable, row->granted));
    if (allocatable || json_array_size(resources) == 0)
        json_array_insert_new(resources, 0,
                              resource("cpu", cpus_count(&zone->cpus), allocatable,
                                       zone_count_cpus(zone, &cpus->granted)));
    return resources;
}

json_t *describe_for_k8s(const struct layout *layout, const struct object *node,
                         const struct rows *view, const struct pinning_row *pinning)
{
    const struct kubelet_config_row *kubelet = ROW_FIRST(view, kubelet_config);
    const struct nrt_policy policy = { kubelet->topology_policy, kubelet->topology_scope };
    struct cpu_manager_row cpu_manager = *ROW_FIRST(view, cpu_manager);
    json_t *zones = json_array(), *attributes = json_array();

    if (pinning) {
        cpu_manager.allocatable = layout->online;
        cpus_subtract(&cpu_manager.allocatable, &pinning->reserved);
        cpu_manager.granted = pinning->dedicated;
    }
    ZONES_EACH (layout, zone) {
        json_t *described = describe_zone(layout, zone, "node-");
        json_object_set_new(
            described, "resources",
            resources_of(zone, zone_memory_bytes(layout, zone, node), view, &cpu_manager));
        json_array_append_new(zones, described);
    }

    /* The kubelet does not know which pods Wattle has pinned, so with pinning all pods count. */
    AUTO_FREE char *fingerprint =
        text_format("pfp0v001%016" PRIx64,
                    pinning ? cpu_manager.fingerprint_all : cpu_manager.fingerprint_exclusive);
    AUTO_FREE char *max_numa_nodes = text_format("%u", kubelet->max_numa_nodes);
    const char *const pairs[][2] = {
        { "topologyManagerPolicy", policy.policy },
        { "topologyManagerScope", policy.scope },
        { "topologyManagerMaxNUMANodes", max_numa_nodes },
        { "nodeTopologyPodsFingerprint", fingerprint },
        { "nodeTopologyPodsFingerprintMethod", pinning ? "all" : "with-exclusive-resources" },
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        json_array_append_new(attributes,
                              json_pack("{ss,ss}", "name", pairs[i][0], "value", pairs[i][1]));

    return json_pack("{s{s{ss}},s[s],so,so}", "metadata", "annotations", FINGERPRINT_ANNOTATION,
                     fingerprint, "topologyPolicies", nrt_policy_word(policy), "attributes",
                     attributes, "zones", zones);
}
