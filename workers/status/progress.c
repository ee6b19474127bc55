/* Which of the nodes that an object affects have yet to apply it, and why. */
#include "status.h"
#include "wattle/model/targeting.h"

enum { MAX_CAUSES = 4 }; /* in one message, the worst first */

static void add_node(json_t *nodes, const struct fleet *fleet, const char *name)
{
    json_t *index = json_object_get(fleet->by_name, name);
    if (index)
        json_object_set(nodes, name, index);
}

json_t *fleet_affected_by(struct fleet *fleet, const struct object *object)
{
    AUTO_JSON json_t *selector = targeting_selector(object);
    AUTO_JSON json_t *selected = selector ? fleet_select(fleet, selector) : NULL;
    json_t *nodes = json_object();
    const char *name;

    JSON_EACH (selected, index) {
        name = fleet->nodes[json_integer_value(index)].node->name;
        if (targeting_share_has(object->spec, name))
            json_object_set(nodes, name, index);
    }
    name = object->kind == KIND_WORKLOAD ? targeting_named_node(object).name : object->name;
    if (targeting_share_has(object->spec, name))
        add_node(nodes, fleet, name);
    return nodes;
}

static void describe(json_t *const nodes_by_cause[NODE_STATES], struct progress *progress)
{
    AUTO_BUFFER struct buffer text = { 0 };
    unsigned causes = 0;
    const char *cause;
    json_t *nodes;

    for (enum node_state state = progress->worst; state > NODE_APPLIED; state--) {
        json_object_foreach (nodes_by_cause[state], cause, nodes) {
            AUTO_JSON json_t *entry = message_with_nodes(cause, nodes);
            if (++causes <= MAX_CAUSES)
                buffer_join(&text, "; ", json_string_value(entry));
        }
    }
    TEXT_PRINT(progress->message, "%s%s", buffer_text(&text), causes > MAX_CAUSES ? "; ..." : "");
}

struct progress progress_of(struct fleet *fleet, const struct object *object, json_t *nodes,
                            json_t *reports)
{
    AUTO_JSON json_t *affected = nodes;
    json_t *nodes_by_cause[NODE_STATES] = { 0 }, *index, *report;
    const char *name;

    /* A node that an edit deselects keeps the older generation until its agent sees the edit. */
    json_object_foreach (reports, name, report)
        add_node(affected, fleet, name);

    struct progress progress = { .node_count = json_object_size(affected) };
    json_object_foreach (affected, name, index) {
        struct managed_node node = fleet->nodes[json_integer_value(index)];
        const json_t *generation = json_at(json_object_get(reports, name), "generation");
        if (node.state == NODE_APPLIED &&
            (!generation || json_integer_value(generation) != object->generation))
            node.state = NODE_PROGRESSING;
        if (node.state == NODE_APPLIED)
            continue;
        if (!nodes_by_cause[node.state])
            nodes_by_cause[node.state] = json_object();
        json_array_append_new(
            json_ensure(nodes_by_cause[node.state], agent_cause(fleet, &node).text, json_array),
            json_string(name));
        progress.worst = MAX(progress.worst, node.state);
    }
    describe(nodes_by_cause, &progress);
    for (enum node_state state = 0; state < NODE_STATES; state++)
        json_decref(nodes_by_cause[state]);
    return progress;
}
