/* What to believe of the kubelet's answers. */
#pragma once

#include "pod_resources.pb-c.h"
#include "wattle/rows.h"

struct grants {
    struct rows rows; /* grant rows, and the kubelet row once it has been believed */
    struct asker *askers;
    size_t asker_count;
    int64_t doubting_since_ms;
};

/* Borrows the pods until the next call, and drops the grants of those that are no longer there. */
void grants_follow(struct grants *grants, const struct rows *pods);

/* Takes in a listing of the kubelet's, or of the DRA driver's for what the kubelet left open. */
void grants_absorb(struct grants *grants, const Kubelet__Listing *listing, bool only_missing);

/* After a round of listings: settles what they left open. `listing` is the kubelet's. */
void grants_conclude(struct grants *grants, const Kubelet__Listing *listing, int64_t now_ms);

/* Whether some container has no CPUs on record. */
bool grants_missing(const struct grants *grants);

enum awaiting {
    AWAITING_NOTHING,

    /*
     * Listings carry no UID, so what is on record for a pod that has not started may belong to
     * an earlier pod of the same name. Or it is on record with no CPUs, which may be premature.
     */
    AWAITING_CONFIRMATION,
    AWAITING_GRANT,
};

enum awaiting grants_awaited(const struct grants *grants);
