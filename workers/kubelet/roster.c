#include "roster.h"

#include "wattle/pod.h"

/* A restarting kubelet lists nothing for a while, and its finished pods must not come back new. */
enum { FORGET_MS = 60000 };

enum { ALIVE_UNTIL, LAST_SEEN };

static char *key_of(const char *namespace, const char *name)
{
    return text_format("%s/%s", namespace, name);
}

static int64_t time_of(const json_t *entry, size_t which)
{
    return json_integer_value(json_array_get(entry, which));
}

static void note(struct roster *roster, const char *key, int64_t alive_until_ms)
{
    json_object_set_new(roster->known, key,
                        json_pack("[II]", (json_int_t)alive_until_ms, (json_int_t)roster->now_ms));
}

/* The kubelet ends a static pod's name in the node's. */
static bool has_static_name(const struct roster *roster, const char *name)
{
    AUTO_FREE char *suffix = text_format("-%s", roster->node_name);
    return text_ends_with(name, suffix);
}

static void forget_the_unseen(struct roster *roster)
{
    const char *key;
    json_t *entry;
    void *next;

    json_object_foreach_safe (roster->known, next, key, entry)
        if (roster->now_ms - time_of(entry, LAST_SEEN) > FORGET_MS)
            json_object_del(roster->known, key);
}

void roster_follow(struct roster *roster, const Kubelet__Listing *listing, const struct rows *view,
                   int64_t now_ms)
{
    /* A pod that is in the very first listing may have finished long ago. */
    int64_t new_until_ms = roster->known ? now_ms + NEW_POD_MS : 0;

    roster->now_ms = now_ms;
    roster->known = roster->known ? roster->known : json_object();
    json_decref(roster->tenants);
    roster->tenants = json_object();

    /* A tenant that leaves has finished. But a static pod outlives its mirror. */
    OBJECT_EACH (view, KIND_TENANT, pod) {
        AUTO_FREE char *key = key_of(pod->namespace, pod->name);
        bool is_mirror = !text_equal(pod_local_uid(pod->json), pod->uid);
        json_object_set(roster->tenants, key, pod->json);
        note(roster, key, is_mirror && has_static_name(roster, pod->name) ? NEVER_MS : 0);
    }
    for (size_t i = 0; i < listing->n_pods; i++) {
        const Kubelet__Pod *pod = listing->pods[i];
        AUTO_FREE char *key = key_of(pod->namespace_name, pod->name);
        const json_t *entry = json_object_get(roster->known, key);
        if (entry)
            note(roster, key, time_of(entry, ALIVE_UNTIL));
        else
            note(roster, key, has_static_name(roster, pod->name) ? NEVER_MS : new_until_ms);
    }
    forget_the_unseen(roster);
}

enum standing roster_standing(const struct roster *roster, const Kubelet__Pod *pod,
                              const json_t **tenant)
{
    AUTO_FREE char *key = key_of(pod->namespace_name, pod->name);
    int64_t alive_until_ms = time_of(json_object_get(roster->known, key), ALIVE_UNTIL);

    *tenant = json_object_get(roster->tenants, key);
    if (*tenant)
        return STANDING_TENANT;
    if (alive_until_ms == NEVER_MS)
        return STANDING_STATIC;
    return roster->trusts_listing || roster->now_ms < alive_until_ms ? STANDING_NEW
                                                                     : STANDING_FINISHED;
}

void roster_free(struct roster *roster)
{
    json_decref(roster->tenants);
    json_decref(roster->known);
}
