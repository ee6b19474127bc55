/* Where Wattle itself places containers, as `topology` has decided. */
#pragma once

#include "wattle/base/cpus.h"

/* Present once every container has been placed, or pinning has been refused. */
struct pinning_row {
    bool refused;
    struct cpus shared;    /* for every container without a pin */
    struct cpus reserved;  /* for the system's daemons */
    struct cpus dedicated; /* held by containers of the exclusive and immovable policies */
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
