#include "held.h"

#include "wattle/model/ledger.h"
#include "wattle/model/model.h"

static struct origin budget_origin(const char *name, const char *uid)
{
    return origin_of(
        &(struct object){ .kind = KIND_BUDGET, .name = name, .namespace = "", .uid = uid });
}

json_t *held_encode(const struct held_grant *held)
{
    if (held->watts == 0)
        return json_object();
    return json_pack("{ss,ss,sI,sI,sI}", "budget", held->budget.name, "uid", held->budget.uid,
                     "watts", (json_int_t)held->watts, "issued", (json_int_t)held->issued_ms,
                     "periodMs", (json_int_t)held->period_ms);
}

struct held_grant held_decode(const json_t *entries)
{
    return (struct held_grant){
        .budget = budget_origin(json_text(entries, "budget"), json_text(entries, "uid")),
        .watts = (uint32_t)CLAMP(json_integer_value(json_at(entries, "watts")), 0, MAX_NODE_WATTS),
        .issued_ms = json_integer_value(json_at(entries, "issued")),
        .period_ms = json_integer_value(json_at(entries, "periodMs")),
    };
}

const char *held_budget_name(const struct held_grant *held, const struct object *share)
{
    const char *name = share ? json_text(share->spec, "budget") : "";

    return *name ? name : held->watts ? held->budget.name : "";
}

void held_follow(struct held_grant *held, const struct object *ledger)
{
    if (!ledger)
        return;

    json_t *in_force = json_at(ledger->status, "inForce");
    const json_t *member = json_at(ledger->status, "member");
    struct ledger_entry entry = ledger_entry_decode(member);
    struct budget_spec spec;

    /* A status that was wiped, as by a restore from a backup, says nothing about the members. */
    if (!member && (in_force || !text_equal(ledger->uid, held->budget.uid)))
        *held = held_decode(NULL);
    if (!member)
        return;

    /* A node that comes from another budget keeps that one's limit until its first grant. */
    held->budget = budget_origin(ledger->name, ledger->uid);
    held->watts = entry.granted_watts ? entry.granted_watts : held->watts;
    held->issued_ms = entry.granted_watts ? entry.issued_ms : 0;
    if (decode_budget_spec(in_force, &spec, &(struct decoder){ 0 }) == 0)
        held->period_ms = spec.period_ms;
}
