#include "contest.h"

#include <stdlib.h>

#include "probe.h"
#include "secrecy.h"
#include "wattle/selector.h"

struct judging {
    const struct contest *contest;
    struct symbols *symbols;
    struct standing {
        struct region region;
        size_t partner; /* an earlier one that it overlaps, or NOBODY */
        bool overlaps;  /* with any other */
        bool told;      /* a finding says that it clashes with an earlier one */
    } * standings;
    struct clash clash;
    int64_t steps_left;
};

void contest_enter(struct contest *contest, const char *name, const char *field, json_t *selector,
                   const char *node)
{
    struct decoder decoder = { 0 };
    json_t *valid = NULL;

    if (contest->count == contest->capacity) {
        contest->capacity = 2 * contest->capacity + 1;
        contest->contenders =
            must(reallocarray(contest->contenders, contest->capacity, sizeof(struct contender)));
    }
    if (!json_is_object(selector) || decode_selector(selector, (void *)&valid, &decoder) < 0)
        valid = NULL;
    bool by_name =
        (*node && contest->world->hides_nodes) || secrecy_bars_selector(contest->world, valid);
    contest->contenders[contest->count++] =
        (struct contender){ name, text_format("%s", field), json_incref(valid), node, by_name };
}

void contest_free(struct contest *contest)
{
    for (size_t i = 0; i < contest->count; i++) {
        free(contest->contenders[i].field);
        json_decref(contest->contenders[i].selector);
    }
    free(contest->contenders);
}

static bool overlap(const struct judging *self, size_t a, size_t b)
{
    return regions_overlap(&self->standings[a].region, &self->standings[b].region);
}

static void find_partners(struct judging *self)
{
    for (size_t later = self->contest->settled; later < self->contest->count; later++) {
        struct standing *standing = &self->standings[later];
        for (size_t earlier = 0; earlier < later && !standing->region.empty; earlier++) {
            if ((standing->overlaps && self->standings[earlier].overlaps) ||
                !overlap(self, earlier, later))
                continue;
            standing->partner = LESSER(standing->partner, earlier);
            standing->overlaps = self->standings[earlier].overlaps = true;
        }
    }
}

/* Whether a finding about all of these would tell any of them something new. */
static bool is_news(const struct judging *self, const struct clash *clash)
{
    for (size_t i = 1; i < clash->count; i++)
        if (clash->members[i] >= self->contest->settled && !self->standings[clash->members[i]].told)
            return true;
    return false;
}

static void mark_told(struct judging *self)
{
    for (size_t i = 1; i < self->clash.count; i++)
        self->standings[self->clash.members[i]].told = true;
}

/* Makes a clash of two that overlap, and returns labels that match both. */
static json_t *pair_up(struct judging *self, size_t earlier, size_t later)
{
    self->clash.members[0] = earlier;
    self->clash.members[1] = later;
    self->clash.count = 2;
    mark_told(self);
    return regions_example(&self->standings[earlier].region, &self->standings[later].region,
                           self->symbols);
}

/* For probes that are too many to try: the exact answer about their own selector decides. */
static void settle_exactly(struct judging *self, size_t prober, const struct clash *targets,
                           json_t *findings)
{
    for (const size_t *other = targets->members; other < targets->members + targets->count;
         other++) {
        size_t later = GREATER(prober, *other);
        if (*other == prober || later < self->contest->settled || self->standings[later].told ||
            !overlap(self, prober, *other))
            continue;
        AUTO_JSON json_t *labels = pair_up(self, LESSER(prober, *other), later);
        clash_on_labels(&self->clash, labels, findings);
    }
}

/* Those that the probes may hit, of the ones that matter. Returns the steps that a probe takes. */
static size_t find_targets(const struct judging *self, size_t prober, const struct probes *probes,
                           struct clash *targets)
{
    size_t settled = self->contest->settled, steps = 0;

    for (size_t i = prober < settled ? prober : 0; i < self->contest->count;
         i = prober < settled ? GREATER(i + 1, settled) : i + 1) {
        if (self->standings[i].overlaps && probes_may_hit(probes, &self->standings[i].region)) {
            targets->members[targets->count++] = i;
            steps += 1 + self->standings[i].region.count + probes->count;
        }
    }
    return steps;
}

static void send_probes(struct judging *self, size_t prober, json_t *findings)
{
    const struct contest *contest = self->contest;
    AUTO_PROBES struct probes probes =
        probes_of(contest->contenders[prober].selector, self->symbols);
    AUTO_FREE size_t *members = must(reallocarray(NULL, contest->count, sizeof *members));
    struct clash targets = { contest, members, 0 };
    size_t steps = find_targets(self, prober, &probes, &targets);

    for (uint64_t index = 0; index < probes.period && is_news(self, &targets); index++) {
        if (index > 0 && (self->steps_left -= (int64_t)steps) < 0) {
            settle_exactly(self, prober, &targets, findings);
            return;
        }
        if (contest->pairwise && !probe_hits(&probes, index, &self->standings[prober].region))
            continue;
        self->clash.count = 0;
        for (size_t i = 0; i < targets.count; i++)
            if (probe_hits(&probes, index, &self->standings[members[i]].region))
                self->clash.members[self->clash.count++] = members[i];
        if (!is_news(self, &self->clash))
            continue;
        AUTO_JSON json_t *labels = probe_labels(&probes, index, self->symbols);
        clash_on_labels(&self->clash, labels, findings);
        mark_told(self);
    }
}

/* Whether it is the asker's, and holding it against the nodes would test a guess at their names. */
static bool is_a_guess(const struct contest *contest, size_t index)
{
    return index >= contest->settled && contest->contenders[index].by_name;
}

struct node_set contest_nodes(const struct contest *contest, size_t index)
{
    const struct contender *contender = &contest->contenders[index];

    return is_a_guess(contest, index)
               ? node_set_new(contest->world)
               : node_set_select(contest->world, contender->selector, contender->node);
}

static bool claims(const struct contender *contender, const struct object *node)
{
    return (*contender->node && text_equal(contender->node, node->name)) ||
           (contender->selector && selector_matches(contender->selector, node->labels));
}

static void gather_claims(struct clash *clash, const struct object *node)
{
    clash->count = 0;
    for (size_t i = 0; i < clash->contest->count; i++)
        if (!is_a_guess(clash->contest, i) && claims(&clash->contest->contenders[i], node))
            clash->members[clash->count++] = i;
}

static void search_nodes(struct judging *self, json_t *findings)
{
    const struct world *world = self->contest->world;
    AUTO_NODE_SET struct node_set claimed = node_set_new(world);

    for (size_t i = 0; i < self->contest->count && !findings_are_full(findings); i++) {
        AUTO_NODE_SET struct node_set nodes = contest_nodes(self->contest, i);
        const struct object *node =
            rows_at(&world->objects, KIND_NODE, node_set_first_common(&claimed, &nodes));

        node_set_merge(&claimed, &nodes);
        if (!node || i < self->contest->settled || self->standings[i].told)
            continue;
        gather_claims(&self->clash, node);
        if (self->clash.count > 1)
            clash_on_node(&self->clash, node->name, findings);
        mark_told(self);
    }
}

void contest_judge(const struct contest *contest, json_t *findings, json_t *node_findings)
{
    AUTO_FREE struct standing *standings = allocate(contest->count, sizeof *standings);
    AUTO_FREE size_t *members = allocate(contest->count, sizeof *members);
    AUTO_SYMBOLS struct symbols symbols = symbols_new();
    struct judging self = {
        contest, &symbols, standings, { contest, members, 0 }, MAX_PROBE_STEPS
    };
    bool any_overlap = false;

    for (size_t i = 0; i < contest->count; i++)
        standings[i] = (struct standing){ region_of(contest->contenders[i].selector, &symbols),
                                          .partner = NOBODY };
    find_partners(&self);
    for (size_t i = 0; i < contest->count; i++)
        any_overlap |= standings[i].overlaps;

    /* One that overlaps nothing can still have a probe that hits two others. */
    for (size_t i = 0; any_overlap && i < contest->count && !findings_are_full(findings); i++)
        if (contest->contenders[i].selector && (standings[i].overlaps || !contest->pairwise))
            send_probes(&self, i, findings);
    search_nodes(&self, node_findings);

    for (size_t i = 0; i < contest->count; i++) {
        if (standings[i].partner == NOBODY || standings[i].told)
            continue;
        AUTO_JSON json_t *labels = pair_up(&self, standings[i].partner, i);
        clash_is_possible(&self.clash, labels, findings);
    }
    for (size_t i = 0; i < contest->count; i++)
        region_free(&standings[i].region);
}

static bool all_claim(const struct clash *clash, const struct object *node)
{
    for (size_t i = 0; i < clash->count; i++)
        if (!claims(&clash->contest->contenders[clash->members[i]], node))
            return false;
    return true;
}

void contest_judge_node(const struct contest *contest, const struct object *node,
                        const struct object *old, json_t *findings)
{
    AUTO_FREE size_t *members = allocate(contest->count, sizeof *members);
    struct clash clash = { contest, members, 0 };
    size_t first = json_array_size(findings);

    gather_claims(&clash, node);
    if (clash.count < 2)
        return;
    clash_on_node(&clash, node->name, findings);
    if (old && all_claim(&clash, old))
        finding_soften(json_array_get(findings, first), AS_BEFORE);
}
