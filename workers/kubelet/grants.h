/* Works out which container holds which CPUs from the kubelet's listings. */
#pragma once

#include "pod_resources.pb-c.h"
#include "wattle/table/rows.h"

struct grants {
    struct rows rows; /* grants, unknown holders and, once listings are trusted, `kubelet` */
    const struct rows *pods;
    struct requester *requesters;
    size_t requester_count;

    char static_suffix[NAME_BYTES + 1]; /* the end of static pods' names; empty if unknown */
    bool claims_pending;                /* the DRA driver has been asked, and has yet to answer */
    int64_t untrusted_since_ms;         /* when the wait for a complete first listing began */
    int64_t unknown_since_ms;           /* since when a started container has had no grant, or 0 */
    bool overdue;                       /* `unknown_since_ms` is at least LATE_MS ago */
};

/* Borrows `pods` until the next call, and drops the grants of pods that have gone. */
void grants_set_pods(struct grants *grants, const struct rows *pods);

/* Records a listing's CPUs. `only_missing` is for the DRA driver's, which only fills in gaps. */
void grants_add_listing(struct grants *grants, const Kubelet__Listing *listing, bool only_missing);

/* Call after each kubelet listing. Decides which pods hold no CPUs, and when to trust listings. */
void grants_resolve(struct grants *grants, const Kubelet__Listing *listing, int64_t now_ms);

/* Call before each attempt to get a listing, so that late grants are recognised. */
void grants_update_overdue(struct grants *grants, int64_t now_ms);

/* Call after each attempt to get a listing. */
void grants_update_silent(struct grants *grants, bool failed);

/* Whether the pods may be out of date, because the API server is unreachable. */
bool grants_pods_are_stale(const struct grants *grants);

/* Whether some container with a resource claim has no CPUs on record. */
bool grants_lack_claimed_cpus(const struct grants *grants);

enum awaiting {
    AWAITING_NOTHING,

    /*
     * A grant may still change. Listings carry no UID, so the grant of a pod that has not started
     * may belong to an earlier pod of the same name. A grant without CPUs may be premature.
     */
    AWAITING_CONFIRMATION,
    AWAITING_GRANT,
};

enum awaiting grants_awaited(const struct grants *grants);
