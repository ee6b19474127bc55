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

void node_list_add(struct buffer *list, const struct managed_node *node, const json_t *report)
{
    buffer_add(list, &(struct listed_node){ node, report }, sizeof(struct listed_node));
}

/* The list that a map has under a key; an empty one if there is none. */
static struct buffer list_in(const struct fleet *fleet, const json_t *map, const char *key)
{
    const json_t *index = json_object_get(map, key);
    return index ? ((struct buffer *)fleet->lists.data)[json_integer_value(index)]
                 : (struct buffer){ 0 };
}

/* The same, to add to. The pointer is good until the next call. */
static struct buffer *ensure_list(struct fleet *fleet, json_t *map, const char *key)
{
    const json_t *known = json_object_get(map, key);
    size_t index =
        known ? (size_t)json_integer_value(known) : fleet->lists.length / sizeof(struct buffer);

    if (!known) {
        json_object_set_new(map, key, json_integer((json_int_t)index));
        buffer_add(&fleet->lists, &(struct buffer){ 0 }, sizeof(struct buffer));
    }
    return (struct buffer *)fleet->lists.data + index;
}

static void add_reports(struct fleet *fleet, const struct managed_node *node)
{
    JSON_EACH (json_at(node->power_node->status, "objects"), report) {
        json_t *of_kind = json_ensure(fleet->reports, json_text(report, "kind"), json_object);
        struct buffer *reports = ensure_list(fleet, of_kind, json_text(report, "name"));

        /* A node that names an object twice still counts once. */
        if (!reports->data ||
            ((struct listed_node *)(reports->data + reports->length))[-1].node != node)
            node_list_add(reports, node, report);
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
        if (node)
            node->power_node = power_node;
    }
    for (const struct managed_node *node = fleet->nodes; node < fleet->nodes + fleet->count; node++)
        if (node->power_node)
            add_reports(fleet, node);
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
    BUFFER_EACH (&fleet->lists, struct buffer, list)
        buffer_free(list);
    buffer_free(&fleet->lists);
    json_decref(fleet->by_label);
    json_decref(fleet->reports);
}

static struct buffer nodes_with_label(struct fleet *fleet, const char *key, const char *value)
{
    bool indexed = json_object_get(fleet->by_label, key);
    json_t *by_value = json_ensure(fleet->by_label, key, json_object);

    for (size_t i = 0; !indexed && i < fleet->count; i++) {
        const char *has = json_string_value(labels_get(fleet->nodes[i].node->labels, key));
        if (has)
            node_list_add(ensure_list(fleet, by_value, has), &fleet->nodes[i], NULL);
    }
    return list_in(fleet, by_value, value);
}

/* Starts from the rarest label, since KPM's users often have one workload for each host name. */
struct buffer fleet_select(struct fleet *fleet, json_t *selector)
{
    json_t *labels = json_at(selector, "matchLabels"), *value;
    struct buffer rarest = { 0 }, selected = { 0 };
    bool takes_all = selector_is_empty(selector), has_label = false;
    const char *key;

    json_object_foreach (labels, key, value) {
        struct buffer nodes = nodes_with_label(fleet, key, json_label(labels, key));
        rarest = !has_label || nodes.length < rarest.length ? nodes : rarest;
        has_label = true;
    }
    LISTED_EACH (&rarest, entry)
        if (selector_matches(selector, entry->node->node->labels))
            node_list_add(&selected, entry->node, NULL);
    for (size_t i = 0; !has_label && i < fleet->count; i++)
        if (takes_all || selector_matches(selector, fleet->nodes[i].node->labels))
            node_list_add(&selected, &fleet->nodes[i], NULL);
    return selected;
}

struct buffer fleet_reports_on(const struct fleet *fleet, const struct object *object)
{
    const json_t *of_kind = json_object_get(fleet->reports, kinds[object->kind].name);
    struct buffer same_name = list_in(fleet, of_kind, object->name), reports = { 0 };

    LISTED_EACH (&same_name, entry) {
        const char *uid = json_text(entry->report, "uid"); /* a CRD without the field drops it */
        if (!*uid || text_equal(uid, object->uid))
            node_list_add(&reports, entry->node, entry->report);
    }
    return reports;
}
