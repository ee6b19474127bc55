/* Which nodes each budget has, and the PowerShares that tell their agents so. */
#include "budget.h"
#include "wattle/kube/selector.h"

/* Returns a new {name: Node}, or NULL with the cause in `err`. */
static json_t *select_by(const struct budgets *budgets, json_t *json, struct budget_spec *spec,
                         struct error *err)
{
    struct decoder decoder = { .path = "spec" };

    if (decode_budget_spec(json, spec, &decoder) < 0) {
        *err = decoder.err;
        return NULL;
    }

    json_t *selected = json_object();
    OBJECT_EACH (budgets->view, KIND_NODE, node)
        if (selector_matches(spec->node_selector, node->labels))
            json_object_set(selected, node->name, node->json);
    return selected;
}

/* `owners` is {a node's name: the older budget that has it}. */
static int check_selection(json_t *selected, const json_t *owners, struct error *err)
{
    const char *name;
    json_t *node;

    if (json_object_size(selected) > MAX_BUDGET_MEMBERS)
        return error_set(err, E2BIG, "spec.nodeSelector: selects more than the limit of %d nodes",
                         MAX_BUDGET_MEMBERS);
    json_object_foreach (selected, name, node)
        if (json_object_get(owners, name))
            return error_set(err, EEXIST,
                             "spec.nodeSelector: node %s belongs to the older PowerBudget %s", name,
                             json_label(owners, name));
    return 0;
}

/* A budget that is running goes on by its last good spec, so that a refusal lifts no limit. */
static void choose_spec(const struct budgets *budgets, struct budget *budget, const json_t *owners)
{
    json_t *spec = budget->ledger.spec;

    budget->refusal.code = 0;
    json_decref(budget->selected);
    budget->selected = select_by(budgets, spec, &budget->spec, &budget->refusal);
    if (budget->selected && check_selection(budget->selected, owners, &budget->refusal) == 0) {
        budget->in_force = json_incref(spec);
        return;
    }

    json_t *last_good = json_at(budget->ledger.status, "inForce");
    json_decref(budget->selected);
    budget->selected =
        last_good ? select_by(budgets, last_good, &budget->spec, &(struct error){ 0 }) : NULL;
    budget->in_force = budget->selected ? json_incref(last_good) : NULL;
}

void budgets_select_nodes(struct budgets *budgets)
{
    AUTO_JSON json_t *owners = json_object();

    for (struct budget *budget = budgets->items; budget < budgets->items + budgets->count;
         budget++) {
        AUTO_JSON json_t *owner = json_string(budget->ledger.name);
        const char *name;
        json_t *node;
        void *next;

        json_decref(budget->in_force);
        choose_spec(budgets, budget, owners);
        json_object_foreach_safe (budget->selected, next, name, node) {
            if (json_object_get(owners, name))
                json_object_del(budget->selected, name);
            else
                json_object_set(owners, name, owner);
        }
        budget->is_outdated = true;
    }
}

/* A new {a node's name: its budget's}. A node is told only once the ledger has it. */
static json_t *wanted_shares(const struct budgets *budgets)
{
    json_t *wanted = json_object();

    for (const struct budget *budget = budgets->items; budget < budgets->items + budgets->count;
         budget++) {
        JSON_EACH (json_at(budget->ledger.status, "members"), member) {
            const char *name = json_text(member, "node");
            if (json_object_get(budget->selected, name) || !json_object_get(wanted, name))
                json_object_set(wanted, name, json_at(budget->ledger.json, "metadata.name"));
        }
    }
    return wanted;
}

void budgets_request_shares(const struct budgets *budgets, struct rows *out)
{
    AUTO_JSON json_t *wanted = wanted_shares(budgets);
    const char *name;
    json_t *budget;

    OBJECT_EACH (budgets->view, KIND_SHARE, share) {
        budget = json_object_get(wanted, share->name);
        if (!budget)
            request_delete(out, share);
        else if (!json_equal(budget, json_at(share->spec, "budget")))
            request_patch(out, share, json_pack("{s{sO}}", "spec", "budget", budget));
    }
    json_object_foreach (wanted, name, budget) {
        if (json_object_get(budgets->shares, name) || !is_object_name(name))
            continue;
        json_t *share = request_new_object(KIND_SHARE, budgets->options->namespace, name);
        json_object_set_new(share, "spec", json_pack("{sO}", "budget", budget));
        request_create(out, KIND_SHARE, share);
    }
}
