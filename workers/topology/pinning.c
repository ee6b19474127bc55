#include "pinning.h"

#include <stdlib.h>

#include "pick.h"
#include "round.h"
#include "wattle/model/settings.h"

/* Each has a pin row, as has each pod and each container with CPUs of its own. */
enum { MAX_NUMA_CONTAINERS = MAX_CLAIMS - MAX_PODS - MAX_CPUS };

/* Moves up to `count` CPUs, from the first zones that have any. */
static void reserve(const struct layout *layout, int64_t count, struct cpus *free_cpus,
                    struct cpus *reserved)
{
    ZONES_EACH (layout, zone) {
        struct cpus here = zone->cpus;
        cpus_intersect(&here, free_cpus);
        uint32_t taken = (uint32_t)CLAMP(count, 0, cpus_count(&here));
        if (taken)
            pick_cpus(layout, taken, &here, reserved);
        count -= taken;
    }
    cpus_subtract(free_cpus, reserved);
}

struct cpus pinning_reserved(const struct layout *layout, const struct kubelet_config_row *kubelet)
{
    int64_t count = *kubelet->reserved_cpus_text ? 0 : (kubelet->reserved_millicpus + 999) / 1000;
    struct cpus reserved = kubelet->reserved_cpus, free_cpus = layout->online;

    cpus_intersect(&reserved, &layout->online);
    reserve(layout, count, &free_cpus, &reserved);
    return reserved;
}

/* Where the kubelet reserves only a number, the choice shifts as CPUs come and go. No pod yields.
 */
static void reserve_around_pods(struct round *round)
{
    struct cpus *reserved = &round->sets->reserved;

    *reserved = pinning_reserved(round->layout, round->pinning->kubelet);
    uint32_t count = cpus_count(reserved);
    cpus_subtract(reserved, &round->sets->dedicated);
    cpus_subtract(&round->free_cpus, reserved);
    reserve(round->layout, count - cpus_count(reserved), &round->free_cpus, reserved);
}

static json_t *containers_of(const struct object *pod)
{
    return json_at(pod->spec, "containers");
}

static uint32_t count_eligible(const struct object *pod)
{
    uint32_t count = 0;

    JSON_EACH (containers_of(pod), container)
        count += needs_of_container(container) > 0;
    return count;
}

static bool keep_zones(struct round *round, const struct object *pod, const struct needs *needs,
                       const json_t *placement)
{
    uint32_t total = 0, containers = round->numa_containers + count_eligible(pod);

    ZONES_EACH (round->layout, zone)
        total += cpus_empty(&zone->cpus) ? 0 : placed_in_zone(placement, zone);
    if (total != needs->cpus || containers > MAX_NUMA_CONTAINERS)
        return false;
    round->numa_containers = containers;
    ZONES_EACH (round->layout, zone)
        round->numa_load_cpus[zone - round->layout->zones] += placed_in_zone(placement, zone);
    return true;
}

static bool keep_cpus(struct round *round, const struct object *pod, const struct needs *needs,
                      const json_t *placement)
{
    struct cpus left = round->free_cpus, all = { 0 }, shared = round->sets->shared;

    JSON_EACH (containers_of(pod), container) {
        struct cpus cpus = placed_cpus(placement, container);
        struct cpus missing = cpus;
        cpus_subtract(&missing, &left);
        if (!cpus_empty(&missing) || cpus_count(&cpus) != needs_of_container(container))
            return false;
        cpus_subtract(&left, &cpus);
        cpus_merge(&all, &cpus);
    }
    if (needs->policy == CPU_POLICY_EXCLUSIVE)
        cpus_subtract(&shared, &all);
    if (cpus_empty(&shared))
        return false;

    round->free_cpus = left;
    round->sets->shared = shared;
    cpus_merge(&round->sets->dedicated, &all);
    return true;
}

/* Enters a placement in the books, if it is what the pod needs and its CPUs are to be had. */
static bool keep(struct round *round, const struct object *pod, const struct needs *needs,
                 json_t *placement)
{
    bool kept = cpu_policy_named(json_text(placement, "policy")) == needs->policy &&
                (needs->policy == CPU_POLICY_NUMA ? keep_zones(round, pod, needs, placement)
                                                  : keep_cpus(round, pod, needs, placement));
    return kept && json_object_set(round->placements, pod_local_uid(pod->json), placement) == 0;
}

static uint32_t room_in(const struct round *round, const struct zone *zone)
{
    uint32_t free_count = zone_count_cpus(zone, &round->free_cpus);
    return free_count - MIN(free_count, round->numa_load_cpus[zone - round->layout->zones]);
}

/* As Crane's scheduler would: the zone with the most room first. */
static int choose_zones(const struct round *round, struct needs *needs, struct error *err)
{
    const struct layout *layout = round->layout;
    uint32_t left = needs->cpus;

    needs->quotas = xcalloc(layout->zone_count, sizeof *needs->quotas);
    while (left > 0) {
        uint32_t most = 0;
        size_t best = 0;
        for (size_t i = 0; i < layout->zone_count; i++) {
            uint32_t room = needs->quotas[i] ? 0 : room_in(round, &layout->zones[i]);
            best = room > most ? i : best;
            most = MAX(most, room);
        }
        if (most < left && needs->aware)
            return error_set(err, ENOSPC,
                             "no NUMA zone has %u free CPUs, and " AWARENESS " asks for one zone",
                             needs->cpus);
        if (most == 0)
            return error_set(err, ENOSPC, "the node does not have %u free CPUs", needs->cpus);
        left -= needs->quotas[best] = MIN(left, most);
    }
    return 0;
}

static json_t *describe_zones(const struct layout *layout, const uint32_t *quotas)
{
    json_t *zones = json_object();

    for (size_t i = 0; i < layout->zone_count; i++) {
        AUTO_FREE char *id = text_format("%u", layout->zones[i].id);
        if (quotas[i])
            json_object_set_new(zones, id, json_integer(quotas[i]));
    }
    return zones;
}

/* Each container gets CPUs of its own, so that each can have its own profile. Uses up `quotas`. */
static json_t *deal_cpus(const struct round *round, const struct object *pod, uint32_t *quotas)
{
    struct cpus left = round->free_cpus;
    json_t *containers = json_object();

    JSON_EACH (containers_of(pod), container) {
        uint32_t wanted = needs_of_container(container);
        struct cpus taken = { 0 };
        for (size_t i = 0; i < round->layout->zone_count && wanted > 0; i++) {
            struct cpus here = round->layout->zones[i].cpus;
            uint32_t count = MIN(wanted, quotas[i]);
            cpus_intersect(&here, &left);
            if (count)
                pick_cpus(round->layout, count, &here, &taken);
            quotas[i] -= count;
            wanted -= count;
        }
        cpus_subtract(&left, &taken);
        if (!cpus_empty(&taken))
            json_object_set_new(containers, json_text(container, "name"), json_cpu_list(&taken));
    }
    return containers;
}

static int place(struct round *round, const struct object *pod, struct needs *needs,
                 struct error *err)
{
    const struct layout *layout = round->layout;
    bool numa = needs->policy == CPU_POLICY_NUMA;

    if (!needs->quotas && choose_zones(round, needs, err) < 0)
        return -err->code;
    ZONES_EACH (layout, zone) {
        uint32_t quota = needs->quotas[zone - layout->zones];
        if (quota > zone_count_cpus(zone, numa ? &zone->cpus : &round->free_cpus))
            return error_set(err, ENOSPC,
                             "zone node%u does not have the %u free CPUs of its topology-result",
                             zone->id, quota);
    }

    if (needs->policy == CPU_POLICY_EXCLUSIVE && needs->cpus >= cpus_count(&round->sets->shared))
        return error_set(err, ENOSPC, "it would leave the other pods no CPU");
    if (round->pinning->cannot_store)
        return error_set(err, EIO, "the agent cannot write to its state directory");

    AUTO_JSON json_t *placement = json_pack(
        "{ss,so}", "policy", cpu_policy_name(needs->policy), numa ? "zones" : "containers",
        numa ? describe_zones(layout, needs->quotas) : deal_cpus(round, pod, needs->quotas));
    return keep(round, pod, needs, placement)
               ? 0
               : error_set(err, ENOSPC, "the node has too many containers of the numa policy");
}

static void place_or_tell(struct round *round, const struct object *pod, struct needs *needs)
{
    struct error err;

    if (place(round, pod, needs, &err) == 0)
        return;
    error_wrap(&err, "it runs on shared CPUs for now");
    round_tell(round, pod, SEVERITY_ERROR, err.text);
}

/*
 * Anybody can create a pod with a static pod's hash, or with any other, and the kubelet neither
 * admits nor runs it. But only the kubelet reports a pod's status.
 */
static bool is_unproven_mirror(const json_t *pod)
{
    return json_object_get(json_at(pod, "metadata.annotations"), "kubernetes.io/config.mirror") &&
           json_array_size(json_at(pod, "status.containerStatuses")) == 0;
}

/* While a static pod's mirror is being replaced there may be two. The older counts. */
static void list_distinct(const struct rows *pods, struct rows *out)
{
    AUTO_JSON json_t *listed = json_object();

    OBJECT_EACH (pods, KIND_NODE_POD, pod) {
        if (is_unproven_mirror(pod->json) || json_object_get(listed, pod_local_uid(pod->json)))
            continue;
        json_object_set_new(listed, pod_local_uid(pod->json), json_true());
        rows_add_document(out, KIND_NODE_POD, json_incref(pod->json));
    }
}

json_t *pinning_decide(const struct pinning *pinning, const struct rows *pods,
                       const json_t *earlier, struct rows *out)
{
    AUTO_ROWS struct rows distinct = { 0 };
    list_distinct(pods, &distinct);

    const struct layout *layout = pinning->layout;
    const struct object *node_pods = rows_at(&distinct, KIND_NODE_POD, 0);
    size_t count = MIN(distinct.of[KIND_NODE_POD].count, MAX_PODS);
    AUTO_FREE uint32_t *load_cpus = xcalloc(layout->zone_count, sizeof *load_cpus);
    AUTO_FREE struct needs *needs = xcalloc(count, sizeof *needs);
    struct round round = { pinning,
                           layout,
                           ROW_ADD(out, pinning),
                           .numa_load_cpus = load_cpus,
                           .placements = json_object(),
                           .out = out };

    round.sets->shared = layout->online;
    ZONES_EACH (layout, zone)
        cpus_merge(&round.free_cpus, &zone->cpus);
    cpus_subtract(&round.free_cpus, &pinning->kubelet->reserved_cpus);
    if (count < distinct.of[KIND_NODE_POD].count)
        problem_add(out, &this_node, SEVERITY_ERROR,
                    "topology.pinning: only the oldest %d pods of a node are pinned", MAX_PODS);

    /* First those that have a place, so that no newcomer can take it. Then the oldest first. */
    for (size_t i = 0; i < count; i++) {
        needs[i] = needs_read(&node_pods[i], layout, pinning->settings, pinning->node_labels, out);
        if (needs[i].cpus)
            keep(&round, &node_pods[i], &needs[i],
                 json_object_get(earlier, pod_local_uid(node_pods[i].json)));
    }
    reserve_around_pods(&round);
    for (size_t i = 0; i < count; i++)
        if (needs[i].cpus && !json_object_get(round.placements, pod_local_uid(node_pods[i].json)))
            place_or_tell(&round, &node_pods[i], &needs[i]);
    round_add_pool(&round);
    for (size_t i = 0; i < count; i++) {
        round_add_pins(&round, &node_pods[i], &needs[i]);
        needs_free(&needs[i]);
    }
    if (ROW_COUNT(out, pin))
        qsort(out->of[ROW_pin].items, ROW_COUNT(out, pin), sizeof(struct pin_row), pin_compare);
    return round.placements;
}
