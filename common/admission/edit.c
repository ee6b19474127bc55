/*
 * An edit of a stored object may keep or remove its conflicts, but may not add one.
 * selector_group_check() reports only one conflict for each entry, so this file compares every pair
 * of entries with the same pair before the edit.
 */
#include <stdlib.h>

#include "probe.h"
#include "selector_group.h"

/* Everything that decides whether one entry conflicts with another. */
struct selection {
    struct region region;
    struct probes probes;
    struct node_set nodes;
};

struct edit {
    const struct selector_group *now;
    struct symbols symbols;
    struct version {
        struct selection now, before; /* `before` selects nothing if the entry is new */
        bool changed;
    } * versions;
    int64_t steps_left;
};

/* An unnamed strategy is known by its selector. */
static char *identity_of(const struct selector_entry *entry)
{
    return *entry->name || !entry->selector ? text_format("%s", entry->name)
                                            : json_compact(entry->selector);
}

/* Maps each identity to the indexes of the entries that have it, in descending order. */
static json_t *index_identities(const struct selector_group *group)
{
    json_t *indexes = json_object();

    for (size_t i = group->count; i-- > 0;) {
        AUTO_FREE char *identity = identity_of(&group->entries[i]);
        json_array_append_new(json_ensure(indexes, identity, json_array),
                              json_integer((json_int_t)i));
    }
    return indexes;
}

/* Each old entry is matched only once, so a duplicate of an entry counts as new. */
static size_t take_index(json_t *indexes, const struct selector_entry *entry)
{
    AUTO_FREE char *identity = identity_of(entry);
    json_t *left = json_object_get(indexes, identity);
    size_t count = json_array_size(left);

    if (count == 0)
        return NO_ENTRY;
    size_t index = (size_t)json_integer_value(json_array_get(left, count - 1));
    json_array_remove(left, count - 1);
    return index;
}

static struct selection selection_of(const struct selector_group *group, size_t index,
                                     struct symbols *symbols)
{
    json_t *selector = index == NO_ENTRY ? NULL : group->entries[index].selector;

    return (struct selection){ region_of(selector, symbols), probes_of(selector, symbols),
                               index == NO_ENTRY ? node_set_new(group->cluster_view)
                                                 : selector_group_nodes(group, index) };
}

static void selection_free(struct selection *selection)
{
    region_free(&selection->region);
    probes_free(&selection->probes);
    node_set_free(&selection->nodes);
}

static bool select_the_same(const struct selector_entry *a, const struct selector_entry *b)
{
    return text_equal(a->node, b->node) &&
           (a->selector == b->selector || json_equal(a->selector, b->selector));
}

static struct edit edit_of(const struct selector_group *now, const struct selector_group *before)
{
    struct edit edit = { now, symbols_new(), xcalloc(now->count, sizeof(struct version)),
                         MAX_PROBE_STEPS };
    AUTO_JSON json_t *indexes = index_identities(before);

    for (size_t i = 0; i < now->count; i++) {
        size_t was = take_index(indexes, &now->entries[i]);
        edit.versions[i] = (struct version){
            selection_of(now, i, &edit.symbols), selection_of(before, was, &edit.symbols),
            was == NO_ENTRY || !select_the_same(&now->entries[i], &before->entries[was])
        };
    }
    return edit;
}

static void edit_free(struct edit *edit)
{
    for (size_t i = 0; i < edit->now->count; i++) {
        selection_free(&edit->versions[i].now);
        selection_free(&edit->versions[i].before);
    }
    free(edit->versions);
    symbols_free(&edit->symbols);
}

static bool a_probe_hits_both(struct edit *edit, const struct selection *prober,
                              const struct selection *other)
{
    const struct probes *probes = &prober->probes;

    if (!probes_may_hit(probes, &other->region))
        return false;
    for (uint64_t index = 0; index < probes->period && edit->steps_left > 0; index++) {
        edit->steps_left -= (int64_t)(1 + prober->region.count + other->region.count);
        if (probe_hits(probes, index, &prober->region) && probe_hits(probes, index, &other->region))
            return true;
    }
    return false;
}

static bool selections_conflict(struct edit *edit, const struct selection *a,
                                const struct selection *b)
{
    edit->steps_left -= (int64_t)(a->nodes.word_count + a->region.count + b->region.count);
    return node_set_first_common(&a->nodes, &b->nodes) != NO_NODE ||
           (regions_overlap(&a->region, &b->region) &&
            (a_probe_hits_both(edit, a, b) || a_probe_hits_both(edit, b, a)));
}

/* Stops early when `steps_left` runs out. */
static bool find_new_conflict(struct edit *edit, size_t *earlier, size_t *later)
{
    for (*later = edit->now->stored_count; *later < edit->now->count; ++*later) {
        for (*earlier = 0; *earlier < *later && edit->steps_left > 0; ++*earlier) {
            const struct version *a = &edit->versions[*earlier], *b = &edit->versions[*later];
            if ((a->changed || b->changed) && selections_conflict(edit, &a->now, &b->now) &&
                !selections_conflict(edit, &a->before, &b->before))
                return true;
        }
    }
    return false;
}

/* Checks two entries alone. The others are emptied in place, as messages use their indexes. */
static void check_pair(const struct selector_group *group, size_t earlier, size_t later,
                       json_t *findings)
{
    AUTO_FREE struct selector_entry *entries = xcalloc(group->count, sizeof *entries);
    struct selector_group pair = *group;

    for (size_t i = 0; i < group->count; i++)
        entries[i] = i == earlier || i == later ? group->entries[i]
                                                : (struct selector_entry){ .name = "", .node = "" };
    pair.entries = entries;
    selector_group_check(&pair, findings, findings);
}

void selector_group_check_edit(const struct selector_group *now,
                               const struct selector_group *before, json_t *findings)
{
    size_t first = json_array_size(findings), earlier, later;

    selector_group_check(now, findings, findings);
    if (!before || !findings_first_error(findings, first))
        return;

    __attribute__((cleanup(edit_free))) struct edit edit = edit_of(now, before);
    bool gained = find_new_conflict(&edit, &earlier, &later);
    if (edit.steps_left <= 0) /* the search was cut short, so the errors stand */
        return;
    if (gained) {
        while (json_array_size(findings) > first)
            json_array_remove(findings, json_array_size(findings) - 1);
        check_pair(now, earlier, later, findings);
        return;
    }
    JSON_EACH (findings, finding)
        if (finding_index >= first && finding_is_error(finding))
            finding_soften(finding, AS_BEFORE);
}
