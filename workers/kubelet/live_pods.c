#include "live_pods.h"

#include "wattle/model/pod.h"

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

static void note(struct live_pods *live_pods, const char *key, int64_t alive_until_ms)
{
    json_object_set_new(
        live_pods->known, key,
        json_pack("[II]", (json_int_t)alive_until_ms, (json_int_t)live_pods->now_ms));
}

/* The kubelet ends a static pod's name in the node's. */
static bool has_static_name(const struct live_pods *live_pods, const char *name)
{
    AUTO_FREE char *suffix = text_format("-%s", live_pods->node_name);
    return text_ends_with(name, suffix);
}

static void forget_the_unseen(struct live_pods *live_pods)
{
    const char *key;
    json_t *entry;
    void *next;

    json_object_foreach_safe (live_pods->known, next, key, entry)
        if (live_pods->now_ms - time_of(entry, LAST_SEEN) > FORGET_MS)
            json_object_del(live_pods->known, key);
}

void live_pods_update(struct live_pods *live_pods, const Kubelet__Listing *listing,
                      const struct rows *view, int64_t now_ms)
{
    /* A pod that is in the very first listing may have finished long ago. */
    int64_t new_until_ms = live_pods->known ? now_ms + NEW_POD_MS : 0;

    live_pods->now_ms = now_ms;
    live_pods->known = live_pods->known ? live_pods->known : json_object();
    json_decref(live_pods->node_pods);
    live_pods->node_pods = json_object();

    /* A tenant that leaves has finished. But a static pod outlives its mirror. */
    OBJECT_EACH (view, KIND_NODE_POD, pod) {
        AUTO_FREE char *key = key_of(pod->namespace, pod->name);
        bool is_mirror = !text_equal(pod_local_uid(pod->json), pod->uid);
        json_object_set(live_pods->node_pods, key, pod->json);
        note(live_pods, key, is_mirror && has_static_name(live_pods, pod->name) ? NEVER_MS : 0);
    }
    for (size_t i = 0; i < listing->n_pods; i++) {
        const Kubelet__Pod *pod = listing->pods[i];
        AUTO_FREE char *key = key_of(pod->namespace_name, pod->name);
        const json_t *entry = json_object_get(live_pods->known, key);
        if (entry)
            note(live_pods, key, time_of(entry, ALIVE_UNTIL));
        else
            note(live_pods, key, has_static_name(live_pods, pod->name) ? NEVER_MS : new_until_ms);
    }
    forget_the_unseen(live_pods);
}

enum standing live_pods_classify(const struct live_pods *live_pods, const Kubelet__Pod *pod,
                                 const json_t **node_pod)
{
    AUTO_FREE char *key = key_of(pod->namespace_name, pod->name);
    int64_t alive_until_ms = time_of(json_object_get(live_pods->known, key), ALIVE_UNTIL);

    *node_pod = json_object_get(live_pods->node_pods, key);
    if (*node_pod)
        return POD_IN_API;
    if (alive_until_ms == NEVER_MS)
        return POD_STATIC;
    return live_pods->trusts_listing || live_pods->now_ms < alive_until_ms ? POD_NEW : POD_FINISHED;
}

void live_pods_free(struct live_pods *live_pods)
{
    json_decref(live_pods->node_pods);
    json_decref(live_pods->known);
}
