/* The grant that this node holds. It does not expire, and only clear evidence ends it. */
#pragma once

#include "wattle/table/rows.h"

struct held_grant {
    struct origin budget; /* without a name outside a budget */
    uint32_t watts;       /* 0 before the first grant */
    int64_t issued_ms, period_ms;
};

/* The entries of the state file: {"budget", "uid", "watts", "issued", "periodMs"}, or none. */
json_t *held_encode(const struct held_grant *held);
struct held_grant held_decode(const json_t *entries);

/* The budget to watch: the one that the PowerShare names, or else the one that is held; or "". */
const char *held_budget_name(const struct held_grant *held, const struct object *share);

/* Follows what `api` has of that budget, which may be NULL. See project_ledger_for_node(). */
void held_follow(struct held_grant *held, const struct object *ledger);
