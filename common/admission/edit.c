/*
 * An edit of a stored object may keep or shed the clashes that it has, and may gain none. A contest
 * tells each contender of one clash only, so here every pair is compared with what it was before.
 */
#include <stdlib.h>

#include "contest.h"
#include "probe.h"

/* All that decides whether one contender clashes with another. */
struct claim {
    struct region region;
    struct probes probes;
    struct node_set nodes;
};

struct edit {
    const struct contest *now;
    struct symbols symbols;
    struct version {
        struct claim now, before; /* `before` claims nothing if the contender is new */
        bool changed;
    } * versions;
    int64_t steps_left;
};

/* An unnamed strategy is known by its selector. */
static char *identity_of(const struct contender *contender)
{
    return *contender->name || !contender->selector ? text_format("%s", contender->name)
                                                    : json_compact(contender->selector);
}

/* For each identity, the indexes of the contenders that have it, the first one last. */
static json_t *index_identities(const struct contest *contest)
{
    json_t *indexes = json_object();

    for (size_t i = contest->count; i-- > 0;) {
        AUTO_FREE char *identity = identity_of(&contest->contenders[i]);
        json_array_append_new(json_ensure(indexes, identity, json_array),
                              json_integer((json_int_t)i));
    }
    return indexes;
}

/* Each is given out once, so a copy of a contender is a new one. */
static size_t take_index(json_t *indexes, const struct contender *contender)
{
    AUTO_FREE char *identity = identity_of(contender);
    json_t *left = json_object_get(indexes, identity);
    size_t count = json_array_size(left);

    if (count == 0)
        return NOBODY;
    size_t index = (size_t)json_integer_value(json_array_get(left, count - 1));
    json_array_remove(left, count - 1);
    return index;
}

static struct claim claim_of(const struct contest *contest, size_t index, struct symbols *symbols)
{
    json_t *selector = index == NOBODY ? NULL : contest->contenders[index].selector;

    return (struct claim){ region_of(selector, symbols), probes_of(selector, symbols),
                           index == NOBODY ? node_set_new(contest->world)
                                           : contest_nodes(contest, index) };
}

static void claim_free(struct claim *claim)
{
    region_free(&claim->region);
    probes_free(&claim->probes);
    node_set_free(&claim->nodes);
}

static bool claim_the_same(const struct contender *a, const struct contender *b)
{
    return text_equal(a->node, b->node) &&
           (a->selector == b->selector || json_equal(a->selector, b->selector));
}

static struct edit edit_of(const struct contest *now, const struct contest *before)
{
    struct edit edit = { now, symbols_new(), allocate(now->count, sizeof(struct version)),
                         MAX_PROBE_STEPS };
    AUTO_JSON json_t *indexes = index_identities(before);

    for (size_t i = 0; i < now->count; i++) {
        size_t was = take_index(indexes, &now->contenders[i]);
        edit.versions[i] =
            (struct version){ claim_of(now, i, &edit.symbols), claim_of(before, was, &edit.symbols),
                              was == NOBODY ||
                                  !claim_the_same(&now->contenders[i], &before->contenders[was]) };
    }
    return edit;
}

static void edit_free(struct edit *edit)
{
    for (size_t i = 0; i < edit->now->count; i++) {
        claim_free(&edit->versions[i].now);
        claim_free(&edit->versions[i].before);
    }
    free(edit->versions);
    symbols_free(&edit->symbols);
}

static bool a_probe_hits_both(struct edit *edit, const struct claim *prober,
                              const struct claim *other)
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

static bool claims_clash(struct edit *edit, const struct claim *a, const struct claim *b)
{
    edit->steps_left -= (int64_t)(a->nodes.word_count + a->region.count + b->region.count);
    return node_set_first_common(&a->nodes, &b->nodes) != NO_NODE ||
           (regions_overlap(&a->region, &b->region) &&
            (a_probe_hits_both(edit, a, b) || a_probe_hits_both(edit, b, a)));
}

/* Stops early when the steps run out. */
static bool find_gained_clash(struct edit *edit, size_t *earlier, size_t *later)
{
    for (*later = edit->now->settled; *later < edit->now->count; ++*later) {
        for (*earlier = 0; *earlier < *later && edit->steps_left > 0; ++*earlier) {
            const struct version *a = &edit->versions[*earlier], *b = &edit->versions[*later];
            if ((a->changed || b->changed) && claims_clash(edit, &a->now, &b->now) &&
                !claims_clash(edit, &a->before, &b->before))
                return true;
        }
    }
    return false;
}

/* The others keep their places, by which messages name them, and claim nothing. */
static void judge_pair(const struct contest *contest, size_t earlier, size_t later,
                       json_t *findings)
{
    AUTO_FREE struct contender *contenders = allocate(contest->count, sizeof *contenders);
    struct contest pair = *contest;

    for (size_t i = 0; i < contest->count; i++)
        contenders[i] = i == earlier || i == later ? contest->contenders[i]
                                                   : (struct contender){ .name = "", .node = "" };
    pair.contenders = contenders;
    contest_judge(&pair, findings, findings);
}

void contest_judge_edit(const struct contest *now, const struct contest *before, json_t *findings)
{
    size_t first = json_array_size(findings), earlier, later;

    contest_judge(now, findings, findings);
    if (!before || !findings_first_error(findings, first))
        return;

    __attribute__((cleanup(edit_free))) struct edit edit = edit_of(now, before);
    bool gained = find_gained_clash(&edit, &earlier, &later);
    if (edit.steps_left <= 0) /* in doubt, the errors stand */
        return;
    if (gained) {
        while (json_array_size(findings) > first)
            json_array_remove(findings, json_array_size(findings) - 1);
        judge_pair(now, earlier, later, findings);
        return;
    }
    JSON_EACH (findings, finding)
        if (finding_index >= first && finding_is_error(finding))
            finding_soften(finding, AS_BEFORE);
}
