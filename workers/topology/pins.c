/* From placements to the rows that say which container runs where. */
#include "allocation.h"

struct cpus placed_cpus(const json_t *placement, const json_t *container)
{
    const char *list = json_label(json_at(placement, "containers"), json_text(container, "name"));
    struct cpus cpus;
    return cpus_parse(list, &cpus) < 0 ? (struct cpus){ 0 } : cpus;
}

uint32_t placed_in_zone(const json_t *placement, const struct zone *zone)
{
    AUTO_FREE char *id = text_format("%u", zone->id);
    json_int_t count = json_integer_value(json_object_get(json_at(placement, "zones"), id));
    return (uint32_t)CLAMP(count, 0, MAX_CPUS);
}

void report_not_pinned(struct allocation *alloc, const struct object *pod, enum severity severity,
                       const char *message)
{
    struct origin origin = origin_of(pod);
    struct problem_row *problem = problem_add(alloc->out, &origin, severity, "%s", message);
    TEXT_COPY(problem->reason, REASON_NOT_PINNED);
}

/* Returns false if `cpus` is empty, in which case the pin gets the shared CPUs. */
static bool add_pin(struct allocation *alloc, const struct object *pod, const char *container,
                    const struct cpus *cpus, bool dedicated)
{
    struct pin_row *pin = ROW_ADD(alloc->out, pin);

    pin->cpus = cpus_empty(cpus) ? alloc->sets->shared : *cpus;
    pin->dedicated = dedicated;
    TEXT_COPY(pin->local_uid, pod_local_uid(pod->json));
    TEXT_COPY(pin->container, container);
    if (dedicated) {
        struct grant_row *grant = ROW_ADD(alloc->out, grant);
        grant->cpus = *cpus;
        grant->source = GRANT_PINNING;
        TEXT_COPY(grant->pod_uid, pod->uid);
        TEXT_COPY(grant->container, container);
    }
    return !cpus_empty(cpus);
}

static void add_pool_pin(struct allocation *alloc, const struct object *pod, uint32_t pod_pool)
{
    struct pin_row *pin = ROW_ADD(alloc->out, pin);

    pin->cpus = ROW_AT(alloc->out, pod_pool, pod_pool - 1)->cpus;
    pin->pod_pool = pod_pool;
    TEXT_COPY(pin->local_uid, pod_local_uid(pod->json));
}

void add_pod_pins(struct allocation *alloc, const struct object *pod,
                  const struct cpu_request *request)
{
    const json_t *placement = json_object_get(alloc->placements, pod_local_uid(pod->json));
    const struct pinning_row *sets = alloc->sets;
    struct cpus unreserved = sets->shared, in_zones = { 0 };
    uint32_t pod_pool = pod_pool_of(alloc, pod);
    bool as_asked = true;

    cpus_subtract(&unreserved, &sets->reserved);
    if (pod_is_reclaimed(pod->json) && !cpus_empty(&sets->reclaim))
        add_pin(alloc, pod, "", &sets->reclaim, false);
    else if (pod_pool)
        add_pool_pin(alloc, pod, pod_pool);
    else if (request->exclude_reserved)
        as_asked = add_pin(alloc, pod, "", &unreserved, false);
    else if (pod_asks_for_profile(pod->json)) /* the `pod` worker waits for a pin */
        add_pin(alloc, pod, "", &sets->shared, false);

    ZONES_EACH (alloc->layout, zone)
        if (placement && placed_in_zone(placement, zone))
            cpus_merge(&in_zones, &zone->cpus);
    cpus_intersect(&in_zones, &unreserved);
    JSON_EACH (placement ? json_at(pod->spec, "containers") : NULL, container) {
        bool dedicated = request->policy != CPU_POLICY_NUMA;
        struct cpus cpus = dedicated ? placed_cpus(placement, container) : in_zones;
        if (container_pinnable_cpus(container))
            as_asked &= add_pin(alloc, pod, json_text(container, "name"), &cpus, dedicated);
    }

    if (!as_asked)
        report_not_pinned(
            alloc, pod, SEVERITY_WARNING,
            "none of the CPUs that it asks for is left, so it runs on any shared ones, "
            "reserved ones too");
    if (request->policy != CPU_POLICY_NONE && json_is_true(json_at(pod->json, POD_TRIMMED)))
        report_not_pinned(
            alloc, pod, SEVERITY_WARNING,
            "it has more containers than the agent follows; the rest run on shared CPUs");
}
