/* The selected nodes, indexed so that an object's cost depends only on the nodes it affects. */
#include <stdlib.h>

#include "status.h"
#include "wattle/kube/selector.h"

struct managed_node *fleet_find(const struct fleet *fleet, const char *name)
{
    const json_t *index = json_object_get(fleet->by_name, name);
    return index ? &fleet->nodes[json_integer_value(index)] : NULL;
}

/* A node may have an old agent pod beside a new one. The pod with the higher rank counts. */
static int pod_rank(const struct object *pod)
{
    const char *reason = json_text(pod->json, "notRunningReason");
    return json_is_true(json_at(pod->json, "ready")) + !*reason +
           !text_equal(reason, "Terminating");
}

static void add_reports(struct fleet *fleet, const struct object *power_node)
{
    JSON_EACH (json_at(power_node->status, "objects"), report) {
        json_t *of_kind = json_ensure(fleet->reports, json_text(report, "kind"), json_object);
        json_object_set(json_ensure(of_kind, json_text(report, "name"), json_object),
                        power_node->name, report);
    }
}

void fleet_build(struct fleet *fleet, const struct rows *in, const struct object *config)
{
    *fleet = (struct fleet){
        .nodes = xcalloc(in->of[KIND_NODE].count + 1, sizeof *fleet->nodes),
        .daemon_set = rows_find_object(in, KIND_DAEMON_SET, AGENT_DAEMON_SET),
        .by_name = json_object(),
        .by_label = json_object(),
        .reports = json_object(),
    };

    OBJECT_EACH (in, KIND_NODE, node) {
        if (!config_selects(config, node))
            continue;
        json_object_set_new(fleet->by_name, node->name, json_integer((json_int_t)fleet->count));
        fleet->nodes[fleet->count++].node = node;
    }
    OBJECT_EACH (in, KIND_POWER_NODE, power_node) {
        struct managed_node *node = fleet_find(fleet, power_node->name);
        if (!node)
            continue;
        node->power_node = power_node;
        add_reports(fleet, power_node);
    }
    OBJECT_EACH (in, KIND_AGENT_POD, pod) {
        struct managed_node *node = fleet_find(fleet, json_text(pod->json, "node"));
        if (node && (!node->pod || pod_rank(pod) > pod_rank(node->pod)))
            node->pod = pod;
    }
}

void fleet_free(struct fleet *fleet)
{
    free(fleet->nodes);
    json_decref(fleet->by_name);
    json_decref(fleet->by_label);
    json_decref(fleet->reports);
}

/* The indexes of the nodes that have a label, or NULL if none has. */
static json_t *nodes_with_label(struct fleet *fleet, const char *key, const char *value)
{
    bool indexed = json_object_get(fleet->by_label, key);
    json_t *by_value = json_ensure(fleet->by_label, key, json_object);

    for (size_t i = 0; !indexed && i < fleet->count; i++) {
        const char *has = json_string_value(json_object_get(fleet->nodes[i].node->labels, key));
        if (has)
            json_array_append_new(json_ensure(by_value, has, json_array),
                                  json_integer((json_int_t)i));
    }
    return json_object_get(by_value, value);
}

/* Starts from the rarest label, since KPM's users often have one workload for each host name. */
json_t *fleet_select(struct fleet *fleet, json_t *selector)
{
    json_t *labels = json_at(selector, "matchLabels"), *selected = json_array();
    const json_t *candidates = NULL; /* all nodes */
    size_t count = fleet->count;
    const char *key;
    json_t *value;

    json_object_foreach (labels, key, value) {
        const json_t *nodes = nodes_with_label(fleet, key, json_label(labels, key));
        if (json_array_size(nodes) < count) {
            candidates = nodes;
            count = json_array_size(nodes);
        }
    }
    for (size_t i = 0; i < count; i++) {
        json_int_t index =
            candidates ? json_integer_value(json_array_get(candidates, i)) : (json_int_t)i;
        if (selector_matches(selector, fleet->nodes[index].node->labels))
            json_array_append_new(selected, json_integer(index));
    }
    return selected;
}

json_t *fleet_reports_on(const struct fleet *fleet, const struct object *object)
{
    json_t *of_kind = json_object_get(fleet->reports, kinds[object->kind].name);
    json_t *same_name = json_object_get(of_kind, object->name), *reports = json_object();
    const char *node;
    json_t *report;

    json_object_foreach (same_name, node, report) {
        const char *uid = json_text(report, "uid"); /* a CRD that lacks the field drops it */
        if (!*uid || text_equal(uid, object->uid))
            json_object_set(reports, node, report);
    }
    return reports;
}
