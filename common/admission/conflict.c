/* The messages about selectors that match the same node. */
#include "koordinator/slo.h"
#include "secrecy.h"
#include "selector_group.h"

enum { NAMED_MEMBERS = 4 };

static const char *remedy(const struct conflict *conflict)
{
    if (conflict->group->has_priorities)
        return "give one a higher priority, or narrow the selectors so that each node matches only "
               "one";
    return conflict->group->setting
               ? "set it in only one, or narrow the selectors so that each node matches only one"
               : "narrow the selectors so that each node matches only one";
}

static const struct selector_entry *last_member(const struct conflict *conflict)
{
    return &conflict->group->entries[conflict->members[conflict->count - 1]];
}

/* A stored object that selects a node by name is often named after that node. */
static bool is_withheld(const struct selector_group *group, size_t index)
{
    const struct selector_entry *entry = &group->entries[index];

    return index < group->stored_count &&
           (entry->by_name || secrecy_bars_name(group->cluster_view, entry->name));
}

/* For example: strategies "east", [3] and "west", which set turbo, */
static char *members_text(const struct conflict *conflict)
{
    const struct selector_group *group = conflict->group;
    size_t named = MIN(conflict->count, NAMED_MEMBERS);
    struct buffer text = { 0 };

    buffer_printf(&text, "%s ", group->plural);
    for (size_t i = 0; i < named; i++) {
        const char *name = group->entries[conflict->members[i]].name;
        buffer_printf(&text, "%s", i == 0 ? "" : i + 1 == conflict->count ? " and " : ", ");
        if (is_withheld(group, conflict->members[i]))
            buffer_printf(&text, "(name withheld)");
        else if (*name)
            buffer_printf(&text, "\"%.63s\"", name);
        else
            buffer_printf(&text, "[%zu]", conflict->members[i]);
    }
    if (named < conflict->count)
        buffer_printf(&text, " and %zu more", conflict->count - named);
    if (group->setting)
        buffer_printf(&text, ", which set %s,", group->setting);
    return text.data;
}

static char *labels_text(const struct conflict *conflict, json_t *labels)
{
    struct buffer text = { 0 };
    const char *key;
    json_t *value;

    /* A stored object's selector would reveal the labels of real nodes. */
    if (conflict->group->cluster_view->hides_nodes &&
        conflict->members[0] < conflict->group->stored_count)
        return text_format("the same node");
    json_object_foreach (labels, key, value)
        buffer_printf(&text, "%s%s=%s", text.length ? "," : "a node labelled ", key,
                      json_string_value(value));
    return text.length ? text.data : text_format("a node without labels");
}

/* Adds `object` to the finding, and Koordinator's denial if it is due. `node` may be NULL. */
static void annotate(const struct conflict *conflict, const char *node, json_t *finding,
                     json_t *findings)
{
    const struct selector_group *group = conflict->group;

    json_object_set_new(finding, "object", json_string(last_member(conflict)->name));
    if (!group->slo_key || !finding || findings_first_error(findings, 0) != finding)
        return;

    json_t *names = json_array();
    for (size_t i = 0; i < conflict->count; i++)
        json_array_append_new(names, json_string(group->entries[conflict->members[i]].name));
    slo_deny(finding, json_pack("{ss,so,so*}", "config", group->slo_key, "strategies", names,
                                "exampleNodes", node ? json_pack("[s]", node) : NULL));
}

void conflict_report_labels(const struct conflict *conflict, json_t *labels, json_t *findings)
{
    AUTO_FREE char *members = members_text(conflict);
    AUTO_FREE char *node = labels_text(conflict, labels);

    annotate(conflict, NULL,
             finding_fail(findings, REASON_OVERLAP, last_member(conflict)->field,
                          "%s select %s; %s", members, node, remedy(conflict)),
             findings);
}

void conflict_report_node(const struct conflict *conflict, const char *node, json_t *findings)
{
    AUTO_FREE char *members = members_text(conflict);
    bool hidden = conflict->group->cluster_view->hides_nodes;
    AUTO_FREE char *which = hidden ? text_format("an existing node, which `wattle validate` names")
                                   : text_format("node %s", node);

    annotate(conflict, hidden ? NULL : node,
             finding_fail(findings, REASON_NODE_CONFLICT, last_member(conflict)->field,
                          "%s select %s; %s", members, which, remedy(conflict)),
             findings);
}

void conflict_report_possible(const struct conflict *conflict, json_t *labels, json_t *findings)
{
    AUTO_FREE char *members = members_text(conflict);
    AUTO_FREE char *node = labels_text(conflict, labels);

    annotate(conflict, NULL,
             finding_warn(findings, last_member(conflict)->field, "%s overlap: %s would match both",
                          members, node),
             findings);
}
