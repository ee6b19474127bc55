/* Which of the nodes that an object affects have yet to apply it, and why. */
#include "status.h"
#include "wattle/model/targeting.h"

enum { MAX_CAUSES = 4 }; /* in one message, the worst first */

static void add_if_in_share(struct buffer *nodes, const struct object *object,
                            const struct managed_node *node)
{
    if (targeting_share_has(object->spec, node->node->name))
        node_list_add(nodes, node, NULL);
}

struct buffer fleet_affected_by(struct fleet *fleet, const struct object *object)
{
    AUTO_JSON json_t *selector = targeting_selector(object);
    AUTO_BUFFER struct buffer selected =
        selector ? fleet_select(fleet, selector) : (struct buffer){ 0 };
    const struct managed_node *named = fleet_find(
        fleet, object->kind == KIND_WORKLOAD ? targeting_named_node(object).name : object->name);
    struct buffer nodes = { 0 };

    LISTED_EACH (&selected, entry) {
        if (named && named < entry->node)
            add_if_in_share(&nodes, object, named);
        if (named && named <= entry->node)
            named = NULL;
        add_if_in_share(&nodes, object, entry->node);
    }
    if (named)
        add_if_in_share(&nodes, object, named);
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

/* A new list of the nodes that are in either list, with their reports. */
static struct buffer merge(const struct buffer *nodes, const struct buffer *reports)
{
    const struct listed_node *report = (const void *)reports->data;
    size_t next = 0, count = reports->length / sizeof *report;
    struct buffer both = { 0 };

    LISTED_EACH (nodes, entry) {
        for (; next < count && report[next].node < entry->node; next++)
            node_list_add(&both, report[next].node, report[next].report);
        if (next == count || report[next].node != entry->node)
            node_list_add(&both, entry->node, NULL);
    }
    for (; next < count; next++)
        node_list_add(&both, report[next].node, report[next].report);
    return both;
}

/* A node that an edit deselects counts too: it has the older generation until it sees the edit. */
struct progress progress_of(const struct fleet *fleet, const struct object *object,
                            const struct buffer *affected, const struct buffer *reports)
{
    AUTO_BUFFER struct buffer concerned = merge(affected, reports);
    struct progress progress = { .node_count = concerned.length / sizeof(struct listed_node) };
    json_t *nodes_by_cause[NODE_STATES] = { 0 };

    LISTED_EACH (&concerned, entry) {
        struct managed_node node = *entry->node;
        const json_t *generation = json_at(entry->report, "generation");
        if (node.state == NODE_APPLIED &&
            (!generation || json_integer_value(generation) != object->generation))
            node.state = NODE_PROGRESSING;
        if (node.state == NODE_APPLIED)
            continue;
        if (!nodes_by_cause[node.state])
            nodes_by_cause[node.state] = json_object();
        json_array_append(
            json_ensure(nodes_by_cause[node.state], agent_cause(fleet, &node).text, json_array),
            json_at(node.node->json, "metadata.name"));
        progress.worst = MAX(progress.worst, node.state);
    }
    describe(nodes_by_cause, &progress);
    for (enum node_state state = 0; state < NODE_STATES; state++)
        json_decref(nodes_by_cause[state]);
    return progress;
}
