/*
 * Shares a budget out. This pure function is the whole protocol:
 *
 * - Each member is charged the most that it can have: its grant once it has confirmed that, and
 *   until then the highest grant since its last confirmation, or its rating.
 * - A grant rises only by what the charges leave of the budget. So one node is lowered, confirms,
 *   and only then is another raised.
 * - The entries must be stored together, and only if the ledger is still as it was read.
 */
#pragma once

#include "wattle/model/ledger.h"

struct terms {
    uint32_t watts, node_min_watts;
    int64_t period_ms;
};

enum standing {
    STANDING_CONFIRMED,
    STANDING_MOVING,    /* it has a limit, and a newer grant is on its way */
    STANDING_JOINING,   /* it has yet to confirm any limit */
    STANDING_SILENT,    /* one of those two, for too long */
    STANDING_DELETED,   /* its Node is gone, but the machine may still run */
    STANDING_UNLIMITED, /* it cannot be limited */
    STANDING_RELEASED,  /* silent or deleted, and known to be off */
    STANDINGS,
};

struct budget_member {
    struct ledger_entry entry; /* all zeros for a new member; allocate() updates it */
    struct share_report report;
    uint32_t declared_watts; /* by LABEL_RATED_WATTS, or 0 */
    bool is_deleted, is_released;
    bool is_unmanaged; /* the PowerConfig does not select it, so it has no agent */

    /* Set by allocate(), for the updated entry */
    enum standing standing;
    uint32_t charged_watts;
};

struct tally {
    int64_t charged_watts, granted_watts, wanted_watts;
    int64_t least_watts; /* the floors, and the charges of the members that cannot be moved */
    bool is_settled;     /* no confirmation is awaited that would free any watts */
    int64_t due_ms;      /* when a member would become silent; NEVER_MS if none can */
};

/*
 * Watts follow the load at most once a period, in two writes: one that lowers, and one that raises
 * when that is confirmed. Safety does not depend on this, and it may start zeroed at any time.
 */
struct pace {
    int64_t rebalance_at_ms;
    bool owes_raises;
};

struct tally allocate(const struct terms *terms, struct budget_member *members, size_t count,
                      struct pace *pace, int64_t now_ms);
