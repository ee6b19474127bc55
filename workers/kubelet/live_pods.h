/*
 * Which of the pods that the kubelet lists are still alive.
 *
 * Before Kubernetes 1.34 the kubelet also lists finished pods, with the resources that they held.
 * KIND_NODE_POD has only unfinished pods, so a listed pod that is missing there has finished, or is
 * new, or is a static pod without a mirror pod. Earlier listings tell these cases apart.
 */
#pragma once

#include "pod_resources.pb-c.h"
#include "wattle/table/rows.h"

enum { NEW_POD_MS = 10000 }; /* how long the API may lag behind the kubelet */

/* Starts out zeroed, except for `node_name`. */
struct live_pods {
    const char *node_name;
    bool trusts_listing; /* there is no other source of pods, so every listed pod counts */
    int64_t now_ms;      /* of the last live_pods_update() */
    json_t *node_pods;   /* by "namespace/name": the pod */
    json_t *known;       /* by the same key: [alive until, last seen], by monotonic_ms() */
};

enum pod_state {
    POD_FINISHED,
    POD_IN_API,
    POD_NEW,    /* not in the API yet */
    POD_STATIC, /* a static pod without a mirror pod */
};

/* Records a listing, together with the node's pods as `view` has them now. */
void live_pods_update(struct live_pods *tracker, const Kubelet__Listing *listing,
                      const struct rows *view, int64_t now_ms);

/* The state of a pod in the last listing. `*api_pod` is set to the API's pod, or NULL. */
enum pod_state live_pods_classify(const struct live_pods *tracker, const Kubelet__Pod *pod,
                                  const json_t **api_pod);

void live_pods_free(struct live_pods *tracker);
