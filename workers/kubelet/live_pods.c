#include "live_pods.h"

#include "listing.h"
#include "wattle/model/pod.h"

/* Outlasts a kubelet restart, so that finished pods are not mistaken for new ones afterwards. */
enum { FORGET_MS = 60000 };

enum { ALIVE_UNTIL, LAST_SEEN };

static int64_t time_of(const json_t *entry, size_t which)
{
    return json_integer_value(json_array_get(entry, which));
}

static void set_alive_until(struct live_pods *tracker, const char *key, int64_t alive_until_ms)
{
    json_object_set_new(tracker->known, key,
                        json_pack("[II]", (json_int_t)alive_until_ms, (json_int_t)tracker->now_ms));
}

/* The kubelet appends the node's name to a static pod's name. */
static bool has_static_name(const struct live_pods *tracker, const char *name)
{
    AUTO_FREE char *suffix = text_format("-%s", tracker->node_name);
    return text_ends_with(name, suffix);
}

static void forget_unseen_pods(struct live_pods *tracker)
{
    const char *key;
    json_t *entry;
    void *next;

    json_object_foreach_safe (tracker->known, next, key, entry)
        if (tracker->now_ms - time_of(entry, LAST_SEEN) > FORGET_MS)
            json_object_del(tracker->known, key);
}

void live_pods_update(struct live_pods *tracker, const Kubelet__Listing *listing,
                      const struct rows *view, int64_t now_ms)
{
    /* A pod that is in the very first listing may have finished long ago. */
    int64_t new_until_ms = tracker->known ? now_ms + NEW_POD_MS : 0;

    tracker->now_ms = now_ms;
    tracker->known = tracker->known ? tracker->known : json_object();
    json_decref(tracker->node_pods);
    tracker->node_pods = json_object();

    /* A pod that leaves the API has finished, except that a static pod outlives its mirror pod. */
    OBJECT_EACH (view, KIND_NODE_POD, pod) {
        AUTO_FREE char *key = pod_key(pod->namespace, pod->name);
        bool is_mirror = !text_equal(pod_local_uid(pod->json), pod->uid);
        json_object_set(tracker->node_pods, key, pod->json);
        set_alive_until(tracker, key,
                        is_mirror && has_static_name(tracker, pod->name) ? NEVER_MS : 0);
    }
    for (size_t i = 0; i < listing->n_pods; i++) {
        const Kubelet__Pod *pod = listing->pods[i];
        AUTO_FREE char *key = pod_key(pod->namespace_name, pod->name);
        const json_t *entry = json_object_get(tracker->known, key);
        if (entry)
            set_alive_until(tracker, key, time_of(entry, ALIVE_UNTIL));
        else
            set_alive_until(tracker, key,
                            has_static_name(tracker, pod->name) ? NEVER_MS : new_until_ms);
    }
    forget_unseen_pods(tracker);
}

enum pod_state live_pods_classify(const struct live_pods *tracker, const Kubelet__Pod *pod,
                                  const json_t **api_pod)
{
    AUTO_FREE char *key = pod_key(pod->namespace_name, pod->name);
    int64_t alive_until_ms = time_of(json_object_get(tracker->known, key), ALIVE_UNTIL);

    *api_pod = json_object_get(tracker->node_pods, key);
    if (*api_pod)
        return POD_IN_API;
    if (alive_until_ms == NEVER_MS)
        return POD_STATIC;
    return tracker->trusts_listing || tracker->now_ms < alive_until_ms ? POD_NEW : POD_FINISHED;
}

void live_pods_free(struct live_pods *tracker)
{
    json_decref(tracker->node_pods);
    json_decref(tracker->known);
}
