/*
 * A budget's promise under seeded schedules of faults. Two operators act at once on whatever they
 * last saw, and the agents lag, crash, reboot, join and leave. The check is on the limits that the
 * nodes really have, which allocate() never sees.
 */
#include "unit.h"
#include "workers/budget/allocate.h"

enum {
    NODES = 5,
    OPERATORS = 2,
    SCHEDULES = 10000,
    STEPS = 400,
    VERSIONS = 1024,
    FLOOR_WATTS = 30,
    RATED_WATTS = 200,
    PERIOD_MS = 1000,
};

/* The PowerBudget as the API server stores it. */
struct version {
    uint32_t watts;
    struct ledger_entry entries[NODES];
    bool is_selected[NODES], is_released[NODES];
};

struct node {
    bool is_off, is_cut_off;
    uint32_t demand_watts, limit_watts;
    size_t seen;                    /* the newest version that its agent has */
    struct ledger_entry stored;     /* on its disk */
    struct share_report sent;       /* on its way to the API server */
    struct share_report reports[4]; /* the last that arrived there, newest first */
};

struct operator_view {
    struct version write; /* on its way to the API server */
    size_t based_on;
    struct pace pace;
    struct tally tally;
    bool has_write;
};

struct world {
    uint64_t seed;
    int64_t now_ms;
    bool skips_read_back; /* the operators take every grant as confirmed */
    struct version versions[VERSIONS];
    size_t newest;
    struct node nodes[NODES];
    struct operator_view operators[OPERATORS];

    /* The budget, but more from a cut or a join until an operator has stored that it holds. */
    int64_t allowed_watts;
};

static unsigned pick(struct world *world, unsigned count)
{
    return seeded_random(&world->seed, count);
}

static struct version *current(struct world *world)
{
    return &world->versions[world->newest];
}

static struct version *edit(struct world *world)
{
    world->newest++; /* a schedule has fewer steps than VERSIONS */
    *current(world) = current(world)[-1];
    return current(world);
}

static int64_t limits_in_force(struct world *world)
{
    int64_t watts = 0;

    for (size_t i = 0; i < NODES; i++)
        if (current(world)->is_selected[i] && !world->nodes[i].is_off)
            watts += world->nodes[i].limit_watts;
    return watts;
}

static void decide(struct world *world, struct operator_view *view, bool lags)
{
    struct budget_member members[NODES];
    size_t count = 0;

    view->based_on = world->newest - (lags ? MIN(pick(world, 3), world->newest) : 0);
    view->write = world->versions[view->based_on];
    for (size_t i = 0; i < NODES; i++) {
        struct budget_member member = {
            .entry = view->write.entries[i],
            .report = world->nodes[i].reports[lags ? pick(world, 4) : 0],
            .is_released = view->write.is_released[i],
        };
        if (world->skips_read_back)
            member.report.confirmed_ms = member.entry.issued_ms;
        member.declared_watts = RATED_WATTS;
        if (view->write.is_selected[i])
            members[count++] = member;
    }

    int64_t skew_ms = lags ? (view - world->operators) * 7001 : 0;
    view->tally = allocate(&(struct terms){ view->write.watts, 0, PERIOD_MS }, members, count,
                           &view->pace, world->now_ms + skew_ms);
    count = 0;
    for (size_t i = 0; i < NODES; i++)
        view->write.entries[i] =
            view->write.is_selected[i] ? members[count++].entry : (struct ledger_entry){ 0 };
    view->has_write = true;
}

static void commit(struct world *world, struct operator_view *view)
{
    if (view->has_write && view->based_on == world->newest) {
        *edit(world) = view->write;
        if (view->tally.charged_watts <= view->write.watts)
            world->allowed_watts = view->write.watts;
    }
    view->has_write = false;
}

static void receive(struct world *world, struct node *node, size_t version)
{
    const struct ledger_entry *entry = &world->versions[version].entries[node - world->nodes];

    if (node->is_off || node->is_cut_off)
        return;
    node->seen = version;
    if (entry->granted_watts || entry->issued_ms == 0)
        node->stored = *entry;
    else
        node->stored.issued_ms = 0;
}

static void apply(struct node *node)
{
    if (node->is_off)
        return;
    node->limit_watts = node->stored.granted_watts ? node->stored.granted_watts : RATED_WATTS;
    node->sent = (struct share_report){
        .confirmed_ms = node->stored.issued_ms,
        .wanted_watts = MIN(node->demand_watts, (uint32_t)(HUNGRY_GROWTH * node->limit_watts)),
        .min_watts = FLOOR_WATTS,
        .max_watts = RATED_WATTS,
        .rated_watts = RATED_WATTS,
    };
}

static void deliver(struct node *node)
{
    if (node->is_off || node->is_cut_off)
        return;
    memmove(&node->reports[1], &node->reports[0], 3 * sizeof node->reports[0]);
    node->reports[0] = node->sent;
}

static void set_budget(struct world *world)
{
    edit(world)->watts = NODES * FLOOR_WATTS + pick(world, 600);
    world->allowed_watts = MAX(world->allowed_watts, current(world)->watts);
}

/* What an administrator or an accident does. A released node is truly off, as the docs demand. */
static void disturb(struct world *world, struct node *node)
{
    size_t i = (size_t)(node - world->nodes);

    switch (pick(world, 6)) {
    case 0:
        set_budget(world);
        break;
    case 1:
        node->is_cut_off = !node->is_cut_off;
        break;
    case 2: /* It boots with its stored grant. */
        node->is_off = !node->is_off || current(world)->is_released[i];
        apply(node);
        break;
    case 3: /* A node is selected again only after the ledger has let it go. */
        if (!current(world)->is_selected[i] && current(world)->entries[i].issued_ms)
            break;
        edit(world)->is_selected[i] ^= true;
        world->allowed_watts += current(world)->is_selected[i] ? RATED_WATTS : 0;
        break;
    case 4:
        if (!node->is_off)
            break;
        edit(world)->is_released[i] ^= true;
        world->allowed_watts += current(world)->is_released[i] ? 0 : RATED_WATTS;
        break;
    default:
        world->operators[pick(world, OPERATORS)] = (struct operator_view){ 0 };
    }
}

static void take_step(struct world *world)
{
    struct node *node = &world->nodes[pick(world, NODES)];
    struct operator_view *view = &world->operators[pick(world, OPERATORS)];
    unsigned dice = pick(world, 100);

    world->now_ms += 1 + pick(world, 300);
    if (dice < 10)
        decide(world, view, pick(world, 2));
    else if (dice < 25)
        commit(world, view);
    else if (dice < 45)
        receive(world, node, node->seen + pick(world, (unsigned)(world->newest - node->seen) + 1));
    else if (dice < 65)
        apply(node);
    else if (dice < 85)
        deliver(node);
    else if (dice < 97)
        node->demand_watts = FLOOR_WATTS + pick(world, RATED_WATTS);
    else
        disturb(world, node);
}

static bool holds(struct world *world)
{
    return limits_in_force(world) <= world->allowed_watts;
}

/* Runs rounds in which nothing lags, and returns whether the promise held. */
static bool run_smoothly(struct world *world, unsigned rounds)
{
    for (unsigned round = 0; round < rounds; round++) {
        world->now_ms += PERIOD_MS;
        decide(world, world->operators, false);
        commit(world, world->operators);
        for (struct node *node = world->nodes; node < world->nodes + NODES; node++) {
            receive(world, node, world->newest);
            apply(node);
            deliver(node);
            if (!holds(world))
                return false;
        }
    }
    return true;
}

static bool run_schedule(struct world *world, uint64_t seed, bool skips_read_back)
{
    static const struct node fresh = { .demand_watts = 100, .limit_watts = RATED_WATTS };

    world->seed = seed;
    world->now_ms = 1000000;
    world->newest = 0;
    world->skips_read_back = skips_read_back;
    world->allowed_watts = (int64_t)NODES * RATED_WATTS;
    memset(world->operators, 0, sizeof world->operators);
    *current(world) = (struct version){ .is_selected = { true, true, true, true } };
    for (size_t i = 0; i < NODES; i++)
        world->nodes[i] = fresh;
    set_budget(world);

    bool has_held = run_smoothly(world, 4);
    for (int step = 0; has_held && step < STEPS; step++) {
        take_step(world);
        has_held = holds(world);
    }
    return has_held;
}

static struct world world;

TEST(no_schedule_breaches_the_budget_and_each_settles_once_the_faults_end)
{
    for (uint64_t seed = 1; seed <= SCHEDULES; seed++) {
        if (!run_schedule(&world, seed, false))
            ck_abort_msg("seed %llu breaches the budget", (unsigned long long)seed);
        for (size_t i = 0; i < NODES; i++) {
            world.nodes[i].is_cut_off = false;
            world.nodes[i].is_off = current(&world)->is_released[i];
            apply(&world.nodes[i]);
        }
        if (!run_smoothly(&world, 25) || world.allowed_watts != current(&world)->watts)
            ck_abort_msg("seed %llu does not settle", (unsigned long long)seed);
    }
}
END_TEST

TEST(without_the_wait_for_the_read_back_many_schedules_breach_it)
{
    unsigned breaches = 0;

    for (uint64_t seed = 1; seed <= 100; seed++)
        breaches += !run_schedule(&world, seed, true);
    ck_assert_uint_gt(breaches, 25);
}
END_TEST
