/*
 * What the operator and an agent tell each other about a budget: an entry of the PowerBudget's
 * `status.members`, and the status of the node's PowerShare.
 */
#pragma once

#include "wattle/json/json.h"

/* On a Node: what its packages can draw, for one whose agent cannot tell. */
#define LABEL_RATED_WATTS "power.intel.com/rated-watts"

enum { MAX_NODE_WATTS = 100000 }; /* any figure for one node is cut to this */

/* A node that is held back cannot show its demand, and is taken to want this much more. */
#define HUNGRY_GROWTH 1.2

struct ledger_entry {
    int64_t issued_ms; /* by the wall clock; it rises with each change, and so names the grant */
    uint32_t granted_watts;  /* 0 before the first grant */
    uint32_t reserved_watts; /* the most that it can have until it confirms; 0 for no limit */
    uint32_t rated_watts;    /* as the node first reported it, so that it cannot claim more later */
};

struct ledger_entry ledger_entry_decode(const json_t *json);
json_t *ledger_entry_encode(const char *node, const struct ledger_entry *entry);

struct share_report {
    int64_t confirmed_ms; /* the `issued_ms` of the grant that is stored and in force; or 0 */
    uint32_t used_watts, wanted_watts;
    uint32_t min_watts, max_watts, rated_watts; /* `max_watts` is 0 until the agent has reported */
    const char *error;                          /* why it cannot be limited; NULL if it can */
};

/* It borrows from the status, which may be NULL. */
struct share_report share_report_decode(const json_t *status);
json_t *share_report_encode(const struct share_report *report);
