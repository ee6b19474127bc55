#include "allocate.h"

#include <math.h>
#include <stdlib.h>

#include "wattle/base/fair_share.h"

enum {
    STEPS_PER_PERIOD = 5,
    PATIENT_PERIODS = 2,
    LEAST_PATIENCE_MS = 3000,
    JOINING_MS = 10000, /* more for a new member, whose agent has to start a worker and measure */
};

struct round {
    const struct terms *terms;
    struct budget_member *members;
    size_t count;
    int64_t now_ms;
    uint32_t guessed_watts;     /* the rating of a member that has told none */
    struct claimant *claimants; /* one for each member */
    struct tally tally;
};

#define MEMBERS_EACH(round, member)                       \
    for (struct budget_member *member = (round)->members; \
         (member) < (round)->members + (round)->count; (member)++)

static struct claimant *claimant_of(const struct round *round, const struct budget_member *member)
{
    return &round->claimants[member - round->members];
}

static uint32_t known_rating(const struct budget_member *member)
{
    return member->declared_watts ? member->declared_watts : member->entry.rated_watts;
}

static uint32_t rating(const struct round *round, const struct budget_member *member)
{
    return known_rating(member) ? known_rating(member) : round->guessed_watts;
}

static bool is_confirmed(const struct budget_member *member)
{
    return member->entry.granted_watts && member->report.confirmed_ms == member->entry.issued_ms;
}

static bool has_limit(const struct budget_member *member)
{
    return is_confirmed(member) || (member->entry.reserved_watts && member->report.confirmed_ms);
}

static int64_t silent_at_ms(const struct round *round, const struct budget_member *member)
{
    return member->entry.issued_ms +
           MAX(PATIENT_PERIODS * round->terms->period_ms, LEAST_PATIENCE_MS) +
           (member->entry.granted_watts ? 0 : JOINING_MS);
}

static enum standing standing_of(const struct round *round, const struct budget_member *member)
{
    bool is_overdue = round->now_ms >= silent_at_ms(round, member);

    if (member->is_deleted)
        return member->is_released ? STANDING_RELEASED : STANDING_DELETED;
    if (member->is_released && is_overdue && !is_confirmed(member))
        return STANDING_RELEASED;
    if (member->is_unmanaged || member->report.error)
        return STANDING_UNLIMITED;
    if (is_confirmed(member))
        return STANDING_CONFIRMED;
    if (is_overdue)
        return STANDING_SILENT;
    return has_limit(member) ? STANDING_MOVING : STANDING_JOINING;
}

static uint32_t charge_of(const struct round *round, const struct budget_member *member)
{
    const struct ledger_entry *entry = &member->entry;

    if (member->standing == STANDING_RELEASED)
        return 0;
    if (member->standing != STANDING_UNLIMITED && is_confirmed(member))
        return entry->granted_watts;
    return MAX(member->standing == STANDING_UNLIMITED || entry->reserved_watts == 0
                   ? rating(round, member)
                   : entry->reserved_watts,
               entry->granted_watts);
}

static void assess(const struct round *round, struct budget_member *member)
{
    member->standing = standing_of(round, member);
    member->charged_watts = charge_of(round, member);
}

/* Until the member confirms it, it may have any grant since the last one that it did confirm. */
static void issue(const struct round *round, struct budget_member *member, uint32_t watts)
{
    struct ledger_entry *entry = &member->entry;

    if (is_confirmed(member))
        entry->reserved_watts = entry->granted_watts;
    if (entry->reserved_watts)
        entry->reserved_watts = watts ? MAX(entry->reserved_watts, watts) : 0;
    entry->granted_watts = watts;
    entry->issued_ms = MAX(round->now_ms, entry->issued_ms + 1);
    assess(round, member);
}

/* A report cannot raise its node's floor at will. */
static uint32_t floor_of(const struct round *round, const struct budget_member *member)
{
    uint32_t rated_watts = MAX(rating(round, member), 2U);

    return MAX(CLAMP(member->report.min_watts, 1U, rated_watts / 2),
               MIN(round->terms->node_min_watts, rated_watts));
}

/* A released member is sent to its floor. One that is off never confirms, and counts as 0. */
static void admit(const struct round *round, struct budget_member *member)
{
    struct ledger_entry *entry = &member->entry;

    if (entry->issued_ms == 0 || (member->is_unmanaged && entry->granted_watts))
        issue(round, member, 0);
    else if (member->is_released && !member->is_deleted &&
             entry->granted_watts > floor_of(round, member))
        issue(round, member, floor_of(round, member));
    assess(round, member);
}

static bool awaits_first_grant(const struct budget_member *member)
{
    return member->entry.granted_watts == 0 && member->report.max_watts && !member->report.error &&
           !member->is_unmanaged && !member->is_deleted;
}

static struct claimant claim_of(const struct round *round, const struct budget_member *member)
{
    const struct share_report *report = &member->report;
    uint32_t granted_watts = member->entry.granted_watts, fixed_watts = member->charged_watts;
    bool can_move = awaits_first_grant(member) ||
                    (member->standing <= STANDING_JOINING && granted_watts && report->max_watts);

    if (!can_move) {
        /* One that is about to report is not yet reason enough to slow all the others. */
        if (member->standing == STANDING_JOINING)
            fixed_watts = MIN(fixed_watts, round->terms->watts / (uint32_t)round->count);
        return (struct claimant){ fixed_watts, fixed_watts, fixed_watts, 0 };
    }

    /* No honest node can show more than this, so a lying one gains nothing. */
    uint32_t credible_watts =
        granted_watts ? (uint32_t)ceil(HUNGRY_GROWTH * granted_watts) : MAX_NODE_WATTS;
    return (struct claimant){
        .least = floor_of(round, member),
        .wanted = MIN(report->wanted_watts, credible_watts),
        .most = member->is_released ? 0 : MIN(report->max_watts, rating(round, member)),
    };
}

/* Only a member that has confirmed gets another grant, or a dead one would never become silent. */
static uint32_t wanted_raise(const struct round *round, const struct budget_member *member)
{
    const struct claimant *claimant = claimant_of(round, member);
    uint32_t granted_watts = member->entry.granted_watts;

    return member->standing == STANDING_CONFIRMED && is_worth_raising(claimant, granted_watts)
               ? claimant->share - granted_watts
               : 0;
}

static uint32_t watts_above(const struct budget_member *member, uint32_t watts)
{
    return member->standing == STANDING_CONFIRMED && member->entry.granted_watts > watts
               ? member->entry.granted_watts - watts
               : 0;
}

/* What a member has above its share, if that is worth a write. */
static uint32_t surplus(const struct round *round, const struct budget_member *member)
{
    uint32_t share_watts = claimant_of(round, member)->share;
    uint32_t watts = watts_above(member, share_watts);

    return watts >= smallest_raise(share_watts) ? watts : 0;
}

static uint32_t slack(const struct round *round, const struct budget_member *member)
{
    return watts_above(member, least_to_hold(claimant_of(round, member)));
}

typedef uint32_t measure_fn(const struct round *round, const struct budget_member *member);

/* NULL if the measure is 0 for all. */
static struct budget_member *greatest(const struct round *round, measure_fn *measure)
{
    struct budget_member *best = NULL;
    uint32_t most = 0;

    MEMBERS_EACH (round, member) {
        uint32_t value = measure(round, member);
        best = value > most ? member : best;
        most = MAX(most, value);
    }
    return best;
}

/*
 * Lowers only to make room, since each member costs its node a write. Where the ledger is written
 * anyway, all with a surplus give it up, so that the next raise need not wait. Where every share
 * has fallen by a watt, a few members give several. Returns whether it has lowered any.
 */
static bool lower(const struct round *round, bool may_rebalance)
{
    bool has_lowered = false;
    int64_t excess_watts = -(int64_t)round->terms->watts;

    MEMBERS_EACH (round, member) {
        bool will_have_grant = member->standing <= STANDING_JOINING && member->entry.granted_watts;
        excess_watts +=
            will_have_grant ? member->entry.granted_watts : claimant_of(round, member)->share;
        excess_watts += may_rebalance ? wanted_raise(round, member) : 0;
    }
    bool is_writing = excess_watts > 0 || (may_rebalance && greatest(round, wanted_raise));
    for (struct budget_member *member; is_writing && (member = greatest(round, surplus));) {
        excess_watts -= surplus(round, member);
        issue(round, member, claimant_of(round, member)->share);
        has_lowered = true;
    }
    for (struct budget_member *member; excess_watts > 0 && (member = greatest(round, slack));) {
        uint32_t watts = (uint32_t)MIN(excess_watts, (int64_t)slack(round, member));
        excess_watts -= watts;
        issue(round, member, member->entry.granted_watts - watts);
        has_lowered = true;
    }
    return has_lowered;
}

/* A budget below its members' floors promises nothing, and `nodeMinWatts` applies. */
static void raise_to_floors(const struct round *round)
{
    MEMBERS_EACH (round, member) {
        uint32_t watts = MIN(round->terms->node_min_watts, claimant_of(round, member)->share);
        if (member->standing == STANDING_CONFIRMED && member->entry.granted_watts < watts)
            issue(round, member, watts);
    }
}

/* Returns whether it has raised any. */
static bool raise_grants(const struct round *round)
{
    bool has_raised = false;
    int64_t free_watts = round->terms->watts;

    MEMBERS_EACH (round, member)
        free_watts -= member->charged_watts;
    for (struct budget_member *member; (member = greatest(round, wanted_raise));) {
        uint32_t granted_watts = member->entry.granted_watts;
        int64_t watts = MIN((int64_t)wanted_raise(round, member), free_watts);

        if (watts < MIN(smallest_raise(granted_watts), wanted_raise(round, member)))
            break;
        issue(round, member, granted_watts + (uint32_t)watts);
        free_watts -= watts;
        has_raised = true;
    }
    return has_raised;
}

static bool is_settled(const struct round *round)
{
    MEMBERS_EACH (round, member)
        if (member->standing == STANDING_JOINING ||
            (member->standing == STANDING_MOVING &&
             member->charged_watts > member->entry.granted_watts))
            return false;
    return true;
}

/* On a common grid, so that many budgets cost few wake-ups. */
static int64_t next_period_ms(const struct round *round)
{
    int64_t step_ms = MAX(round->terms->period_ms / STEPS_PER_PERIOD, 1);

    return (round->now_ms + round->terms->period_ms) / step_ms * step_ms;
}

static void move_grants(const struct round *round, struct pace *pace)
{
    bool may_rebalance = round->now_ms >= pace->rebalance_at_ms;
    bool has_lowered = lower(round, may_rebalance), has_raised = false;
    bool may_finish = pace->owes_raises && is_settled(round);

    if (round->tally.least_watts > round->terms->watts)
        raise_to_floors(round);
    else if (may_rebalance || may_finish)
        has_raised = raise_grants(round);
    pace->owes_raises = has_lowered || (pace->owes_raises && !may_finish);
    if (may_rebalance && (has_lowered || has_raised))
        pace->rebalance_at_ms = next_period_ms(round);
}

static void add_up(struct round *round)
{
    struct tally *tally = &round->tally;

    tally->is_settled = is_settled(round);
    MEMBERS_EACH (round, member) {
        const struct claimant *claimant = claimant_of(round, member);
        tally->charged_watts += member->charged_watts;
        tally->granted_watts +=
            member->standing == STANDING_RELEASED ? 0 : member->entry.granted_watts;
        tally->wanted_watts += MAX(MIN(claimant->wanted, claimant->most), claimant->least);
        if (!is_confirmed(member) && silent_at_ms(round, member) > round->now_ms)
            tally->due_ms = MIN(tally->due_ms, silent_at_ms(round, member));
    }
}

struct tally allocate(const struct terms *terms, struct budget_member *members, size_t count,
                      struct pace *pace, int64_t now_ms)
{
    AUTO_FREE struct claimant *claimants = xcalloc(count, sizeof *claimants);
    struct round round = { terms, members, count, now_ms, 0, claimants, { .due_ms = NEVER_MS } };

    MEMBERS_EACH (&round, member) {
        if (member->entry.rated_watts == 0)
            member->entry.rated_watts = member->report.rated_watts;
        round.guessed_watts = MAX(round.guessed_watts, known_rating(member));
    }
    if (round.guessed_watts == 0)
        round.guessed_watts = MAX_NODE_WATTS;
    MEMBERS_EACH (&round, member) {
        admit(&round, member);
        *claimant_of(&round, member) = claim_of(&round, member);
        round.tally.least_watts += claimant_of(&round, member)->least;
    }
    fair_share(terms->watts, claimants, count);

    /* A first grant only lowers, since until then the member has no limit. */
    MEMBERS_EACH (&round, member)
        if (awaits_first_grant(member))
            issue(&round, member, claimant_of(&round, member)->share);
    move_grants(&round, pace);
    add_up(&round);
    return round.tally;
}
