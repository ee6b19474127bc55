/* The words for selectors that claim the same node. */
#include "contest.h"
#include "secrecy.h"
#include "slo.h"

enum { NAMED_MEMBERS = 4 };

static const char *remedy(const struct clash *clash)
{
    return clash->contest->setting
               ? "set it in only one, or narrow the selectors so that each node matches only one"
               : "narrow the selectors so that each node matches only one";
}

static const struct contender *last_member(const struct clash *clash)
{
    return &clash->contest->contenders[clash->members[clash->count - 1]];
}

/* Such an object is often named after its node. */
static bool is_withheld(const struct contest *contest, size_t index)
{
    const struct contender *contender = &contest->contenders[index];

    return index < contest->settled &&
           (contender->by_name || secrecy_bars_name(contest->world, contender->name));
}

/* strategies "east", [3] and "west", which set turbo, */
static char *members_text(const struct clash *clash)
{
    const struct contest *contest = clash->contest;
    size_t named = LESSER(clash->count, NAMED_MEMBERS);
    struct buffer text = { 0 };

    buffer_printf(&text, "%s ", contest->plural);
    for (size_t i = 0; i < named; i++) {
        const char *name = contest->contenders[clash->members[i]].name;
        buffer_printf(&text, "%s", i == 0 ? "" : i + 1 == clash->count ? " and " : ", ");
        if (is_withheld(contest, clash->members[i]))
            buffer_printf(&text, "(name withheld)");
        else if (*name)
            buffer_printf(&text, "\"%.63s\"", name);
        else
            buffer_printf(&text, "[%zu]", clash->members[i]);
    }
    if (named < clash->count)
        buffer_printf(&text, " and %zu more", clash->count - named);
    if (contest->setting)
        buffer_printf(&text, ", which set %s,", contest->setting);
    return text.data;
}

static char *labels_text(const struct clash *clash, json_t *labels)
{
    struct buffer text = { 0 };
    const char *key;
    json_t *value;

    /* A stored object's selector has the labels of real nodes. */
    if (clash->contest->world->hides_nodes && clash->members[0] < clash->contest->settled)
        return text_format("the same node");
    json_object_foreach (labels, key, value)
        buffer_printf(&text, "%s%s=%s", text.length ? "," : "a node labelled ", key,
                      json_string_value(value));
    return text.length ? text.data : text_format("a node without labels");
}

/* `node` may be NULL. */
static void annotate(const struct clash *clash, const char *node, json_t *finding, json_t *findings)
{
    const struct contest *contest = clash->contest;

    json_object_set_new(finding, "object", json_string(last_member(clash)->name));
    if (!contest->slo_key || !finding || findings_first_error(findings, 0) != finding)
        return;

    json_t *names = json_array();
    for (size_t i = 0; i < clash->count; i++)
        json_array_append_new(names, json_string(contest->contenders[clash->members[i]].name));
    slo_deny(finding, json_pack("{ss,so,so*}", "config", contest->slo_key, "strategies", names,
                                "exampleNodes", node ? json_pack("[s]", node) : NULL));
}

void clash_on_labels(const struct clash *clash, json_t *labels, json_t *findings)
{
    AUTO_FREE char *members = members_text(clash);
    AUTO_FREE char *node = labels_text(clash, labels);

    annotate(clash, NULL,
             finding_fail(findings, REASON_OVERLAP, last_member(clash)->field, "%s select %s; %s",
                          members, node, remedy(clash)),
             findings);
}

void clash_on_node(const struct clash *clash, const char *node, json_t *findings)
{
    AUTO_FREE char *members = members_text(clash);
    bool hidden = clash->contest->world->hides_nodes;
    AUTO_FREE char *which = hidden ? text_format("an existing node, which `wattle validate` names")
                                   : text_format("node %s", node);

    annotate(clash, hidden ? NULL : node,
             finding_fail(findings, REASON_NODE_CONFLICT, last_member(clash)->field,
                          "%s select %s; %s", members, which, remedy(clash)),
             findings);
}

void clash_is_possible(const struct clash *clash, json_t *labels, json_t *findings)
{
    AUTO_FREE char *members = members_text(clash);
    AUTO_FREE char *node = labels_text(clash, labels);

    annotate(clash, NULL,
             finding_warn(findings, last_member(clash)->field, "%s overlap: %s would match both",
                          members, node),
             findings);
}
