/*
 * The kubelet's listing can prove that a container holds CPUs, but never that it holds none. A new
 * pod may be listed without its CPUs, a restarting kubelet lists nothing, and an older kubelet goes
 * on listing finished pods.
 */
#include "grants.h"

#include <stdlib.h>

#include "listing.h"
#include "wattle/model/pod.h"
#include "wattle/model/qos.h"

/* A grant is late if the CPUs of a started pod were unknown for this long. */
enum { LATE_MS = 2000 };

/* A container that the kubelet could list, and that asks for a profile or should hold CPUs. */
struct requester {
    const struct object *pod;
    const char *container;
    bool started, is_sidecar, has_claims, pod_has_claims;
    bool guaranteed; /* the pod's QoS class, which the static CPU manager policy requires */
};

#define REQUESTERS_EACH(grants, item)                         \
    for (const struct requester *item = (grants)->requesters; \
         (item) && (item) < (grants)->requesters + (grants)->requester_count; (item)++)

static bool has_any_claims(const json_t *pod)
{
    struct pod_container container;

    for (size_t cursor = 0; pod_next_container(pod, &cursor, &container);)
        if (container_has_claims(container.json))
            return true;
    return false;
}

static void find_requesters(struct grants *grants)
{
    struct buffer requesters = { 0 };
    struct pod_container container;

    OBJECT_EACH (grants->pods, KIND_POD, pod) {
        bool started = pod_has_started(pod->json), pod_has_claims = has_any_claims(pod->json);
        for (size_t cursor = 0; pod_next_container(pod->json, &cursor, &container);) {
            struct requester requester = {
                .pod = pod,
                .container = container.name,
                .started = started,
                .is_sidecar = container.is_init,
                .has_claims = container_has_claims(container.json),
                .pod_has_claims = pod_has_claims,
                .guaranteed = pod_is_guaranteed(pod->json),
            };
            if (!container.runs_once && (container_expects_cpus(pod->json, container.json) ||
                                         container_asks_for_profile(container.json)))
                buffer_add(&requesters, &requester, sizeof requester);
        }
    }
    free(grants->requesters);
    grants->requesters = (struct requester *)requesters.data;
    grants->requester_count = requesters.length / sizeof(struct requester);
}

static const struct grant_row *grant_of(const struct grants *grants,
                                        const struct requester *requester)
{
    return pod_grant(&grants->rows, requester->pod->uid, requester->container);
}

static bool has_cpus(const struct grant_row *grant)
{
    return grant && !cpus_empty(&grant->cpus);
}

static struct grant_row *add_grant(struct rows *rows, const struct object *pod,
                                   const char *container)
{
    struct grant_row *grant = ROW_ADD(rows, grant);

    TEXT_COPY(grant->pod_uid, pod->uid);
    TEXT_COPY(grant->container, container);
    return grant;
}

/* Also drops duplicate rows for a container, and rows past the table's limit. */
static void sort_grants(struct rows *rows)
{
    struct grant_row *items = rows->of[ROW_grant].items;
    size_t count = ROW_COUNT(rows, grant), kept = 0;

    count = MIN(count, MAX_CLAIMS);
    if (count > 1)
        qsort(items, count, sizeof *items, grant_compare);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || grant_compare(&items[kept - 1], &items[i]) != 0)
            memmove(&items[kept++], &items[i], sizeof *items);
    ROW_COUNT(rows, grant) = kept;
}

static void replace_grants(struct grants *grants, struct rows *replacement)
{
    sort_grants(replacement);
    rows_clear(&grants->rows, ROWS(grant));
    rows_append(&grants->rows, replacement, ROWS(grant));
}

void grants_set_pods(struct grants *grants, const struct rows *pods)
{
    AUTO_ROWS struct rows kept = { 0 };

    grants->pods = pods;
    find_requesters(grants);
    OBJECT_EACH (pods, KIND_POD, pod) {
        size_t count;
        const struct grant_row *first = pod_grants(&grants->rows, pod->uid, &count);
        for (size_t i = 0; i < count; i++)
            memcpy(ROW_ADD(&kept, grant), &first[i], sizeof *first);
    }
    replace_grants(grants, &kept);
}

/* Adds a row to `listed` for each of a pod's containers that the listing gives CPUs. */
static void add_listed_pod(struct grants *grants, const struct object *pod,
                           const Kubelet__Pod *entry, bool only_missing, struct rows *listed)
{
    struct kubelet_row *kubelet = grants->rows.of[ROW_kubelet].items;

    for (size_t i = 0; entry && i < entry->n_containers; i++) {
        const Kubelet__Container *container = entry->containers[i];
        if (container->n_cpus == 0 || !*container->name)
            continue;

        const struct grant_row *before = pod_grant(&grants->rows, pod->uid, container->name);
        if (only_missing && has_cpus(before))
            continue;
        bool late = !has_cpus(before) && kubelet && pod_has_started(pod->json) &&
                    pod_asks_for_profile(pod->json);
        struct grant_row *grant = add_grant(listed, pod, container->name);
        add_listed_cpus(&grant->cpus, container->cpus, container->n_cpus);
        grant->late = has_cpus(before) ? before->late : late && grants->overdue;
        if (late)
            kubelet->late_grants++;
    }
}

void grants_add_listing(struct grants *grants, const Kubelet__Listing *listing, bool only_missing)
{
    AUTO_JSON json_t *index = listing_index(listing);
    AUTO_ROWS struct rows listed = { 0 };
    AUTO_ROWS struct rows unlisted = { 0 };
    struct cpus listed_cpus = { 0 };

    OBJECT_EACH (grants->pods, KIND_POD, pod)
        add_listed_pod(grants, pod, listing_find(listing, index, pod), only_missing, &listed);
    sort_grants(&listed);
    ROW_EACH (&listed, grant, grant)
        cpus_merge(&listed_cpus, &grant->cpus);
    if (grants_pods_are_stale(grants))
        listed_cpus = listing_cpus(listing);

    /* Drop a grant whose CPUs the kubelet has reassigned, even if the API still shows its pod. */
    ROW_EACH (&grants->rows, grant, grant) {
        struct cpus reassigned = listed_cpus;
        cpus_intersect(&reassigned, &grant->cpus);
        if (cpus_empty(&reassigned) && !pod_grant(&listed, grant->pod_uid, grant->container))
            memcpy(ROW_ADD(&unlisted, grant), grant, sizeof *grant);
    }
    rows_append(&listed, &unlisted, ROWS(grant));
    replace_grants(grants, &listed);
}

static bool lists_container(const Kubelet__Pod *entry, const char *name)
{
    for (size_t i = 0; i < entry->n_containers; i++)
        if (text_equal(entry->containers[i]->name, name))
            return true;
    return false;
}

/* A kubelet that has restarted lists no pods, or only static ones, until it has reached the API. */
static bool lists_ordinary_pod(const struct grants *grants, const Kubelet__Listing *listing)
{
    for (size_t i = 0; i < listing->n_pods; i++)
        if (!*grants->static_suffix ||
            !text_ends_with(listing->pods[i]->name, grants->static_suffix))
            return true;
    return false;
}

void grants_resolve(struct grants *grants, const Kubelet__Listing *listing, int64_t now_ms)
{
    bool trusted = ROW_FIRST(&grants->rows, kubelet) != NULL;
    AUTO_JSON json_t *index = listing_index(listing);
    AUTO_ROWS struct rows without_cpus = { 0 };
    struct grant_row *last = NULL;
    bool any_unresolved = false, started_unresolved = false, omits_started = false;

    REQUESTERS_EACH (grants, requester) {
        if (grant_of(grants, requester))
            continue;
        const Kubelet__Pod *entry = listing_find(listing, index, requester->pod);
        if (!entry || !requester->started || (requester->guaranteed && !trusted) ||
            (requester->pod_has_claims && grants->claims_pending)) {
            any_unresolved = true;
            started_unresolved |= requester->started;
            omits_started |= requester->started && !entry;
            continue;
        }
        if (!last || !text_equal(last->pod_uid, requester->pod->uid))
            last = add_grant(&without_cpus, requester->pod, "");
        last->omits_sidecars |=
            requester->is_sidecar && !lists_container(entry, requester->container);
    }
    if (last) {
        rows_append(&grants->rows, &without_cpus, ROWS(grant));
        sort_grants(&grants->rows);
    }
    if (trusted)
        return;

    /* Trusting an incomplete first listing would take the running pods' profiles away. */
    bool restarted = !lists_ordinary_pod(grants, listing);
    if (!grants->untrusted_since_ms || (restarted && omits_started))
        grants->untrusted_since_ms = now_ms;
    if (!(listing->n_pods == 0 ? any_unresolved : started_unresolved) ||
        now_ms - grants->untrusted_since_ms >= KUBELET_RESTART_MS)
        ROW_ADD(&grants->rows, kubelet);
}

void grants_update_overdue(struct grants *grants, int64_t now_ms)
{
    bool unknown = false;

    REQUESTERS_EACH (grants, requester)
        unknown |= requester->started && !grant_of(grants, requester);
    if (!unknown)
        grants->unknown_since_ms = 0;
    else if (!grants->unknown_since_ms)
        grants->unknown_since_ms = now_ms;
    grants->overdue = unknown && now_ms - grants->unknown_since_ms >= LATE_MS;
}

void grants_update_silent(struct grants *grants, bool failed)
{
    struct kubelet_row *kubelet = grants->rows.of[ROW_kubelet].items;

    if (ROW_COUNT(&grants->rows, kubelet))
        kubelet->silent = failed && grants->overdue;
}

bool grants_pods_are_stale(const struct grants *grants)
{
    return ROW_FIRST(grants->pods, pods_outage) != NULL;
}

bool grants_lack_claimed_cpus(const struct grants *grants)
{
    REQUESTERS_EACH (grants, requester)
        if (requester->has_claims && !has_cpus(grant_of(grants, requester)))
            return true;
    return false;
}

enum awaiting grants_awaited(const struct grants *grants)
{
    enum awaiting awaiting = AWAITING_NOTHING;

    REQUESTERS_EACH (grants, requester) {
        const struct grant_row *grant = grant_of(grants, requester);
        if (!grant)
            return AWAITING_GRANT;
        if (!requester->started || !has_cpus(grant))
            awaiting = AWAITING_CONFIRMATION;
    }
    return awaiting;
}
