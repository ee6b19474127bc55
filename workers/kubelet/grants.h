/* What to believe of the kubelet's answers. */
#pragma once

#include "pod_resources.pb-c.h"
#include "wattle/table/rows.h"

struct grants {
    struct rows rows; /* grants, unknown holders, and the kubelet row once it has been believed */
    const struct rows *pods;
    struct requester *requesters;
    size_t requester_count;

    char static_suffix[NAME_BYTES + 1]; /* how static pods' names end; empty if that is not known */
    bool claims_pending;                /* the DRA driver has been asked, and has yet to answer */
    int64_t doubting_since_ms;
    int64_t unknown_since_ms; /* since when some started container has had no row; or 0 */
    bool overdue;             /* and that has been long enough to tell its pod */
};

/* Borrows the pods until the next call, and drops the grants of those that are no longer there. */
void grants_follow(struct grants *grants, const struct rows *pods);

/* Takes in a listing of the kubelet's, or of the DRA driver's for what the kubelet left open. */
void grants_absorb(struct grants *grants, const Kubelet__Listing *listing, bool only_missing);

/* After a listing of the kubelet's: settles what it left open. */
void grants_conclude(struct grants *grants, const Kubelet__Listing *listing, int64_t now_ms);

/* Call before each attempt to get a listing, so that grants can be known to be late. */
void grants_note_time(struct grants *grants, int64_t now_ms);

/* Call after each attempt. */
void grants_note_silence(struct grants *grants, bool failed);

/* Whether the pods at hand may be out of date, because the API server is out of reach. */
bool grants_lack_pods(const struct grants *grants);

/* Whether some container with a resource claim has no CPUs on record. */
bool grants_lack_claimed_cpus(const struct grants *grants);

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
