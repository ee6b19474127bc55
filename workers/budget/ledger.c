/* From one budget's objects to allocate(), and from that to a write of its status. */
#include <stdlib.h>

#include "budget.h"
#include "wattle/kube/selector.h"

static void add_member(const struct budgets *budgets, const struct budget *budget,
                       struct roll *roll, const char *name, json_t *entry)
{
    json_t *node = json_object_get(budgets->nodes, name);
    const json_t *share = json_object_get(budgets->shares, name);
    struct object wrapped = { .json = node, .labels = json_at(node, "metadata.labels") };
    const char *rating = json_string_value(labels_get(wrapped.labels, LABEL_RATED_WATTS));
    struct budget_member member = {
        .entry = ledger_entry_decode(entry),
        .report = share_report_decode(json_object_get(share, "status")),
        .is_deleted = !node,
        .is_released = json_has_text(budget->spec.released_nodes, name),
        .is_unmanaged = node && !config_selects(budgets->config, &wrapped),
    };

    if (rating && text_to_u32(rating, &member.declared_watts))
        member.declared_watts = MIN(member.declared_watts, (uint32_t)MAX_NODE_WATTS);
    roll->names[roll->count] = name;
    roll->stored[roll->count] = entry;
    roll->members[roll->count++] = member;
}

/* A node leaves by no longer being selected. A deleted one stays until it is released. */
static void call_roll(const struct budgets *budgets, const struct budget *budget, struct roll *roll)
{
    const json_t *entries = json_at(budget->ledger.status, "members");
    size_t most = json_array_size(entries) + json_object_size(budget->selected);
    AUTO_JSON json_t *newcomers = json_copy(budget->selected);
    const char *name;
    json_t *node;

    roll->members = xcalloc(most, sizeof *roll->members);
    roll->names = xcalloc(most, sizeof *roll->names);
    roll->stored = (json_t **)xcalloc(most, sizeof(json_t *));
    JSON_EACH (entries, entry) {
        name = json_text(entry, "node");
        if (json_object_del(newcomers, name) == 0 ||
            !(json_object_get(budgets->nodes, name) ||
              json_has_text(budget->spec.released_nodes, name)))
            add_member(budgets, budget, roll, name, entry);
    }
    json_object_foreach (budget->selected, name, node)
        if (json_object_get(newcomers, name))
            add_member(budgets, budget, roll, name, NULL);
}

static struct budget_row *add_row(struct budget *budget, const struct roll *roll)
{
    struct budget_row *row = ROW_ADD(&budget->out, budget);

    row->watts = budget->spec.watts;
    row->granted_watts = (uint64_t)roll->tally.granted_watts;
    row->charged_watts = (uint64_t)roll->tally.charged_watts;
    row->wanted_watts = (uint64_t)roll->tally.wanted_watts;
    row->nodes = (uint32_t)roll->count;
    TEXT_COPY(row->name, budget->ledger.name);
    for (const struct budget_member *member = roll->members; member < roll->members + roll->count;
         member++) {
        enum standing standing = member->standing;
        if (standing != STANDING_RELEASED && standing != STANDING_DELETED)
            row->used_watts += member->report.used_watts;
        row->unconfirmed_nodes += standing == STANDING_JOINING || standing == STANDING_SILENT ||
                                  standing == STANDING_UNLIMITED;
    }
    return row;
}

/* An entry that has not changed stays the same value, which is compared at no cost. */
static json_t *entry_of(const struct roll *roll, size_t index)
{
    const struct ledger_entry *entry = &roll->members[index].entry;
    struct ledger_entry stored = ledger_entry_decode(roll->stored[index]);

    /* All its other figures change only with a new grant. */
    if (stored.issued_ms == entry->issued_ms && stored.rated_watts == entry->rated_watts)
        return json_incref(roll->stored[index]);
    return ledger_entry_encode(roll->names[index], entry);
}

static void add_ledger(struct budget *budget, const struct roll *roll, json_t *status)
{
    const struct budget_row *row = add_row(budget, roll);
    json_t *entries = json_array();

    for (size_t i = 0; i < roll->count; i++)
        json_array_append_new(entries, entry_of(roll, i));
    json_set_unless_empty(status, "members", entries);
    json_object_update_new(status, json_pack("{sO,sI,sI,sI}", "inForce", budget->in_force,
                                             "nodeCount", (json_int_t)roll->count, "grantedWatts",
                                             (json_int_t)row->granted_watts, "usedWatts",
                                             (json_int_t)row->used_watts));
}

/* The use is only for people, so by itself it is written once a period at most. */
static void write_status(struct budget *budget, json_t *status, int64_t now_ms)
{
    AUTO_JSON json_t *changes = json_array();

    json_patch_add(changes, "/status", budget->ledger.status, status);
    if (json_array_size(changes) == 0)
        return;
    if (json_array_size(changes) == 1 && now_ms < budget->show_use_at_ms &&
        text_equal(json_text(json_array_get(changes, 0), "path"), "/status/usedWatts")) {
        budget->due_ms = MIN(budget->due_ms, budget->show_use_at_ms);
        return;
    }
    request_changes_if_unchanged(&budget->out, &budget->ledger, true, json_incref(changes));
    budget->written_ms = now_ms;
    json_decref(budget->written_status);
    budget->written_status = json_incref(status);
    budget->show_use_at_ms = now_ms + budget->spec.period_ms;
}

void budget_reconcile(const struct budgets *budgets, struct budget *budget, int64_t now_ms)
{
    const struct budget_spec *spec = &budget->spec;
    AUTO_JSON json_t *status = json_object();
    struct roll roll = { .tally.due_ms = NEVER_MS };

    rows_clear(&budget->out, ALL_ROWS);
    budget->written_ms = 0;
    if (budget->in_force) {
        call_roll(budgets, budget, &roll);
        roll.tally = allocate(&(struct terms){ spec->watts, spec->node_min_watts, spec->period_ms },
                              roll.members, roll.count, &budget->pace, now_ms);
        add_ledger(budget, &roll, status);
    }
    budget->due_ms = roll.tally.due_ms;
    if (budget->pace.rebalance_at_ms > now_ms)
        budget->due_ms = MIN(budget->due_ms, budget->pace.rebalance_at_ms);
    budget->is_settled = roll.tally.is_settled;
    budget->is_outdated = budget->has_reports = false;

    budget_describe(budget, &roll, status, now_ms);
    write_status(budget, status, now_ms);
    free(roll.members);
    free((void *)roll.names);
    free((void *)roll.stored);
}
