#include "node_set.h"

static void index_hardware(struct cluster_view *cluster_view)
{
    cluster_view->hardware = json_object();
    OBJECT_EACH (&cluster_view->objects, KIND_POWER_NODE, power_node) {
        json_t *facts = json_at(power_node->status, "hardware");
        json_t *number = node_number(cluster_view, power_node->name);
        if (!facts || !number)
            continue;
        AUTO_FREE char *text = json_compact(facts);
        json_t *model = json_ensure(cluster_view->hardware, text, json_object);
        json_object_set(model, "facts", facts);
        json_array_append(json_ensure(model, "nodes", json_array), number);
    }
}

struct cluster_view cluster_view_new(const struct options *options, const struct rows *objects,
                                     const struct cluster_view *same_nodes)
{
    struct cluster_view cluster_view = { .options = options };

    rows_append(&cluster_view.objects, objects, CLUSTER_VIEW_OBJECTS);
    cluster_view.nodes =
        same_nodes ? node_index_share(same_nodes->nodes) : node_index_make(objects);
    index_hardware(&cluster_view);
    return cluster_view;
}

void cluster_view_free(struct cluster_view *cluster_view)
{
    rows_free(&cluster_view->objects);
    node_index_release(cluster_view->nodes);
    json_decref(cluster_view->hardware);
}
