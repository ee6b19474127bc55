/* The Node's extended resources: one for each exclusive profile, and the reclaimed resources. */
#include "node.h"
#include "wattle/kube/quantity.h"
#include "wattle/model/pod.h"
#include "wattle/model/qos.h"

json_t *node_profile_capacity(const struct rows *in)
{
    json_t *capacity = json_object();

    ROW_EACH (in, effective_profile, profile)
        if (!profile->shared)
            json_object_set_new(capacity, profile->name, json_integer(profile->capacity_cpus));
    return capacity;
}

static int64_t units_at(const json_t *resources, const char *name)
{
    int64_t millis = quantity_millis(json_object_get(resources, name));
    return millis < 0 ? -1 : millis / 1000;
}

/* Until `reclaim` first reports, the Node keeps its values, capped by what the machine has. */
static void add_reclaimed(const struct rows *in, const json_t *capacity, json_t *wanted)
{
    const struct reclaim_row *reclaim = ROW_FIRST(in, reclaim);
    bool reported = reclaim && reclaim->reported;
    int64_t millicpus = INT64_C(1000) * cpus_count(&ROW_FIRST(in, machine)->online);
    int64_t bytes = units_at(capacity, "memory");

    millicpus = MIN(millicpus, reported ? reclaim->advertised.millicpus
                                        : units_at(capacity, RECLAIMED_MILLICPU));
    bytes = MIN(bytes < 0 ? MAX_RESERVE_UNITS : bytes,
                reported ? reclaim->advertised.memory_bytes : units_at(capacity, RECLAIMED_MEMORY));
    if (millicpus >= 0)
        json_object_set_new(wanted, RECLAIMED_MILLICPU, json_integer(millicpus));
    if (bytes >= 0)
        json_object_set_new(wanted, RECLAIMED_MEMORY, json_integer(bytes));
}

static bool is_admitted(const struct rows *in, const struct object *pod)
{
    size_t grants;

    if (json_at(pod->status, "startTime") || pod_has_started(pod->json))
        return true;
    pod_grants(in, pod->uid, &grants);
    return grants > 0;
}

/* Adds a pod's requests to the sums for each resource. */
static void add_requests(json_t *sums, const struct object *pod)
{
    const char *name;
    json_t *units;

    json_object_foreach (json_at(pod->json, POD_REQUESTS), name, units) {
        json_int_t sum = json_integer_value(json_object_get(sums, name)) +
                         CLAMP(json_integer_value(units), 0, MAX_RESERVE_UNITS);
        json_object_set_new_nocheck(sums, name, json_integer(MIN(sum, MAX_RESERVE_UNITS)));
    }
}

/*
 * A restarted kubelet admits its pods again, and fails those that no longer fit. So no capacity may
 * fall below the pods' requests. A pod that is not admitted yet can keep a capacity from falling
 * but cannot raise it, or binding a pod to the node would get round the capacity.
 */
static void cover_requests(const struct rows *in, const json_t *capacity, json_t *wanted)
{
    AUTO_JSON json_t *admitted = json_object();
    AUTO_JSON json_t *waiting = json_object();
    const char *name;
    json_t *units;

    OBJECT_EACH (in, KIND_POD, pod)
        add_requests(is_admitted(in, pod) ? admitted : waiting, pod);
    json_object_foreach (wanted, name, units) {
        int64_t advertised = units_at(capacity, name);
        int64_t least = json_integer_value(json_object_get(admitted, name));
        int64_t requested =
            json_object_get(admitted, ANY_RESOURCE) && text_after(name, RESOURCE_PREFIX)
                ? advertised
                : MIN(least + json_integer_value(json_object_get(waiting, name)),
                      MAX_RESERVE_UNITS);
        least = MAX(least, MIN(requested, advertised));
        if (json_integer_value(units) < least)
            json_object_set_new(wanted, name, json_integer(least));
    }
}

/* The patch for one of the Node's resource lists, or NULL if the list needs no change. */
static json_t *resources_patch(json_t *resources, json_t *wanted)
{
    AUTO_JSON json_t *patch = json_object();
    const char *name;
    json_t *value;

    json_object_foreach (resources, name, value)
        if (resource_is_advertised(name) && !json_object_get(wanted, name))
            json_object_set_new(patch, name, json_null());
    json_object_foreach (wanted, name, value) {
        json_int_t units = json_integer_value(value);
        if (quantity_millis(json_object_get(resources, name)) != 1000 * units)
            json_object_set_new(
                patch, name,
                quantity_json(quantity_of_units(units, text_equal(name, RECLAIMED_MEMORY))));
    }
    return json_object_size(patch) ? json_incref(patch) : NULL;
}

void node_advertise(struct pass *pass, const struct object *node, enum phase phase)
{
    const struct settings_row *settings = ROW_FIRST(pass->in, settings);
    json_t *capacity = json_at(node->status, "capacity"), *cpus;
    AUTO_JSON json_t *by_profile = node_profile_capacity(pass->in);
    AUTO_JSON json_t *wanted = json_object();
    const char *profile;

    json_object_foreach (by_profile, profile, cpus) {
        AUTO_FREE char *name = text_format(RESOURCE_PREFIX "%s", profile);
        json_object_set(wanted, name, cpus);
    }
    if (settings && settings->reclaim && phase != PHASE_RELEASED)
        add_reclaimed(pass->in, capacity, wanted);
    cover_requests(pass->in, capacity, wanted);

    /* The scheduler reads `allocatable`, and the kubelet takes up to 10 s to copy `capacity`. */
    json_t *patch = resources_patch(capacity, wanted);
    if (patch)
        request_patch_status(
            pass->out, node,
            json_pack("{so,so*}", "capacity", patch, "allocatable",
                      resources_patch(json_at(node->status, "allocatable"), wanted)));
}
