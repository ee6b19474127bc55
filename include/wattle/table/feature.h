/*
 * What is done only while somebody demands it. Workers state their demands, the supervisor
 * publishes the union, and a worker whose spec names a feature runs only while that is on.
 */
#pragma once

enum feature {
    /* Asked of `api` */
    FEATURE_NODE_PODS = 1 << 0, /* all the pods of this node */
    FEATURE_K8S_TOPOLOGY = 1 << 1,
    FEATURE_CRANE_TOPOLOGY = 1 << 2,
    FEATURE_SLO_CONFIG = 1 << 10, /* Koordinator's ConfigMap */

    /* Asked of `api`, and each also runs `secrets` */
    FEATURE_WEBHOOK_SECRET = 1 << 11,
    FEATURE_METRICS_SECRET = 1 << 12,

    /* Asked of `kubelet` */
    FEATURE_ALLOCATABLE = 1 << 3, /* its configuration, and all that it can and did hand out */

    /* Workers */
    FEATURE_TOPOLOGY = 1 << 4,
    FEATURE_RUNTIME = 1 << 5,
    FEATURE_RECLAIM = 1 << 6,
    FEATURE_ADVISOR = 1 << 7,
    FEATURE_ENERGY = 1 << 8,
    FEATURE_SCALER = 1 << 9,
    FEATURE_NRI = 1 << 13,
    FEATURE_EXPERIMENT = 1 << 14,
    FEATURE_BUDGET = 1 << 15, /* `share` in an agent, and `budget` in the operator */
    FEATURE_SHEDDER = 1 << 16,
};
