/* The members of budgets, as `wattle status` shows them for a node and for a cluster. */
#include "commands.h"
#include "wattle/model/ledger.h"

static json_t *member_json(const char *budget, const char *node, const struct share_row *figures)
{
    return json_pack("{so*,so*,sI,sI,sI,sb}", "budget", printable_name(budget), "node",
                     printable_name(node), "usedWatts", (json_int_t)figures->used_watts,
                     "wantedWatts", (json_int_t)figures->wanted_watts, "grantedWatts",
                     (json_int_t)figures->granted_watts, "confirmed", figures->is_confirmed);
}

json_t *report_own_share(const struct rows *rows)
{
    const struct share_row *share = ROW_FIRST(rows, share);

    return share ? json_pack("[o]", member_json(share->budget, "", share)) : json_array();
}

json_t *report_member(const char *budget, const json_t *member, const json_t *share)
{
    struct ledger_entry entry = ledger_entry_decode(member);
    struct share_report report = share_report_decode(json_at(share, "status"));
    struct share_row figures = {
        .granted_watts = entry.granted_watts,
        .used_watts = report.used_watts,
        .wanted_watts = report.wanted_watts,
        .is_confirmed = entry.granted_watts && report.confirmed_ms == entry.issued_ms,
    };

    return member_json(budget, json_text(member, "node"), &figures);
}

static json_t *watts_cell(const json_t *member, const char *key)
{
    json_int_t watts = json_integer_value(json_at(member, key));

    return watts ? json_sprintf("%lld", watts) : json_string("");
}

void print_budget_members(const json_t *members)
{
    json_t *table =
        json_pack("[[ssssss]]", "BUDGET", "NODE", "USED W", "WANTED W", "GRANTED W", "CONFIRMED");

    JSON_EACH (members, member)
        json_array_append_new(
            table, json_pack("[ssooos]", json_text(member, "budget"), json_text(member, "node"),
                             watts_cell(member, "usedWatts"), watts_cell(member, "wantedWatts"),
                             watts_cell(member, "grantedWatts"),
                             json_is_true(json_at(member, "confirmed")) ? "yes" : "no"));
    print_table(table);
}
