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

json_t *targeting_selector(const struct object *object)
{
    json_t *selector = json_at(object->spec, "nodeSelector");
    json_t *labels = json_at(object->spec, "powerNodeSelector");
    bool shared = json_is_true(json_at(object->spec, "allCores"));

    if (json_is_object(selector))
        return json_incref(selector);
    /* An object that names a node has no selector, unless it is a shared workload with labels. */
    if (*targeting_named_node(object).name && !(shared && json_object_size(labels)))
        return NULL;
    return json_pack("{sO*}", "matchLabels", labels);
}
