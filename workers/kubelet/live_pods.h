/*
 * Which of the pods that the kubelet lists are still alive.
 *
 * Before Kubernetes 1.34 it lists finished pods too, with all that they held. The tenants are only
 * the unfinished pods, so a listed pod that is no tenant has finished, or is new, or is a static
 * pod without a mirror. The roster tells these apart by what it has seen before.
 */
#pragma once

#include "pod_resources.pb-c.h"
#include "wattle/table/rows.h"

enum { NEW_POD_MS = 10000 }; /* within which the API shows a pod that the kubelet has */

/* Starts out zeroed, but for the node's name. */
struct live_pods {
    const char *node_name;
    bool trusts_listing; /* no other source of pods is at hand, so every listed pod counts */
    int64_t now_ms;      /* of the last live_pods_update() */
    json_t *node_pods;   /* by "namespace/name": the pod */
    json_t *known;       /* by the same key: [alive until, last seen], by monotonic_ms() */
};

enum standing {
    POD_FINISHED,
    POD_IN_API,
    POD_NEW,    /* the API has not shown it yet */
    POD_STATIC, /* the API has no mirror of it */
};

/* Takes in a listing, and the tenants in `view` as they are at that time. */
void live_pods_update(struct live_pods *live_pods, const Kubelet__Listing *listing,
                      const struct rows *view, int64_t now_ms);

/* Of a pod in the last listing. `*tenant` gets the API's pod, or NULL. */
enum standing live_pods_classify(const struct live_pods *live_pods, const Kubelet__Pod *pod,
                                 const json_t **node_pod);

void live_pods_free(struct live_pods *live_pods);
