/* The Node's extended resources: the profiles, and what is reclaimed. */
#include "node.h"
#include "wattle/pod.h"
#include "wattle/qos.h"
#include "wattle/quantity.h"

json_t *node_offered_capacity(const struct rows *in)
{
    json_t *capacity = json_object();

    ROW_EACH (in, offer, offer)
        if (!offer->shared)
            json_object_set_new(capacity, offer->name, json_integer(offer->capacity_cpus));
    return capacity;
}

static int64_t units_at(const json_t *resources, const char *name)
{
    int64_t millis = quantity_milli(json_label(resources, name));
    return millis < 0 ? -1 : millis / 1000;
}

/* Until the first report after a start, what the Node has stays, as far as it still exists. */
static void add_reclaimed(const struct rows *in, const json_t *capacity, json_t *wanted)
{
    const struct reclaim_row *reclaim = ROW_FIRST(in, reclaim);
    bool reported = reclaim && reclaim->reported;
    int64_t millicpus = INT64_C(1000) * cpus_count(&ROW_FIRST(in, machine)->online);
    int64_t bytes = units_at(capacity, "memory");

    millicpus = LESSER(millicpus, reported ? reclaim->advertised.millicpus
                                           : units_at(capacity, RECLAIMED_MILLICPU));
    bytes =
        LESSER(bytes < 0 ? MAX_RESERVE_UNITS : bytes,
               reported ? reclaim->advertised.memory_bytes : units_at(capacity, RECLAIMED_MEMORY));
    if (millicpus >= 0)
        json_object_set_new(wanted, RECLAIMED_MILLICPU, json_integer(millicpus));
    if (bytes >= 0)
        json_object_set_new(wanted, RECLAIMED_MEMORY, json_integer(bytes));
}

/* The patch for one of the Node's resource lists, or NULL if it is right. */
static json_t *resources_patch(json_t *resources, json_t *wanted)
{
    AUTO_JSON json_t *patch = json_object();
    const char *name;
    json_t *value;

    json_object_foreach (resources, name, value)
        if ((text_after(name, RESOURCE_PREFIX) ||
             text_has_word(RECLAIMED_MILLICPU " " RECLAIMED_MEMORY, name)) &&
            !json_object_get(wanted, name))
            json_object_set_new(patch, name, json_null());
    json_object_foreach (wanted, name, value) {
        json_int_t units = json_integer_value(value);
        if (quantity_milli(json_label(resources, name)) != 1000 * units)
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
    AUTO_JSON json_t *offered = node_offered_capacity(pass->in);
    AUTO_JSON json_t *wanted = json_object();
    const char *profile;

    json_object_foreach (offered, profile, cpus) {
        AUTO_FREE char *name = text_format(RESOURCE_PREFIX "%s", profile);
        json_object_set(wanted, name, cpus);
    }
    if (settings && settings->reclaim && phase != PHASE_RELEASED)
        add_reclaimed(pass->in, capacity, wanted);

    /* The kubelet would copy it to `allocatable`, which the scheduler reads, but only in 10 s. */
    json_t *patch = resources_patch(capacity, wanted);
    if (patch)
        request_patch_status(
            pass->out, node,
            json_pack("{so,so*}", "capacity", patch, "allocatable",
                      resources_patch(json_at(node->status, "allocatable"), wanted)));
}
