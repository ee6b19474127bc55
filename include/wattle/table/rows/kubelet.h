/* Which container holds which CPUs, as `kubelet` has learned from the kubelet. */
#pragma once

#include "wattle/base/cpus.h"

/* Present once the kubelet has given a believable answer in this run. */
struct kubelet_row {
    uint64_t late_grants; /* first seen when the container was already running */
    bool silent;          /* it no longer answers, and a started container's CPUs are unknown */
};

/*
 * The CPUs that one container holds. A row without a container says that the pod has started, and
 * that those of its containers that have no row hold none.
 */
struct grant_row {
    struct cpus cpus;
    bool late;           /* the container ran for a while before the kubelet told of them */
    bool omits_sidecars; /* of a pod's row: the kubelet does not list them */
    char pod_uid[UID_BYTES], container[LABEL_BYTES];
};

/* CPUs of a pod that only the kubelet knows of, such as a static pod without a mirror. */
struct unknown_holder_row {
    struct cpus cpus;
    int64_t unlisted_since_ms; /* 0 while the kubelet lists it */
    char namespace[LABEL_BYTES], pod[NAME_BYTES], container[LABEL_BYTES];
};

/* What follows is there only with FEATURE_ALLOCATABLE. */

/* The parts of the kubelet's config.yaml that matter here, or its defaults. */
struct kubelet_config_row {
    struct cpus reserved_cpus; /* reservedSystemCPUs */
    int64_t reserved_millicpus, reserved_memory_bytes, reserved_storage_bytes, reserved_millipids;
    uint32_t max_numa_nodes;
    bool static_cpus;
    char topology_policy[LABEL_BYTES], topology_scope[LABEL_BYTES];
    char reserved_cpus_text[4 * NAME_BYTES]; /* as it is written there */
};

/* Present once the kubelet has given a believable answer. */
struct cpu_manager_row {
    struct cpus allocatable, granted;                /* both empty unless its CPU manager is on */
    uint64_t fingerprint_all, fingerprint_exclusive; /* of its pods, or those that hold any */
};

enum { MAX_ZONE_RESOURCES = 4096 };

/* Memory, huge pages or devices of one kind, in one NUMA zone. */
struct zone_resource_row {
    uint64_t allocatable, granted;
    uint32_t zone;
    char resource[NAME_BYTES + LABEL_BYTES];
};
