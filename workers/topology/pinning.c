#include "pinning.h"

#include <stdlib.h>

#include "needs.h"
#include "pick.h"
#include "wattle/settings.h"

struct round {
    const struct pinning *pinning;
    const struct layout *layout;
    struct pinning_row *sets;
    struct cpus free_cpus;
    uint32_t *numa_load_cpus; /* by index of zone: what the pods of the numa policy ask for */
    json_t *placements;
    struct rows *out;
};

struct cpus pinning_reserved(const struct layout *layout, const struct kubelet_config_row *kubelet)
{
    int64_t left = *kubelet->reserved_cpus_text ? 0 : (kubelet->reserved_millicpus + 999) / 1000;
    struct cpus reserved = kubelet->reserved_cpus;

    cpus_intersect(&reserved, &layout->online);
    ZONES_EACH (layout, zone) {
        struct cpus free_cpus = zone->cpus;
        uint32_t count = (uint32_t)CLAMP(left, 0, cpus_count(&zone->cpus));
        if (count)
            pick_cpus(layout, count, &free_cpus, &reserved);
        left -= count;
    }
    return reserved;
}

static json_t *containers_of(const struct object *pod)
{
    return json_at(pod->spec, "containers");
}

/* Empty if it has none there, or they cannot be read. */
static struct cpus placed_cpus(const json_t *placement, const json_t *container)
{
    const char *list = json_label(json_at(placement, "containers"), json_text(container, "name"));
    struct cpus cpus;
    return cpus_parse(list, &cpus) < 0 ? (struct cpus){ 0 } : cpus;
}

static uint32_t placed_in_zone(const json_t *placement, const struct zone *zone)
{
    AUTO_FREE char *id = text_format("%u", zone->id);
    json_int_t count = json_integer_value(json_object_get(json_at(placement, "zones"), id));
    return (uint32_t)CLAMP(count, 0, MAX_CPUS);
}

static bool keep_zones(struct round *round, const struct needs *needs, const json_t *placement)
{
    uint32_t total = 0;

    ZONES_EACH (round->layout, zone)
        total += cpus_empty(&zone->cpus) ? 0 : placed_in_zone(placement, zone);
    if (total != needs->cpus)
        return false;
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
                (needs->policy == CPU_POLICY_NUMA ? keep_zones(round, needs, placement)
                                                  : keep_cpus(round, pod, needs, placement));
    return kept && json_object_set(round->placements, pod_local_uid(pod->json), placement) == 0;
}

static uint32_t room_in(const struct round *round, const struct zone *zone)
{
    uint32_t free_count = zone_count_cpus(zone, &round->free_cpus);
    return free_count - LESSER(free_count, round->numa_load_cpus[zone - round->layout->zones]);
}

/* As Crane's scheduler would: the zone with the most room first. */
static int choose_zones(const struct round *round, struct needs *needs, struct error *err)
{
    const struct layout *layout = round->layout;
    uint32_t left = needs->cpus;

    needs->quotas = allocate(layout->zone_count, sizeof *needs->quotas);
    while (left > 0) {
        uint32_t most = 0;
        size_t best = 0;
        for (size_t i = 0; i < layout->zone_count; i++) {
            uint32_t room = needs->quotas[i] ? 0 : room_in(round, &layout->zones[i]);
            best = room > most ? i : best;
            most = GREATER(most, room);
        }
        if (most < left && needs->aware)
            return error_set(err, ENOSPC,
                             "no NUMA zone has %u free CPUs, and " AWARENESS " asks for one zone",
                             needs->cpus);
        if (most == 0)
            return error_set(err, ENOSPC, "the node does not have %u free CPUs", needs->cpus);
        left -= needs->quotas[best] = LESSER(left, most);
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
            uint32_t count = LESSER(wanted, quotas[i]);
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

    AUTO_JSON json_t *placement = json_pack(
        "{ss,so}", "policy", cpu_policy_name(needs->policy), numa ? "zones" : "containers",
        numa ? describe_zones(layout, needs->quotas) : deal_cpus(round, pod, needs->quotas));
    return keep(round, pod, needs, placement)
               ? 0
               : error_set(err, ENOSPC, "it would leave the other pods no CPU");
}

static void add_pin(struct round *round, const struct object *pod, const char *container,
                    const struct cpus *cpus, bool dedicated)
{
    struct pin_row *pin = ROW_ADD(round->out, pin);
    struct origin origin = origin_of(pod);

    if (cpus_empty(cpus)) {
        struct problem_row *problem = problem_add(round->out, &origin, SEVERITY_WARNING,
                                                  "none of the CPUs that it asks for is left, so "
                                                  "it runs on any shared ones, reserved ones too");
        TEXT_COPY(problem->reason, "NotPinned");
    }

    pin->cpus = cpus_empty(cpus) ? round->sets->shared : *cpus;
    pin->dedicated = dedicated;
    TEXT_COPY(pin->local_uid, pod_local_uid(pod->json));
    TEXT_COPY(pin->container, container);
}

static void add_pins(struct round *round, const struct object *pod, const struct needs *needs)
{
    const json_t *placement = json_object_get(round->placements, pod_local_uid(pod->json));
    const struct pinning_row *sets = round->sets;
    struct cpus unreserved = sets->shared, in_zones = { 0 };

    cpus_subtract(&unreserved, &sets->reserved);
    if (pod_is_reclaimed(pod->json) && !cpus_empty(&sets->reclaim))
        add_pin(round, pod, "", &sets->reclaim, false);
    else if (needs->exclude_reserved)
        add_pin(round, pod, "", &unreserved, false);
    else if (pod_matters(pod->json)) /* so that `pod` knows that it has been considered */
        add_pin(round, pod, "", &sets->shared, false);
    if (!placement)
        return;

    ZONES_EACH (round->layout, zone)
        if (placed_in_zone(placement, zone))
            cpus_merge(&in_zones, &zone->cpus);
    cpus_intersect(&in_zones, &unreserved);
    JSON_EACH (containers_of(pod), container) {
        bool dedicated = needs->policy != CPU_POLICY_NUMA;
        struct cpus cpus = dedicated ? placed_cpus(placement, container) : in_zones;
        if (needs_of_container(container))
            add_pin(round, pod, json_text(container, "name"), &cpus, dedicated);
    }
}

static void add_pool(struct round *round)
{
    const struct settings_row *settings = round->pinning->settings;
    uint32_t free_count = cpus_count(&round->free_cpus);
    struct pinning_row *sets = round->sets;

    /* The other pods keep at least one CPU that is not the system's. */
    if (!settings->reclaim || free_count == 0)
        return;
    sets->reclaim = pick_pool(round->layout, LESSER(round->pinning->pool_cpus, free_count - 1),
                              &round->free_cpus);
    cpus_subtract(&sets->shared, &sets->reclaim);
    if (cpus_empty(&sets->reclaim))
        return;

    struct claim_row *claim = ROW_ADD(round->out, claim);
    claim->origin = settings->origin;
    claim->kind = CLAIM_RECLAIM;
    claim->cpus = sets->reclaim;
    TEXT_COPY(claim->profile, settings->reclaim_profile);
}

static void tell_unplaced(struct round *round, const struct object *pod, const struct error *err)
{
    struct origin origin = origin_of(pod);
    struct problem_row *problem = problem_add(round->out, &origin, SEVERITY_ERROR,
                                              "it runs on shared CPUs for now: %s", err->text);
    TEXT_COPY(problem->reason, "NotPinned");
}

/* Any pod can carry a static pod's hash. Only the oldest of those that share one counts. */
static void list_distinct(const struct rows *pods, struct rows *out)
{
    AUTO_JSON json_t *listed = json_object();

    OBJECT_EACH (pods, KIND_TENANT, pod) {
        if (json_object_get(listed, pod_local_uid(pod->json)))
            continue;
        json_object_set_new(listed, pod_local_uid(pod->json), json_true());
        rows_add_document(out, KIND_TENANT, json_incref(pod->json));
    }
}

json_t *pinning_decide(const struct pinning *pinning, const struct rows *pods,
                       const json_t *earlier, struct rows *out)
{
    AUTO_ROWS struct rows distinct = { 0 };
    list_distinct(pods, &distinct);

    const struct layout *layout = pinning->layout;
    const struct object *tenants = rows_at(&distinct, KIND_TENANT, 0);
    size_t count = LESSER(distinct.of[KIND_TENANT].count, MAX_PODS);
    AUTO_FREE uint32_t *load_cpus = allocate(layout->zone_count, sizeof *load_cpus);
    AUTO_FREE struct needs *needs = allocate(count, sizeof *needs);
    struct round round = { pinning,
                           layout,
                           ROW_ADD(out, pinning),
                           .numa_load_cpus = load_cpus,
                           .placements = json_object(),
                           .out = out };
    struct error err;

    round.sets->shared = layout->online;
    round.sets->reserved = pinning_reserved(layout, pinning->kubelet);
    ZONES_EACH (layout, zone)
        cpus_merge(&round.free_cpus, &zone->cpus);
    cpus_subtract(&round.free_cpus, &round.sets->reserved);
    if (count < distinct.of[KIND_TENANT].count)
        problem_add(out, &this_node, SEVERITY_ERROR,
                    "topology.pinning: only the oldest %d pods of a node are pinned", MAX_PODS);

    /* First those that have a place, so that no newcomer can take it. Then the oldest first. */
    for (size_t i = 0; i < count; i++) {
        needs[i] = needs_read(&tenants[i], layout, pinning->settings, pinning->node_labels, out);
        if (needs[i].cpus)
            keep(&round, &tenants[i], &needs[i],
                 json_object_get(earlier, pod_local_uid(tenants[i].json)));
    }
    for (size_t i = 0; i < count; i++)
        if (needs[i].cpus && !json_object_get(round.placements, pod_local_uid(tenants[i].json)) &&
            place(&round, &tenants[i], &needs[i], &err) < 0)
            tell_unplaced(&round, &tenants[i], &err);
    add_pool(&round);
    for (size_t i = 0; i < count; i++) {
        add_pins(&round, &tenants[i], &needs[i]);
        needs_free(&needs[i]);
    }
    if (ROW_COUNT(out, pin))
        qsort(out->of[ROW_pin].items, ROW_COUNT(out, pin), sizeof(struct pin_row), pin_compare);
    return round.placements;
}
