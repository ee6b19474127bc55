#include "wattle/model/targeting.h"

bool targeting_is_in(const struct object *object, const char *namespace)
{
    return !*object->namespace || text_equal(object->namespace, namespace);
}

int targeting_check_namespace(const struct object *object, const char *namespace, struct error *err)
{
    if (targeting_is_in(object, namespace))
        return 0;
    return error_set(err, EINVAL, "ignored in %s; Wattle reads namespace %s", object->namespace,
                     namespace);
}

struct named_node targeting_named_node(const struct object *object)
{
    if (kinds[object->kind].named_after_node &&
        !json_is_object(json_at(object->spec, "nodeSelector")))
        return (struct named_node){ object->name, "metadata.name",
                                    "; name the object after its node, or give it a nodeSelector" };
    return (struct named_node){ json_text(object->spec, "workloadNodes.name"),
                                "spec.workloadNodes.name", "" };
}

/* A workload's `nodeSelector` and `powerNodeSelector` must both match. */
static json_t *both_selectors(json_t *selector, json_t *labels)
{
    json_t *both = json_deep_copy(selector), *value;
    const char *key;

    json_object_foreach (labels, key, value)
        json_array_append_new(
            json_ensure(both, "matchExpressions", json_array),
            json_pack("{ss,ss,s[O]}", "key", key, "operator", "In", "values", value));
    return both;
}

json_t *targeting_selector(const struct object *object)
{
    json_t *selector = json_at(object->spec, "nodeSelector");
    json_t *labels = json_at(object->spec, "powerNodeSelector");
    bool selects = json_is_object(selector) || json_object_size(labels);

    /* An object that names a node has no selector, unless it is a shared workload that has one. */
    if (*targeting_named_node(object).name &&
        !(selects && json_is_true(json_at(object->spec, "allCores"))))
        return NULL;
    if (!json_is_object(selector))
        return json_pack("{sO*}", "matchLabels", labels);
    return json_object_size(labels) ? both_selectors(selector, labels) : json_incref(selector);
}

static bool is_within(const json_t *value, json_int_t low, json_int_t high)
{
    return json_is_integer(value) && json_integer_value(value) >= low &&
           json_integer_value(value) <= high;
}

static int check_within(json_t *value, json_int_t low, json_int_t high, struct decoder *decoder)
{
    if (is_within(value, low, high))
        return 0;
    AUTO_FREE char *found = json_compact(value);
    return decode_fail(decoder, "expected a whole number from %lld to %lld, found %.60s", low, high,
                       found);
}

int check_priority(json_t *value, void *out, struct decoder *decoder)
{
    (void)out;
    return check_within(value, INT32_MIN, INT32_MAX, decoder);
}

int check_node_percent(json_t *value, void *out, struct decoder *decoder)
{
    (void)out;
    return check_within(value, 1, 100, decoder);
}

int32_t targeting_priority(const json_t *spec)
{
    const json_t *priority = json_at(spec, "priority");
    return is_within(priority, INT32_MIN, INT32_MAX) ? (int32_t)json_integer_value(priority) : 0;
}

/* The hash must never change: agents and operators of different releases have to agree on it. */
bool targeting_share_has(const json_t *spec, const char *node)
{
    const json_t *percent = json_at(spec, "nodePercent");
    return !is_within(percent, 1, 100) ||
           (json_int_t)(text_hash(node) % 100) < json_integer_value(percent);
}
