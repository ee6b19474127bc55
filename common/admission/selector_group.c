#include "selector_group.h"

#include <stdlib.h>

#include "probe.h"
#include "secrecy.h"
#include "wattle/kube/selector.h"

struct search {
    const struct selector_group *group;
    struct symbols *symbols;
    struct entry_state {
        struct region region;
        size_t partner; /* the first earlier entry that overlaps, or NO_ENTRY */
        bool overlaps;  /* with any other entry */
        bool reported;  /* a finding has its conflict with an earlier entry */
    } * states;
    struct conflict conflict;
    int64_t steps_left;
};

void selector_group_add(struct selector_group *group, const char *name, const char *field,
                        json_t *selector, const char *node)
{
    struct decoder decoder = { 0 };
    json_t *valid = NULL;

    if (group->count == group->capacity) {
        group->capacity = 2 * group->capacity + 1;
        group->entries = check_alloc(
            reallocarray(group->entries, group->capacity, sizeof(struct selector_entry)));
    }
    if (!json_is_object(selector) || decode_selector(selector, (void *)&valid, &decoder) < 0)
        valid = NULL;
    bool by_name = (*node && group->cluster_view->hides_nodes) ||
                   secrecy_bars_selector(group->cluster_view, valid);
    group->entries[group->count++] = (struct selector_entry){ name, text_format("%s", field),
                                                              json_incref(valid), node, by_name };
}

void selector_group_free(struct selector_group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        free(group->entries[i].field);
        json_decref(group->entries[i].selector);
    }
    free(group->entries);
}

static bool overlap(const struct search *self, size_t a, size_t b)
{
    return regions_overlap(&self->states[a].region, &self->states[b].region);
}

static void find_partners(struct search *self)
{
    for (size_t later = self->group->stored_count; later < self->group->count; later++) {
        struct entry_state *state = &self->states[later];
        for (size_t earlier = 0; earlier < later && !state->region.empty; earlier++) {
            if ((state->overlaps && self->states[earlier].overlaps) ||
                !overlap(self, earlier, later))
                continue;
            state->partner = MIN(state->partner, earlier);
            state->overlaps = self->states[earlier].overlaps = true;
        }
    }
}

/* Whether the conflict has a member, past its first, that is new and not yet reported. */
static bool has_unreported(const struct search *self, const struct conflict *conflict)
{
    for (size_t i = 1; i < conflict->count; i++)
        if (conflict->members[i] >= self->group->stored_count &&
            !self->states[conflict->members[i]].reported)
            return true;
    return false;
}

static void mark_reported(struct search *self)
{
    for (size_t i = 1; i < self->conflict.count; i++)
        self->states[self->conflict.members[i]].reported = true;
}

/* Records the conflict of two overlapping entries, and returns labels that match both. */
static json_t *pair_up(struct search *self, size_t earlier, size_t later)
{
    self->conflict.members[0] = earlier;
    self->conflict.members[1] = later;
    self->conflict.count = 2;
    mark_reported(self);
    return regions_example(&self->states[earlier].region, &self->states[later].region,
                           self->symbols);
}

/* When the probes are too many to try, reports every exact overlap with `prober` instead. */
static void report_exact_overlaps(struct search *self, size_t prober,
                                  const struct conflict *targets, json_t *findings)
{
    for (const size_t *other = targets->members; other < targets->members + targets->count;
         other++) {
        size_t later = MAX(prober, *other);
        if (*other == prober || later < self->group->stored_count || self->states[later].reported ||
            !overlap(self, prober, *other))
            continue;
        AUTO_JSON json_t *labels = pair_up(self, MIN(prober, *other), later);
        conflict_report_labels(&self->conflict, labels, findings);
    }
}

/*
 * Finds the entries that the probes may hit, skipping pairs of stored entries. Returns the steps
 * that one probe takes.
 */
static size_t find_targets(const struct search *self, size_t prober, const struct probes *probes,
                           struct conflict *targets)
{
    size_t stored_count = self->group->stored_count, steps = 0;

    for (size_t i = prober < stored_count ? prober : 0; i < self->group->count;
         i = prober < stored_count ? MAX(i + 1, stored_count) : i + 1) {
        if (self->states[i].overlaps && probes_may_hit(probes, &self->states[i].region)) {
            targets->members[targets->count++] = i;
            steps += 1 + self->states[i].region.count + probes->count;
        }
    }
    return steps;
}

static void send_probes(struct search *self, size_t prober, json_t *findings)
{
    const struct selector_group *group = self->group;
    AUTO_PROBES struct probes probes = probes_of(group->entries[prober].selector, self->symbols);
    AUTO_FREE size_t *members = check_alloc(reallocarray(NULL, group->count, sizeof *members));
    struct conflict targets = { group, members, 0 };
    size_t steps = find_targets(self, prober, &probes, &targets);

    for (uint64_t index = 0; index < probes.period && has_unreported(self, &targets); index++) {
        if (index > 0 && (self->steps_left -= (int64_t)steps) < 0) {
            report_exact_overlaps(self, prober, &targets, findings);
            return;
        }
        if (group->pairwise && !probe_hits(&probes, index, &self->states[prober].region))
            continue;
        self->conflict.count = 0;
        for (size_t i = 0; i < targets.count; i++)
            if (probe_hits(&probes, index, &self->states[members[i]].region))
                self->conflict.members[self->conflict.count++] = members[i];
        if (!has_unreported(self, &self->conflict))
            continue;
        AUTO_JSON json_t *labels = probe_labels(&probes, index, self->symbols);
        conflict_report_labels(&self->conflict, labels, findings);
        mark_reported(self);
    }
}

/* Whether matching this entry against the nodes would let the requester guess their names. */
static bool could_reveal_names(const struct selector_group *group, size_t index)
{
    return index >= group->stored_count && group->entries[index].by_name;
}

struct node_set selector_group_nodes(const struct selector_group *group, size_t index)
{
    const struct selector_entry *entry = &group->entries[index];

    return could_reveal_names(group, index)
               ? node_set_new(group->cluster_view)
               : node_set_select(group->cluster_view, entry->selector, entry->node);
}

static bool selects_node(const struct selector_entry *entry, const struct object *node)
{
    return (*entry->node && text_equal(entry->node, node->name)) ||
           (entry->selector && selector_matches(entry->selector, node->labels));
}

static void find_selecting(struct conflict *conflict, const struct object *node)
{
    conflict->count = 0;
    for (size_t i = 0; i < conflict->group->count; i++)
        if (!could_reveal_names(conflict->group, i) &&
            selects_node(&conflict->group->entries[i], node))
            conflict->members[conflict->count++] = i;
}

static void search_nodes(struct search *self, json_t *findings)
{
    const struct cluster_view *cluster_view = self->group->cluster_view;
    AUTO_NODE_SET struct node_set selected = node_set_new(cluster_view);

    for (size_t i = 0; i < self->group->count && !findings_are_full(findings); i++) {
        AUTO_NODE_SET struct node_set nodes = selector_group_nodes(self->group, i);
        const struct object *node =
            rows_at(&cluster_view->objects, KIND_NODE, node_set_first_common(&selected, &nodes));

        node_set_merge(&selected, &nodes);
        if (!node || i < self->group->stored_count || self->states[i].reported)
            continue;
        find_selecting(&self->conflict, node);
        if (self->conflict.count > 1)
            conflict_report_node(&self->conflict, node->name, findings);
        mark_reported(self);
    }
}

void selector_group_check(const struct selector_group *group, json_t *findings,
                          json_t *node_findings)
{
    AUTO_FREE struct entry_state *states = xcalloc(group->count, sizeof *states);
    AUTO_FREE size_t *members = xcalloc(group->count, sizeof *members);
    AUTO_SYMBOLS struct symbols symbols = symbols_new();
    struct search self = { group, &symbols, states, { group, members, 0 }, MAX_PROBE_STEPS };
    bool any_overlap = false;

    for (size_t i = 0; i < group->count; i++)
        states[i] = (struct entry_state){ region_of(group->entries[i].selector, &symbols),
                                          .partner = NO_ENTRY };
    find_partners(&self);
    for (size_t i = 0; i < group->count; i++)
        any_overlap |= states[i].overlaps;

    /* An entry that overlaps nothing can still have a probe that hits two others. */
    for (size_t i = 0; any_overlap && i < group->count && !findings_are_full(findings); i++)
        if (group->entries[i].selector && (states[i].overlaps || !group->pairwise))
            send_probes(&self, i, findings);
    search_nodes(&self, node_findings);

    for (size_t i = 0; i < group->count; i++) {
        if (states[i].partner == NO_ENTRY || states[i].reported)
            continue;
        AUTO_JSON json_t *labels = pair_up(&self, states[i].partner, i);
        conflict_report_possible(&self.conflict, labels, findings);
    }
    for (size_t i = 0; i < group->count; i++)
        region_free(&states[i].region);
}

static bool all_select(const struct conflict *conflict, const struct object *node)
{
    for (size_t i = 0; i < conflict->count; i++)
        if (!selects_node(&conflict->group->entries[conflict->members[i]], node))
            return false;
    return true;
}

void selector_group_check_node(const struct selector_group *group, const struct object *node,
                               const struct object *old, json_t *findings)
{
    AUTO_FREE size_t *members = xcalloc(group->count, sizeof *members);
    struct conflict conflict = { group, members, 0 };
    size_t first = json_array_size(findings);

    find_selecting(&conflict, node);
    if (conflict.count < 2)
        return;
    conflict_report_node(&conflict, node->name, findings);
    if (old && all_select(&conflict, old))
        finding_soften(json_array_get(findings, first), AS_BEFORE);
}
