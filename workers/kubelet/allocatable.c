#include "allocatable.h"

#include <stdlib.h>

#include "fingerprint.h"
#include "listing.h"

/* Finds the row of a resource in a zone, or adds it if `add` is set. NULL if there is none. */
static struct zone_resource_row *zone_resource_of(struct rows *out, uint32_t zone,
                                                  const char *resource, bool add)
{
    ROW_EACH (out, zone_resource, row)
        if (row->zone == zone && text_equal(row->resource, resource))
            return (struct zone_resource_row *)row;
    if (!add || ROW_COUNT(out, zone_resource) == MAX_ZONE_RESOURCES)
        return NULL;

    struct zone_resource_row *row = ROW_ADD(out, zone_resource);
    row->zone = zone;
    TEXT_COPY(row->resource, resource);
    return row;
}

/* An amount that spans zones counts in full in each. Returns whether the amount is in any zone. */
static bool count_resource(struct rows *out, const char *resource, const Kubelet__Zones *zones,
                           uint64_t amount, bool granted)
{
    if (!zones || amount == 0)
        return false;
    for (size_t i = 0; i < zones->n_zones; i++) {
        int64_t id = zones->zones[i]->id;
        struct zone_resource_row *row =
            id >= 0 && id < MAX_ZONES ? zone_resource_of(out, (uint32_t)id, resource, !granted)
                                      : NULL;
        if (row)
            *(granted ? &row->granted : &row->allocatable) += amount;
    }
    return zones->n_zones > 0;
}

/* `holder` is a Kubelet__Container or a Kubelet__Allocatable, which have the same two lists. */
#define COUNT_RESOURCES(out, holder, granted)                                      \
    count_resources(out, (holder)->devices, (holder)->n_devices, (holder)->memory, \
                    (holder)->n_memory, granted)

static bool count_resources(struct rows *out, Kubelet__Devices *const *devices, size_t device_count,
                            Kubelet__Memory *const *memory, size_t memory_count, bool granted)
{
    bool any = false;

    for (size_t i = 0; i < device_count; i++)
        any |= count_resource(out, devices[i]->resource, devices[i]->zones, devices[i]->n_ids,
                              granted);
    for (size_t i = 0; i < memory_count; i++)
        any |= count_resource(out, memory[i]->resource, memory[i]->zones, memory[i]->size_bytes,
                              granted);
    return any;
}

/* Returns whether the pod holds anything in a zone. */
static bool count_pod(struct rows *out, struct cpu_manager_row *cpu_manager,
                      const Kubelet__Pod *pod)
{
    bool any = false;

    for (size_t i = 0; i < pod->n_containers; i++) {
        const Kubelet__Container *container = pod->containers[i];
        add_listed_cpus(&cpu_manager->granted, container->cpus, container->n_cpus);
        any |= COUNT_RESOURCES(out, container, true) || container->n_cpus > 0;
    }
    return any;
}

static int compare_zone_resources(const void *a, const void *b)
{
    const struct zone_resource_row *first = a, *second = b;
    int order = COMPARE(first->zone, second->zone);
    return order ? order : strcmp(first->resource, second->resource);
}

void allocatable_count(const Kubelet__Allocatable *allocatable, const Kubelet__Listing *listing,
                       const struct live_pods *tracker, struct rows *out)
{
    AUTO_FREE uint64_t *hashes = xcalloc(2 * listing->n_pods, sizeof *hashes);
    struct fingerprint all = { hashes, 0 }, exclusive = { hashes + listing->n_pods, 0 };
    struct cpu_manager_row *cpu_manager = ROW_ADD(out, cpu_manager);
    AUTO_JSON json_t *zone_resources = json_object();

    add_listed_cpus(&cpu_manager->allocatable, allocatable->cpus, allocatable->n_cpus);
    COUNT_RESOURCES(out, allocatable, false);
    ROW_EACH (out, zone_resource, row)
        json_object_set_new(zone_resources, row->resource, json_true());

    for (size_t i = 0; i < listing->n_pods; i++) {
        const Kubelet__Pod *pod = listing->pods[i];
        const json_t *api_pod;
        enum pod_state state = live_pods_classify(tracker, pod, &api_pod);
        if (state == POD_FINISHED)
            continue;

        bool holds_any = count_pod(out, cpu_manager, pod);
        if (state == POD_STATIC || (api_pod && !scheduler_counts(api_pod)))
            continue;
        fingerprint_add(&all, pod);
        if (api_pod ? scheduler_calls_exclusive(api_pod, zone_resources, holds_any) : holds_any)
            fingerprint_add(&exclusive, pod);
    }
    cpu_manager->fingerprint_all = fingerprint_finish(&all);
    cpu_manager->fingerprint_exclusive = fingerprint_finish(&exclusive);
    if (ROW_COUNT(out, zone_resource) > 1)
        qsort(out->of[ROW_zone_resource].items, ROW_COUNT(out, zone_resource),
              sizeof(struct zone_resource_row), compare_zone_resources);
}

bool listing_omits_node_pods(const Kubelet__Listing *listing, const struct rows *node_pods)
{
    AUTO_JSON json_t *index = listing_index(listing);

    OBJECT_EACH (node_pods, KIND_NODE_POD, pod)
        if (text_equal(json_text(pod->status, "phase"), "Running") &&
            !listing_find(listing, index, pod))
            return true;
    return false;
}
