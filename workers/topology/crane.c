/* topology.crane.io, for Crane's scheduler. */
#include "cpu_request.h"
#include "describe.h"
#include "pinning.h"
#include "wattle/kube/quantity.h"

static json_t *millis(int64_t milli)
{
    return quantity_json((struct quantity){ (__int128)milli * (NANO_PER_UNIT / 1000), false });
}

static json_t *bytes(int64_t count)
{
    return quantity_json(quantity_of_units(count, true));
}

static json_t *describe_reserved(const struct kubelet_config_row *kubelet)
{
    const struct {
        const char *name;
        int64_t amount;
        json_t *(*describe)(int64_t amount);
    } parts[] = {
        { "cpu", kubelet->reserved_millicpus, millis },
        { "memory", kubelet->reserved_memory_bytes, bytes },
        { "ephemeral-storage", kubelet->reserved_storage_bytes, bytes },
        { "pid", kubelet->reserved_millipids, millis },
    };
    json_t *reserved = json_object();

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].amount)
            json_object_set_new(reserved, parts[i].name, parts[i].describe(parts[i].amount));
    return reserved;
}

/* Reserves as much of `*left_to_reserve` as fits in a zone. Returns the zone's remainder. */
static int64_t subtract_reserved(int64_t *left_to_reserve, int64_t capacity)
{
    int64_t taken = CLAMP(*left_to_reserve, 0, capacity);
    *left_to_reserve -= taken;
    return capacity - taken;
}

static json_t *describe_zones(const struct layout *layout, const struct object *node,
                              const struct kubelet_config_row *kubelet)
{
    const struct cpus reserved = pinning_reserved(layout, kubelet);
    int64_t left_milli = kubelet->reserved_millicpus, left_bytes = kubelet->reserved_memory_bytes;
    json_t *zones = json_array();

    ZONES_EACH (layout, zone) {
        int64_t cpus = cpus_count(&zone->cpus), reserved_cpus = zone_count_cpus(zone, &reserved);
        int64_t memory_bytes = zone_memory_bytes(layout, zone, node);
        int64_t allocatable_milli = *kubelet->reserved_cpus_text
                                        ? 1000 * (cpus - reserved_cpus)
                                        : subtract_reserved(&left_milli, 1000 * cpus);
        json_t *described = describe_zone(layout, zone, "node");

        json_object_set_new(
            described, "resources",
            json_pack("{s{so,so},s{so,so},so*}", "capacity", "cpu", millis(1000 * cpus), "memory",
                      bytes(memory_bytes), "allocatable", "cpu", millis(allocatable_milli),
                      "memory", bytes(subtract_reserved(&left_bytes, memory_bytes)),
                      "reservedCPUNums", reserved_cpus ? json_integer(reserved_cpus) : NULL));
        json_array_append_new(zones, described);
    }
    return zones;
}

json_t *describe_for_crane(const struct layout *layout, const struct object *node,
                           const struct rows *view, const struct pinning_row *pinning)
{
    const struct kubelet_config_row *kubelet = ROW_FIRST(view, kubelet_config);

    /* This is Crane's own CPU manager policy, which is Static only if the kubelet's is not. */
    json_t *described =
        json_pack("{s{ss,ss},s{ss},so}", "craneManagerPolicy", "cpuManagerPolicy",
                  kubelet_assigns_cpus(view) ? "None" : "Static", "topologyManagerPolicy",
                  node_is_topology_aware(node->labels) ? "SingleNUMANodePodLevel" : "None",
                  "attributes", "go.crane.io/reserved-system-cpus", kubelet->reserved_cpus_text,
                  "zones", describe_zones(layout, node, kubelet));

    (void)pinning;
    json_set_unless_empty(described, "reserved", describe_reserved(kubelet));
    return described;
}
