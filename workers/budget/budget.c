/* Reconciles only the budgets in which something has changed, since there may be thousands of
 * members. */
#include "budget.h"

#include <stdlib.h>

enum output {
    REQUESTS,
    FIGURES,
};

enum { ECHO_MS = 2000 }; /* a second write before the first has come back could only conflict */

struct budget_worker {
    struct worker *worker;
    struct budgets budgets;
    struct rows share_requests;
    struct buffer seen_shares; /* the values in `budgets.shares`, in the order of the view */
    bool members_changed;
};

static struct budget *find_budget(const struct budgets *budgets, const char *name)
{
    for (struct budget *budget = budgets->items; budget < budgets->items + budgets->count; budget++)
        if (budget->ledger.json && text_equal(budget->ledger.name, name))
            return budget;
    return NULL;
}

static void free_budget(struct budget *budget)
{
    json_decref(budget->ledger.json);
    json_decref(budget->in_force);
    json_decref(budget->selected);
    json_decref(budget->written_status);
    rows_free(&budget->out);
    buffer_free(&budget->encoded);
}

static bool has_same_members(const struct object *a, const struct object *b)
{
    const json_t *first = json_at(a->status, "members"), *second = json_at(b->status, "members");

    JSON_EACH (first, member)
        if (!json_equal(json_object_get(member, "node"),
                        json_object_get(json_array_get(second, member_index), "node")))
            return false;
    return json_array_size(first) == json_array_size(second);
}

static void take_ledger(struct budget_worker *self, struct budget *budget,
                        const struct object *ledger)
{
    self->members_changed |= !has_same_members(&budget->ledger, ledger);
    json_decref(budget->ledger.json);
    budget->ledger = *ledger;
    json_incref(ledger->json);

    /* The echo of its own write is no news. */
    budget->is_outdated |=
        !budget->written_ms || !json_equal(ledger->status, budget->written_status);
    budget->written_ms = 0;
    buffer_clear(&budget->encoded);
}

static bool is_same_budget(const struct object *a, const struct object *b)
{
    return text_equal(a->uid, b->uid) && a->generation == b->generation;
}

/* Returns whether a budget has come, gone or been edited, which starts them all afresh. */
static bool follow_ledgers(struct budget_worker *self)
{
    struct budgets *budgets = &self->budgets;
    size_t count = MIN(budgets->view->of[KIND_LEDGER].count, (size_t)MAX_BUDGETS);
    const struct object *ledgers = rows_at(budgets->view, KIND_LEDGER, 0);
    bool differs = count != budgets->count;

    for (size_t i = 0; !differs && i < count; i++)
        differs = !is_same_budget(&budgets->items[i].ledger, &ledgers[i]);
    if (differs) {
        for (size_t i = 0; i < budgets->count; i++)
            free_budget(&budgets->items[i]);
        free(budgets->items);
        budgets->items = xcalloc(count, sizeof *budgets->items);
        budgets->count = count;
    }
    for (size_t i = 0; i < count; i++)
        if (budgets->items[i].ledger.json != ledgers[i].json)
            take_ledger(self, &budgets->items[i], &ledgers[i]);
    return differs;
}

static json_t *index_by_name(const struct rows *view, enum kind kind, json_t *earlier)
{
    json_t *index = json_object();

    json_decref(earlier);
    OBJECT_EACH (view, kind, object)
        json_object_set(index, object->name, object->json);
    return index;
}

/* An object that has not changed is still the same parsed value. */
static void follow_shares(struct budget_worker *self)
{
    struct budgets *budgets = &self->budgets;
    AUTO_BUFFER struct buffer earlier = self->seen_shares;

    self->seen_shares = (struct buffer){ 0 };
    OBJECT_EACH (budgets->view, KIND_SHARE, share) {
        size_t at = self->seen_shares.length;
        buffer_add(&self->seen_shares, &share->json, sizeof(json_t *));
        if (at < earlier.length && memcmp(earlier.data + at, &share->json, sizeof(json_t *)) == 0)
            continue;

        const json_t *known = json_object_get(budgets->shares, share->name);
        if (known == share->json)
            continue;
        struct budget *budget = find_budget(budgets, json_text(share->spec, "budget"));
        if (budget)
            budget->has_reports = true;
        self->members_changed |= !json_equal(json_object_get(known, "spec"), share->spec);
        json_object_set(budgets->shares, share->name, share->json);
    }
    if (json_object_size(budgets->shares) == budgets->view->of[KIND_SHARE].count)
        return;

    budgets->shares = index_by_name(budgets->view, KIND_SHARE, budgets->shares);
    self->members_changed = true;
    for (size_t i = 0; i < budgets->count; i++)
        budgets->items[i].is_outdated = true;
}

static void follow_objects(struct budget_worker *self, row_mask changed)
{
    struct budgets *budgets = &self->budgets;
    bool must_select = changed & (OBJECTS(NODE) | OBJECTS(CONFIG));

    budgets->config = config_in_force(budgets->view, budgets->options->namespace);
    if (changed & OBJECTS(NODE))
        budgets->nodes = index_by_name(budgets->view, KIND_NODE, budgets->nodes);
    if (changed & OBJECTS(LEDGER))
        must_select |= follow_ledgers(self);
    if (changed & OBJECTS(SHARE))
        follow_shares(self);
    if (must_select)
        budgets_select_nodes(budgets);

    if (must_select || self->members_changed || self->share_requests.of[ROW_request].count) {
        rows_clear(&self->share_requests, ALL_ROWS);
        budgets_request_shares(budgets, &self->share_requests);
        self->members_changed = false;
    }
}

static int64_t next_reconcile_ms(const struct budget *budget)
{
    int64_t due_ms = budget->is_outdated ? 0 : budget->due_ms;

    if (budget->has_reports)
        due_ms = MIN(due_ms, budget->is_settled ? budget->pace.rebalance_at_ms : 0);
    return MAX(due_ms, budget->written_ms + ECHO_MS);
}

/* Returns when to call again. */
static int64_t reconcile_all(struct budget_worker *self)
{
    struct budgets *budgets = &self->budgets;
    int64_t now_ms = wall_clock_ms(), due_ms = NEVER_MS;
    AUTO_BUFFER struct buffer requests = { 0 };
    AUTO_ROWS struct rows out = { 0 };

    for (struct budget *budget = budgets->items; budget < budgets->items + budgets->count;
         budget++) {
        /* The wall clock may have been set back. */
        if (budget->pace.rebalance_at_ms > now_ms + budget->spec.period_ms)
            budget->pace.rebalance_at_ms = 0;
        if (now_ms >= next_reconcile_ms(budget) || now_ms < budget->written_ms) {
            budget_reconcile(budgets, budget, now_ms);
            buffer_clear(&budget->encoded);
            rows_encode(&budget->out, ROWS(request), &budget->encoded);
        }
        due_ms = MIN(due_ms, next_reconcile_ms(budget));
        buffer_add(&requests, budget->encoded.data, budget->encoded.length);
        rows_append(&out, &budget->out, ROWS(budget));
    }
    rows_encode(&self->share_requests, ROWS(request), &requests);
    worker_publish_bytes(self->worker, REQUESTS, &requests);
    worker_publish(self->worker, FIGURES, &out);
    return due_ms == NEVER_MS ? NEVER_MS : monotonic_ms() + due_ms - now_ms;
}

int budget_main(struct worker *worker, struct error *err)
{
    struct budget_worker self = {
        .worker = worker,
        .budgets = { worker->options, &worker->view, .shares = json_object() },
    };

    (void)err;
    for (row_mask changed = 0;;) {
        int64_t began_us = monotonic_us(), due_ms = NEVER_MS;

        changed |= worker_refresh(worker);
        if (worker_has(worker, ALL_ROWS)) {
            follow_objects(&self, changed);
            changed = 0;
            due_ms = reconcile_all(&self);
            worker_account(worker, began_us);
        }
        worker_finish(worker);
        worker_wait(worker, NULL, 0, due_ms);
    }
}
