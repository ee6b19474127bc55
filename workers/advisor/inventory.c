/* Messages to advisors: the node's containers, and which CPUs each pool and container has. */
#include <stdlib.h>

#include "cpu_advisor.pb-c.h"
#include "messages.h"
#include "wattle/model/pod.h"

/* A message is a tree of small blocks, which are freed together. */
struct arena {
    struct buffer blocks; /* their addresses */
};

#define AUTO_ARENA __attribute__((cleanup(arena_free)))

static void *keep(struct arena *arena, void *block)
{
    buffer_add(&arena->blocks, (const void *)&block, sizeof block);
    return block;
}

static void arena_free(struct arena *arena)
{
    BUFFER_EACH (&arena->blocks, void *, block)
        free(*block);
    buffer_free(&arena->blocks);
}

static void *new_list(struct arena *arena, size_t count)
{
    return keep(arena, xcalloc(count, sizeof(void *)));
}

static void *new_message(struct arena *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = keep(arena, xcalloc(1, type->sizeof_message));
    protobuf_c_message_init(type, message);
    return message;
}

/* Each map has a type of entry of its own. This adds one to a list that has room for it. */
#define MAP_ADD(arena, message, field, entry_type, entry_key, entry_value)                  \
    do {                                                                                    \
        size_t at = (message)->n_##field++;                                                 \
        (message)->field[at] = new_message(arena, &cpuadvisor__##entry_type##__descriptor); \
        (message)->field[at]->key = (entry_key);                                            \
        (message)->field[at]->value = (entry_value);                                        \
    } while (0)

static int64_t requested_cpus(const json_t *pod, const json_t *container)
{
    int64_t millicpus = container_request_milli(container, "cpu");

    if (millicpus <= 0 && pod_is_reclaimed(pod))
        millicpus = container_request_milli(container, RECLAIMED_MILLICPU) / 1000;
    return millicpus <= 0 ? 0 : (millicpus - 1) / 1000 + 1;
}

bool next_announced_container(const json_t *pod, size_t *cursor, struct pod_container *out)
{
    return *cursor < MAX_ANNOUNCED_CONTAINERS && pod_next_container(pod, cursor, out);
}

/* The level that goes with the container's pool in the checkpoint, whatever its pod asks for. */
static const char *qos_level(const json_t *pod, enum qos_pool pool)
{
    const char *asked = pod_annotation(pod, KATALYST_QOS);

    if (pool == QOS_DEDICATED)
        return "dedicated_cores";
    return text_has_word("reclaimed_cores system_cores", asked) ? asked : "shared_cores";
}

struct grpc_stream *call_add_container(struct grpc_channel *channel, const json_t *pod,
                                       const struct pod_container *container, enum qos_pool pool,
                                       struct error *err)
{
    json_t *labels = json_at(pod, "metadata.labels"), *value;
    json_t *annotations = json_at(pod, "metadata.annotations");
    const char *level = qos_level(pod, pool), *key;
    Cpuadvisor__Container request = CPUADVISOR__CONTAINER__INIT;
    AUTO_ARENA struct arena arena = { 0 };

    request.pod_uid = (char *)json_text(pod, "metadata.uid");
    request.pod_namespace = (char *)json_text(pod, "metadata.namespace");
    request.pod_name = (char *)json_text(pod, "metadata.name");
    request.container_name = (char *)container->name;
    request.container_type = container->runs_once ? CPUADVISOR__CONTAINER__TYPE__INIT
                             : container->is_init || container->index > 0
                                 ? CPUADVISOR__CONTAINER__TYPE__SIDECAR
                                 : CPUADVISOR__CONTAINER__TYPE__MAIN;
    request.container_index = container->index;
    request.qos_level = (char *)level;
    request.request_quantity = (uint64_t)requested_cpus(pod, container->json);

    request.labels = new_list(&arena, json_object_size(labels));
    json_object_foreach (labels, key, value)
        MAP_ADD(&arena, &request, labels, container__labels_entry, (char *)key,
                (char *)json_string_value(value));
    request.annotations = new_list(&arena, json_object_size(annotations));
    json_object_foreach (annotations, key, value)
        MAP_ADD(&arena, &request, annotations, container__annotations_entry, (char *)key,
                (char *)(text_equal(key, KATALYST_QOS) ? level : json_string_value(value)));
    return grpc_start(channel, "/cpuadvisor.CPUAdvisor/AddContainer", &request.base, err);
}

struct grpc_stream *call_remove_pod(struct grpc_channel *channel, const char *uid,
                                    struct error *err)
{
    Cpuadvisor__Pod request = CPUADVISOR__POD__INIT;

    request.pod_uid = (char *)uid;
    return grpc_start(channel, "/cpuadvisor.CPUAdvisor/RemovePod", &request.base, err);
}

static void add_zone(struct arena *arena, Cpuadvisor__Placement *placement, uint32_t zone,
                     const struct cpus *cpus)
{
    if (cpus_empty(cpus))
        return;

    char *list = keep(arena, cpus_format(cpus));
    MAP_ADD(arena, placement, topology_aware_assignments,
            placement__topology_aware_assignments_entry, zone, list);
    MAP_ADD(arena, placement, original_topology_aware_assignments,
            placement__original_topology_aware_assignments_entry, zone, list);
}

static Cpuadvisor__Placement *new_placement(struct arena *arena, const struct rows *view,
                                            enum qos_pool pool, const struct cpus *cpus)
{
    Cpuadvisor__Placement *placement = new_message(arena, &cpuadvisor__placement__descriptor);
    size_t zones = ROW_COUNT(view, zone);

    placement->owner_pool_name = (char *)qos_pool_name(pool);
    placement->topology_aware_assignments = new_list(arena, zones + 1);
    placement->original_topology_aware_assignments = new_list(arena, zones + 1);
    ROW_EACH (view, zone, zone) {
        struct cpus here = *cpus;
        cpus_intersect(&here, &zone->cpus);
        add_zone(arena, placement, zone->id, &here);
    }
    if (zones == 0)
        add_zone(arena, placement, 0, cpus);
    return placement;
}

static Cpuadvisor__Placements *add_entry(struct arena *arena, Cpuadvisor__Checkpoint *checkpoint,
                                         const char *name, size_t count)
{
    Cpuadvisor__Placements *entry = new_message(arena, &cpuadvisor__placements__descriptor);

    entry->entries = new_list(arena, count);
    MAP_ADD(arena, checkpoint, entries, checkpoint__entries_entry, (char *)name, entry);
    return entry;
}

static void add_pool(struct arena *arena, Cpuadvisor__Checkpoint *checkpoint,
                     const struct rows *view, enum qos_pool pool, const struct cpus *cpus)
{
    Cpuadvisor__Placement *placement = new_placement(arena, view, pool, cpus);
    Cpuadvisor__Placements *entry = add_entry(arena, checkpoint, qos_pool_name(pool), 1);

    MAP_ADD(arena, entry, entries, placements__entries_entry, "", placement);
    ROW_EACH (view, pool, pool_row)
        if (qos_pool_of_claim(pool_row->claim.kind) == pool)
            placement->power_profile = (char *)pool_row->claim.profile;

    const struct effective_profile_row *profile =
        effective_profile_find(view, placement->power_profile);
    placement->min_khz = profile ? profile->min_khz : 0;
    placement->max_khz = profile ? profile->max_khz : 0;
}

/* `pool_placements` has each pool's placement for a container without CPUs of its own. */
static void add_pod(struct arena *arena, Cpuadvisor__Checkpoint *checkpoint,
                    const struct rows *view, const struct object *pod,
                    Cpuadvisor__Placement *const pool_placements[QOS_POOLS])
{
    Cpuadvisor__Placements *entry =
        add_entry(arena, checkpoint, pod->uid, MAX_ANNOUNCED_CONTAINERS);
    struct pod_container container;
    const struct cpus *cpus;

    for (size_t cursor = 0; next_announced_container(pod->json, &cursor, &container);) {
        enum qos_pool pool = qos_place(view, pod, &container, &cpus);
        if (!container.runs_once)
            MAP_ADD(arena, entry, entries, placements__entries_entry, (char *)container.name,
                    cpus ? new_placement(arena, view, pool, cpus) : pool_placements[pool]);
    }
}

void checkpoint_pack(const struct rows *view, struct buffer *out)
{
    Cpuadvisor__Checkpoint checkpoint = CPUADVISOR__CHECKPOINT__INIT;
    AUTO_ARENA struct arena arena = { 0 };
    struct qos_split split = qos_split(view);
    bool has_reclaim = !cpus_empty(&split.of[QOS_RECLAIM]);
    Cpuadvisor__Placement *share = new_placement(&arena, view, QOS_SHARE, &split.of[QOS_SHARE]);
    const struct cpus unknown = { 0 };
    Cpuadvisor__Placement *const pool_placements[QOS_POOLS] = {
        [QOS_SHARE] = share,
        [QOS_RECLAIM] =
            has_reclaim ? new_placement(&arena, view, QOS_RECLAIM, &split.of[QOS_RECLAIM]) : share,
        [QOS_DEDICATED] = new_placement(&arena, view, QOS_DEDICATED, &unknown),
    };

    checkpoint.entries = new_list(&arena, QOS_POOLS + view->of[KIND_NODE_POD].count);
    for (enum qos_pool pool = 0; pool <= QOS_RESERVE; pool++)
        if (pool != QOS_RECLAIM || has_reclaim)
            add_pool(&arena, &checkpoint, view, pool, &split.of[pool]);
    OBJECT_EACH (view, KIND_NODE_POD, pod)
        add_pod(&arena, &checkpoint, view, pod, pool_placements);
    grpc_pack(&checkpoint.base, out);
}
