/* Where Wattle itself places containers, as `topology` has decided. */
#pragma once

#include "wattle/base/cpus.h"

/* Present once it is settled where each container belongs, or that pinning is refused. */
struct pinning_row {
    bool refused;
    struct cpus shared;    /* for every container without a pin */
    struct cpus reserved;  /* the system's */
    struct cpus dedicated; /* to exclusive and immovable containers */
    struct cpus reclaim;   /* the pool of reclaimed_cores pods; empty if there is none */
};

struct pin_row {
    struct cpus cpus;
    bool dedicated;
    char local_uid[UID_BYTES];   /* see pod_local_uid() */
    char container[LABEL_BYTES]; /* empty for those of the pod that have no row of their own */
};

/* A NUMA zone. */
struct zone_row {
    struct cpus cpus;
    uint32_t id;
};
