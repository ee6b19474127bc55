/* Where Wattle itself places containers, as `topology` has decided. */
#pragma once

#include "wattle/base/cpus.h"

/* Present once every container has been placed, or pinning has been refused. */
struct pinning_row {
    bool refused;
    bool pools_only;       /* Wattle gives no container CPUs of its own */
    bool beside_kubelet;   /* the kubelet does, and such containers must be left where they are */
    struct cpus shared;    /* for every container without a pin */
    struct cpus reserved;  /* for the system's daemons */
    struct cpus dedicated; /* held by containers */
    struct cpus reclaim;   /* the pool of reclaimed_cores pods; empty if there is none */
};

struct pin_row {
    struct cpus cpus;
    uint32_t pod_pool; /* the number of its pod_pool row, counting from 1; or 0 */
    bool dedicated;
    char local_uid[UID_BYTES];   /* see pod_local_uid() */
    char container[LABEL_BYTES]; /* empty for all the pod's containers without a row of their own */
};

/* The whole cores on which the pods that a PowerWorkload selects run, and no other pods. */
struct pod_pool_row {
    struct cpus cpus;
    uint32_t least_cpus; /* what the pods' requests and the workload's bounds call for */
    char workload[NAME_BYTES];
};

/* A NUMA zone. */
struct zone_row {
    struct cpus cpus;
    uint32_t id;
};
