#include "selector_group.h"

#include <stdlib.h>

#include "probe.h"
#include "secrecy.h"
#include "wattle/kube/selector.h"

struct judging {
    const struct selector_group *group;
    struct symbols *symbols;
    struct standing {
        struct region region;
        size_t partner; /* an earlier one that it overlaps, or NOBODY */
        bool overlaps;  /* with any other */
        bool told;      /* a finding says that it clashes with an earlier one */
    } * standings;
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

static bool overlap(const struct judging *self, size_t a, size_t b)
{
    return regions_overlap(&self->standings[a].region, &self->standings[b].region);
}

static void find_partners(struct judging *self)
{
    for (size_t later = self->group->settled; later < self->group->count; later++) {
        struct standing *standing = &self->standings[later];
        for (size_t earlier = 0; earlier < later && !standing->region.empty; earlier++) {
            if ((standing->overlaps && self->standings[earlier].overlaps) ||
                !overlap(self, earlier, later))
                continue;
            standing->partner = MIN(standing->partner, earlier);
            standing->overlaps = self->standings[earlier].overlaps = true;
        }
    }
}

/* Whether a finding about all of these would tell any of them something new. */
static bool is_news(const struct judging *self, const struct conflict *conflict)
{
    for (size_t i = 1; i < conflict->count; i++)
        if (conflict->members[i] >= self->group->settled &&
            !self->standings[conflict->members[i]].told)
            return true;
    return false;
}

static void mark_told(struct judging *self)
{
    for (size_t i = 1; i < self->conflict.count; i++)
        self->standings[self->conflict.members[i]].told = true;
}

/* Makes a clash of two that overlap, and returns labels that match both. */
static json_t *pair_up(struct judging *self, size_t earlier, size_t later)
{
    self->conflict.members[0] = earlier;
    self->conflict.members[1] = later;
    self->conflict.count = 2;
    mark_told(self);
    return regions_example(&self->standings[earlier].region, &self->standings[later].region,
                           self->symbols);
}

/* For probes that are too many to try: the exact answer about their own selector decides. */
static void settle_exactly(struct judging *self, size_t prober, const struct conflict *targets,
                           json_t *findings)
{
    for (const size_t *other = targets->members; other < targets->members + targets->count;
         other++) {
        size_t later = MAX(prober, *other);
        if (*other == prober || later < self->group->settled || self->standings[later].told ||
            !overlap(self, prober, *other))
            continue;
        AUTO_JSON json_t *labels = pair_up(self, MIN(prober, *other), later);
        conflict_report_labels(&self->conflict, labels, findings);
    }
}

/* Those that the probes may hit, of the ones that matter. Returns the steps that a probe takes. */
static size_t find_targets(const struct judging *self, size_t prober, const struct probes *probes,
                           struct conflict *targets)
{
    size_t settled = self->group->settled, steps = 0;

    for (size_t i = prober < settled ? prober : 0; i < self->group->count;
         i = prober < settled ? MAX(i + 1, settled) : i + 1) {
        if (self->standings[i].overlaps && probes_may_hit(probes, &self->standings[i].region)) {
            targets->members[targets->count++] = i;
            steps += 1 + self->standings[i].region.count + probes->count;
        }
    }
    return steps;
}

static void send_probes(struct judging *self, size_t prober, json_t *findings)
{
    const struct selector_group *group = self->group;
    AUTO_PROBES struct probes probes = probes_of(group->entries[prober].selector, self->symbols);
    AUTO_FREE size_t *members = check_alloc(reallocarray(NULL, group->count, sizeof *members));
    struct conflict targets = { group, members, 0 };
    size_t steps = find_targets(self, prober, &probes, &targets);

    for (uint64_t index = 0; index < probes.period && is_news(self, &targets); index++) {
        if (index > 0 && (self->steps_left -= (int64_t)steps) < 0) {
            settle_exactly(self, prober, &targets, findings);
            return;
        }
        if (group->pairwise && !probe_hits(&probes, index, &self->standings[prober].region))
            continue;
        self->conflict.count = 0;
        for (size_t i = 0; i < targets.count; i++)
            if (probe_hits(&probes, index, &self->standings[members[i]].region))
                self->conflict.members[self->conflict.count++] = members[i];
        if (!is_news(self, &self->conflict))
            continue;
        AUTO_JSON json_t *labels = probe_labels(&probes, index, self->symbols);
        conflict_report_labels(&self->conflict, labels, findings);
        mark_told(self);
    }
}

/* Whether it is the asker's, and holding it against the nodes would test a guess at their names. */
static bool is_a_guess(const struct selector_group *group, size_t index)
{
    return index >= group->settled && group->entries[index].by_name;
}

struct node_set selector_group_nodes(const struct selector_group *group, size_t index)
{
    const struct selector_entry *selector_entry = &group->entries[index];

    return is_a_guess(group, index) ? node_set_new(group->cluster_view)
                                    : node_set_select(group->cluster_view, selector_entry->selector,
                                                      selector_entry->node);
}

static bool claims(const struct selector_entry *selector_entry, const struct object *node)
{
    return (*selector_entry->node && text_equal(selector_entry->node, node->name)) ||
           (selector_entry->selector && selector_matches(selector_entry->selector, node->labels));
}

static void gather_claims(struct conflict *conflict, const struct object *node)
{
    conflict->count = 0;
    for (size_t i = 0; i < conflict->group->count; i++)
        if (!is_a_guess(conflict->group, i) && claims(&conflict->group->entries[i], node))
            conflict->members[conflict->count++] = i;
}

static void search_nodes(struct judging *self, json_t *findings)
{
    const struct cluster_view *cluster_view = self->group->cluster_view;
    AUTO_NODE_SET struct node_set claimed = node_set_new(cluster_view);

    for (size_t i = 0; i < self->group->count && !findings_are_full(findings); i++) {
        AUTO_NODE_SET struct node_set nodes = selector_group_nodes(self->group, i);
        const struct object *node =
            rows_at(&cluster_view->objects, KIND_NODE, node_set_first_common(&claimed, &nodes));

        node_set_merge(&claimed, &nodes);
        if (!node || i < self->group->settled || self->standings[i].told)
            continue;
        gather_claims(&self->conflict, node);
        if (self->conflict.count > 1)
            conflict_report_node(&self->conflict, node->name, findings);
        mark_told(self);
    }
}

void selector_group_check(const struct selector_group *group, json_t *findings,
                          json_t *node_findings)
{
    AUTO_FREE struct standing *standings = xcalloc(group->count, sizeof *standings);
    AUTO_FREE size_t *members = xcalloc(group->count, sizeof *members);
    AUTO_SYMBOLS struct symbols symbols = symbols_new();
    struct judging self = { group, &symbols, standings, { group, members, 0 }, MAX_PROBE_STEPS };
    bool any_overlap = false;

    for (size_t i = 0; i < group->count; i++)
        standings[i] =
            (struct standing){ region_of(group->entries[i].selector, &symbols), .partner = NOBODY };
    find_partners(&self);
    for (size_t i = 0; i < group->count; i++)
        any_overlap |= standings[i].overlaps;

    /* One that overlaps nothing can still have a probe that hits two others. */
    for (size_t i = 0; any_overlap && i < group->count && !findings_are_full(findings); i++)
        if (group->entries[i].selector && (standings[i].overlaps || !group->pairwise))
            send_probes(&self, i, findings);
    search_nodes(&self, node_findings);

    for (size_t i = 0; i < group->count; i++) {
        if (standings[i].partner == NOBODY || standings[i].told)
            continue;
        AUTO_JSON json_t *labels = pair_up(&self, standings[i].partner, i);
        conflict_report_possible(&self.conflict, labels, findings);
    }
    for (size_t i = 0; i < group->count; i++)
        region_free(&standings[i].region);
}

static bool all_claim(const struct conflict *conflict, const struct object *node)
{
    for (size_t i = 0; i < conflict->count; i++)
        if (!claims(&conflict->group->entries[conflict->members[i]], node))
            return false;
    return true;
}

void selector_group_check_node(const struct selector_group *group, const struct object *node,
                               const struct object *old, json_t *findings)
{
    AUTO_FREE size_t *members = xcalloc(group->count, sizeof *members);
    struct conflict conflict = { group, members, 0 };
    size_t first = json_array_size(findings);

    gather_claims(&conflict, node);
    if (conflict.count < 2)
        return;
    conflict_report_node(&conflict, node->name, findings);
    if (old && all_claim(&conflict, old))
        finding_soften(json_array_get(findings, first), AS_BEFORE);
}
