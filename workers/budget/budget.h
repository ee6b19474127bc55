/* The operator's `budget` worker: keeps each PowerBudget's ledger, and its members' PowerShares. */
#pragma once

#include "allocate.h"
#include "wattle/model/model.h"
#include "wattle/worker/request.h"
#include "wattle/worker/worker.h"

enum { MAX_BUDGET_MEMBERS = 1000 }; /* each member's agent receives the whole ledger */

/* All of this can be rebuilt from the objects. It only saves work, and paces the writes. */
struct budget {
    struct object ledger; /* holds a reference */

    /* From membership.c */
    json_t *in_force; /* the last good spec, or NULL if the budget is refused as a whole */
    struct budget_spec spec;
    json_t *selected; /* a Node's name: the Node */
    struct error refusal;

    bool is_outdated, has_reports; /* new ones, which can wait while it is settled */
    bool is_settled;
    struct pace pace;
    int64_t due_ms;     /* by the wall clock, as are the next two */
    int64_t written_ms; /* 0 unless a write awaits its echo */
    json_t *written_status;
    int64_t show_use_at_ms;
    struct rows out;       /* its requests and its row */
    struct buffer encoded; /* those requests, since they are published more often than made */
};

struct budgets {
    const struct options *options;
    const struct rows *view;
    struct budget *items; /* one for each ledger in the view, oldest first */
    size_t count;
    json_t *nodes, *shares; /* each by name */
    const struct object *config;
};

/* ---- membership.c ---- */

/* Decides each budget's spec in force and its nodes. The older of two budgets has a node. */
void budgets_select_nodes(struct budgets *budgets);

/* Adds the requests that give each member a PowerShare, and that delete all other ones. */
void budgets_request_shares(const struct budgets *budgets, struct rows *out);

/* ---- ledger.c ---- */

/* Replaces `budget->out`, with a write of the ledger if that is to change. */
void budget_reconcile(const struct budgets *budgets, struct budget *budget, int64_t now_ms);

/* ---- status.c ---- */

/* The members of one budget. */
struct roll {
    struct budget_member *members;
    const char **names;
    json_t **stored; /* each one's entry in the ledger as it is; NULL for a new member */
    size_t count;
    struct tally tally;
};

/* Adds the errors and the Ready condition to `status`, and any Event to `budget->out`. */
void budget_describe(struct budget *budget, const struct roll *roll, json_t *status,
                     int64_t now_ms);
