/*
 * The kubelet's listing is evidence that a container holds CPUs, never that it does not: a new
 * pod may be listed without them, a restarting kubelet lists nothing, and an old one goes on
 * listing pods that have finished.
 */
#include "grants.h"

#include <stdlib.h>

#include "listing.h"
#include "wattle/pod.h"

/* A container that asks for a profile and that the kubelet could list. */
struct asker {
    const struct object *pod;
    const char *container;
    bool started, could_hold_cpus;
};

#define ASKERS_EACH(grants, item)                     \
    for (const struct asker *item = (grants)->askers; \
         (item) && (item) < (grants)->askers + (grants)->asker_count; (item)++)

static void find_askers(struct grants *grants, const struct rows *pods)
{
    struct buffer askers = { 0 };
    struct wish wish;

    for (size_t i = 0; i < LESSER(pods->of[KIND_POD].count, MAX_PODS); i++) {
        const struct object *pod = rows_at(pods, KIND_POD, i);
        bool running = text_equal(json_text(pod->status, "phase"), "Running");
        bool guaranteed = text_equal(json_text(pod->status, "qosClass"), "Guaranteed");
        for (size_t cursor = 0; pod_next_wish(pod->json, &cursor, &wish);) {
            struct asker asker = { pod, wish.name,
                                   running || *pod_container_id(pod->json, wish.name),
                                   guaranteed || json_at(wish.container, "resources.claims") };
            if (!wish.runs_once)
                buffer_add(&askers, &asker, sizeof asker);
        }
    }
    free(grants->askers);
    grants->askers = (struct asker *)askers.data;
    grants->asker_count = askers.length / sizeof(struct asker);
}

static struct grant_row *grant_of(const struct grants *grants, const struct asker *asker)
{
    return (struct grant_row *)pod_grant(&grants->rows, asker->pod->uid, asker->container);
}

/* In its place in the order. */
static struct grant_row *add_grant(struct grants *grants, const struct asker *asker)
{
    struct grant_row *grant = ROW_ADD(&grants->rows, grant), added = { 0 };

    TEXT_COPY(added.pod_uid, asker->pod->uid);
    TEXT_COPY(added.container, asker->container);
    for (; grant > ROW_FIRST(&grants->rows, grant) && grant_compare(grant - 1, &added) > 0; grant--)
        grant[0] = grant[-1];
    *grant = added;
    return grant;
}

static void remove_grant(struct grants *grants, struct grant_row *grant)
{
    const struct grant_row *last =
        ROW_FIRST(&grants->rows, grant) + --ROW_COUNT(&grants->rows, grant);
    memmove(grant, grant + 1, (size_t)(last - grant) * sizeof *grant);
}

static struct cpus listed_cpus(const Kubelet__Pod *pod, const char *container)
{
    struct cpus cpus = { 0 };

    for (size_t i = 0; pod && i < pod->n_containers; i++) {
        const Kubelet__Container *listed = pod->containers[i];
        if (text_equal(listed->name, container))
            add_listed_cpus(&cpus, listed->cpus, listed->n_cpus);
    }
    return cpus;
}

void grants_follow(struct grants *grants, const struct rows *pods)
{
    AUTO_ROWS struct rows kept = { 0 };

    find_askers(grants, pods);
    ASKERS_EACH (grants, asker) {
        const struct grant_row *grant = grant_of(grants, asker);
        if (grant)
            *ROW_ADD(&kept, grant) = *grant;
    }
    if (ROW_COUNT(&kept, grant) > 1)
        qsort(kept.of[ROW_grant].items, ROW_COUNT(&kept, grant), sizeof(struct grant_row),
              grant_compare);
    rows_clear(&grants->rows, ROWS(grant));
    rows_append(&grants->rows, &kept, ROWS(grant));
}

/* CPUs that the kubelet has passed on are gone, even before the API says that their pod is. */
static void drop_passed_on(struct grants *grants, const Kubelet__Listing *listing,
                           const json_t *index, const struct cpus *listed)
{
    ASKERS_EACH (grants, asker) {
        struct grant_row *grant = grant_of(grants, asker);
        struct cpus own = listed_cpus(listing_find(listing, index, asker->pod), asker->container);
        struct cpus passed_on = *listed;
        if (!grant || !cpus_empty(&own))
            continue;
        cpus_intersect(&passed_on, &grant->cpus);
        if (!cpus_empty(&passed_on))
            remove_grant(grants, grant);
    }
}

void grants_absorb(struct grants *grants, const Kubelet__Listing *listing, bool only_missing)
{
    struct kubelet_row *believed = grants->rows.of[ROW_kubelet].items;
    AUTO_JSON json_t *index = listing_index(listing);
    struct cpus newly_granted = { 0 };

    ASKERS_EACH (grants, asker) {
        struct cpus cpus = listed_cpus(listing_find(listing, index, asker->pod), asker->container);
        struct grant_row *grant = grant_of(grants, asker);
        bool had_cpus = grant && !cpus_empty(&grant->cpus);

        if (cpus_empty(&cpus) || (had_cpus && (only_missing || cpus_equal(&cpus, &grant->cpus))))
            continue;
        if (believed && !had_cpus && asker->started)
            believed->late_grants++;
        (grant ? grant : add_grant(grants, asker))->cpus = cpus;
        cpus_merge(&newly_granted, &cpus);
    }
    if (!cpus_empty(&newly_granted))
        drop_passed_on(grants, listing, index, &newly_granted);
}

void grants_conclude(struct grants *grants, const Kubelet__Listing *listing, int64_t now_ms)
{
    bool believed = ROW_FIRST(&grants->rows, kubelet) != NULL;
    AUTO_JSON json_t *index = listing_index(listing);
    bool omits_running = false, omits_any = false;

    ASKERS_EACH (grants, asker) {
        if (grant_of(grants, asker))
            continue;
        if (listing_find(listing, index, asker->pod) && asker->started &&
            (believed || !asker->could_hold_cpus)) {
            add_grant(grants, asker); /* it runs, and without exclusive CPUs */
            continue;
        }
        omits_any = true;
        omits_running |= asker->started;
    }
    if (believed)
        return;

    /* With no grants on record, believing too early would detune the pods that are running. */
    bool empty = listing->n_pods == 0;
    if (!grants->doubting_since_ms || (empty && omits_running))
        grants->doubting_since_ms = now_ms;
    if (!(empty ? omits_any : omits_running) ||
        now_ms - grants->doubting_since_ms >= KUBELET_DOUBT_MS)
        ROW_ADD(&grants->rows, kubelet);
}

bool grants_missing(const struct grants *grants)
{
    ASKERS_EACH (grants, asker) {
        const struct grant_row *grant = grant_of(grants, asker);
        if (!grant || cpus_empty(&grant->cpus))
            return true;
    }
    return false;
}

enum awaiting grants_awaited(const struct grants *grants)
{
    enum awaiting awaiting = AWAITING_NOTHING;

    ASKERS_EACH (grants, asker) {
        const struct grant_row *grant = grant_of(grants, asker);
        if (!grant)
            return AWAITING_GRANT;
        if (!asker->started || cpus_empty(&grant->cpus))
            awaiting = AWAITING_CONFIRMATION;
    }
    return awaiting;
}
