#include "pinning.h"

#include <stdlib.h>

#include "allocation.h"
#include "pick.h"
#include "wattle/model/qos.h"
#include "wattle/model/settings.h"

/* What is left of the pin rows after one for each pod and one for each dedicated CPU. */
enum { MAX_NUMA_CONTAINERS = MAX_CLAIMS - MAX_PODS - MAX_CPUS };

/* Moves up to `count` CPUs from `free_cpus` to `reserved`, starting with the first zone. */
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
    int64_t count = *kubelet->reserved_cpus_text ? 0 : howmany(kubelet->reserved_millicpus, 1000);
    struct cpus reserved = kubelet->reserved_cpus, free_cpus = layout->online;

    cpus_intersect(&reserved, &layout->online);
    reserve(layout, count, &free_cpus, &reserved);
    return reserved;
}

/* If the kubelet reserves only a number of CPUs, hotplug shifts the set. Placed pods never move. */
static void reserve_around_pods(struct allocation *alloc)
{
    struct cpus *reserved = &alloc->sets->reserved;

    *reserved = pinning_reserved(alloc->layout, alloc->pinning->kubelet);
    uint32_t count = cpus_count(reserved);
    cpus_subtract(reserved, &alloc->sets->dedicated);
    cpus_subtract(&alloc->free_cpus, reserved);
    reserve(alloc->layout, count - cpus_count(reserved), &alloc->free_cpus, reserved);
}

/* Takes over what the kubelet's static policy has reserved and handed out. */
static void follow_kubelet(struct allocation *alloc)
{
    struct pinning_row *sets = alloc->sets;

    sets->reserved = qos_system_cpus(alloc->in);
    sets->dedicated = ROW_FIRST(alloc->in, cpu_manager)->granted;
    ROW_EACH (alloc->in, grant, grant)
        cpus_merge(&sets->dedicated, &grant->cpus);
    ROW_EACH (alloc->in, unknown_holder, holder)
        cpus_merge(&sets->dedicated, &holder->cpus);

    cpus_subtract(&alloc->free_cpus, &sets->reserved);
    cpus_subtract(&alloc->free_cpus, &sets->dedicated);
    cpus_subtract(&sets->shared, &sets->dedicated);
    if (alloc->pinning->kubelet->strict_reservation)
        cpus_subtract(&sets->shared, &sets->reserved);
}

static json_t *containers_of(const struct object *pod)
{
    return json_at(pod->spec, "containers");
}

static uint32_t count_pinnable(const struct object *pod)
{
    uint32_t count = 0;

    JSON_EACH (containers_of(pod), container)
        count += container_pinnable_cpus(container) > 0;
    return count;
}

static bool accept_zones(struct allocation *alloc, const struct object *pod,
                         const struct cpu_request *request, const json_t *placement)
{
    uint32_t total = 0, containers = alloc->numa_containers + count_pinnable(pod);

    ZONES_EACH (alloc->layout, zone)
        total += cpus_empty(&zone->cpus) ? 0 : placed_in_zone(placement, zone);
    if (total != request->cpus || containers > MAX_NUMA_CONTAINERS)
        return false;
    alloc->numa_containers = containers;
    ZONES_EACH (alloc->layout, zone)
        alloc->numa_load_cpus[zone - alloc->layout->zones] += placed_in_zone(placement, zone);
    return true;
}

static bool accept_cpus(struct allocation *alloc, const struct object *pod,
                        const struct cpu_request *request, const json_t *placement)
{
    struct cpus left = alloc->free_cpus, all = { 0 }, shared = alloc->sets->shared;

    JSON_EACH (containers_of(pod), container) {
        struct cpus cpus = placed_cpus(placement, container);
        struct cpus missing = cpus;
        cpus_subtract(&missing, &left);
        if (!cpus_empty(&missing) || cpus_count(&cpus) != container_pinnable_cpus(container))
            return false;
        cpus_subtract(&left, &cpus);
        cpus_merge(&all, &cpus);
    }
    if (request->policy == CPU_POLICY_EXCLUSIVE)
        cpus_subtract(&shared, &all);
    if (cpus_empty(&shared))
        return false;

    alloc->free_cpus = left;
    alloc->sets->shared = shared;
    cpus_merge(&alloc->sets->dedicated, &all);
    return true;
}

/* Records a placement if it matches the pod's request and its CPUs are available. */
static bool accept_placement(struct allocation *alloc, const struct object *pod,
                             const struct cpu_request *request, json_t *placement)
{
    bool accepted =
        cpu_policy_named(json_text(placement, "policy")) == request->policy &&
        (request->policy == CPU_POLICY_NUMA ? accept_zones(alloc, pod, request, placement)
                                            : accept_cpus(alloc, pod, request, placement));
    return accepted && json_object_set(alloc->placements, pod_local_uid(pod->json), placement) == 0;
}

static uint32_t spare_cpus_in(const struct allocation *alloc, const struct zone *zone)
{
    uint32_t free_count = zone_count_cpus(zone, &alloc->free_cpus);
    return free_count - MIN(free_count, alloc->numa_load_cpus[zone - alloc->layout->zones]);
}

/* Sets the request's quotas as Crane's scheduler would: the zone with most spare CPUs first. */
static int choose_zones(const struct allocation *alloc, struct cpu_request *request,
                        struct error *err)
{
    const struct layout *layout = alloc->layout;
    uint32_t left = request->cpus;

    request->quotas = xcalloc(layout->zone_count, sizeof *request->quotas);
    while (left > 0) {
        uint32_t most = 0;
        size_t best = 0;
        for (size_t i = 0; i < layout->zone_count; i++) {
            uint32_t room = request->quotas[i] ? 0 : spare_cpus_in(alloc, &layout->zones[i]);
            best = room > most ? i : best;
            most = MAX(most, room);
        }
        if (most < left && request->aware)
            return error_set(err, ENOSPC,
                             "no NUMA zone has %u free CPUs, and " AWARENESS " asks for one zone",
                             request->cpus);
        if (most == 0)
            return error_set(err, ENOSPC, "the node does not have %u free CPUs", request->cpus);
        left -= request->quotas[best] = MIN(left, most);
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
static json_t *assign_cpus(const struct allocation *alloc, const struct object *pod,
                           uint32_t *quotas)
{
    struct cpus left = alloc->free_cpus;
    json_t *containers = json_object();

    JSON_EACH (containers_of(pod), container) {
        uint32_t wanted = container_pinnable_cpus(container);
        struct cpus taken = { 0 };
        for (size_t i = 0; i < alloc->layout->zone_count && wanted > 0; i++) {
            struct cpus here = alloc->layout->zones[i].cpus;
            uint32_t count = MIN(wanted, quotas[i]);
            cpus_intersect(&here, &left);
            if (count)
                pick_cpus(alloc->layout, count, &here, &taken);
            quotas[i] -= count;
            wanted -= count;
        }
        cpus_subtract(&left, &taken);
        if (!cpus_empty(&taken))
            json_object_set_new(containers, json_text(container, "name"), json_cpu_list(&taken));
    }
    return containers;
}

static int place(struct allocation *alloc, const struct object *pod, struct cpu_request *request,
                 struct error *err)
{
    const struct layout *layout = alloc->layout;
    bool numa = request->policy == CPU_POLICY_NUMA;

    if (!request->quotas && choose_zones(alloc, request, err) < 0)
        return -err->code;
    ZONES_EACH (layout, zone) {
        uint32_t quota = request->quotas[zone - layout->zones];
        if (quota > zone_count_cpus(zone, numa ? &zone->cpus : &alloc->free_cpus))
            return error_set(err, ENOSPC,
                             "zone node%u does not have the %u free CPUs of its topology-result",
                             zone->id, quota);
    }

    if (request->policy == CPU_POLICY_EXCLUSIVE &&
        request->cpus >= cpus_count(&alloc->sets->shared))
        return error_set(err, ENOSPC, "it would leave the other pods no CPU");
    if (alloc->pinning->cannot_store)
        return error_set(err, EIO, "the agent cannot write to its state directory");

    AUTO_JSON json_t *placement = json_pack(
        "{ss,so}", "policy", cpu_policy_name(request->policy), numa ? "zones" : "containers",
        numa ? describe_zones(layout, request->quotas) : assign_cpus(alloc, pod, request->quotas));
    return accept_placement(alloc, pod, request, placement)
               ? 0
               : error_set(err, ENOSPC, "the node has too many containers of the numa policy");
}

static void place_or_report(struct allocation *alloc, const struct object *pod,
                            struct cpu_request *request)
{
    struct error err;

    if (place(alloc, pod, request, &err) == 0)
        return;
    error_wrap(&err, "it runs on shared CPUs for now");
    report_not_pinned(alloc, pod, SEVERITY_ERROR, err.text);
}

/* While a mirror pod is being replaced, two pods may share a local UID. The older one counts. */
static void list_distinct(const struct rows *pods, struct rows *out)
{
    AUTO_JSON json_t *listed = json_object();

    OBJECT_EACH (pods, KIND_NODE_POD, pod) {
        if (pod_is_unproven_mirror(pod->json) || json_object_get(listed, pod_local_uid(pod->json)))
            continue;
        json_object_set_new(listed, pod_local_uid(pod->json), json_true());
        rows_add_document(out, KIND_NODE_POD, json_incref(pod->json));
    }
}

json_t *pinning_decide(const struct pinning *pinning, const struct rows *in, struct rows *out)
{
    AUTO_POD_SELECTORS struct pod_selectors selectors = pod_selectors_of(in);
    AUTO_ROWS struct rows distinct = { 0 };
    list_distinct(in, &distinct);

    const struct layout *layout = pinning->layout;
    const struct object *node_pods = rows_at(&distinct, KIND_NODE_POD, 0);
    size_t count = MIN(distinct.of[KIND_NODE_POD].count, MAX_PODS);
    AUTO_FREE uint32_t *load_cpus = xcalloc(layout->zone_count, sizeof *load_cpus);
    AUTO_FREE struct cpu_request *requests = xcalloc(count, sizeof *requests);
    struct allocation alloc = { pinning,
                                layout,
                                ROW_ADD(out, pinning),
                                .numa_load_cpus = load_cpus,
                                .placements = json_object(),
                                .selectors = &selectors,
                                .in = in,
                                .out = out };

    alloc.sets->pools_only = pinning->pools_only;
    alloc.sets->beside_kubelet = pinning->beside_kubelet;
    alloc.sets->shared = layout->online;
    ZONES_EACH (layout, zone)
        cpus_merge(&alloc.free_cpus, &zone->cpus);
    cpus_subtract(&alloc.free_cpus, &pinning->kubelet->reserved_cpus);
    if (count < distinct.of[KIND_NODE_POD].count)
        problem_add(out, &this_node, SEVERITY_ERROR,
                    "topology.pinning: only the oldest %d pods of a node are pinned", MAX_PODS);

    /* Keep the existing placements first, so no new pod takes them. Then place the oldest first. */
    for (size_t i = 0; i < count && !pinning->pools_only; i++) {
        requests[i] =
            cpu_request_read(&node_pods[i], layout, pinning->settings, pinning->node_labels, out);
        if (requests[i].cpus)
            accept_placement(
                &alloc, &node_pods[i], &requests[i],
                json_object_get(pinning->earlier_pods, pod_local_uid(node_pods[i].json)));
    }
    if (pinning->beside_kubelet)
        follow_kubelet(&alloc);
    else
        reserve_around_pods(&alloc);
    for (size_t i = 0; i < count; i++)
        if (requests[i].cpus &&
            !json_object_get(alloc.placements, pod_local_uid(node_pods[i].json)))
            place_or_report(&alloc, &node_pods[i], &requests[i]);

    json_t *stored = json_pack("{so}", "pods", alloc.placements);
    json_set_unless_empty(stored, "pools", add_pools(&alloc, node_pods, count));
    for (size_t i = 0; i < count; i++) {
        add_pod_pins(&alloc, &node_pods[i], &requests[i]);
        cpu_request_free(&requests[i]);
    }
    if (ROW_COUNT(out, pin))
        qsort(out->of[ROW_pin].items, ROW_COUNT(out, pin), sizeof(struct pin_row), pin_compare);
    return stored;
}
