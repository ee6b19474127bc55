/* Which container holds which CPUs, and what else the `kubelet` worker learns from the kubelet. */
#pragma once

#include "wattle/base/cpus.h"

/* Present once the kubelet has given a trustworthy listing since the agent started. */
struct kubelet_row {
    uint64_t late_grants; /* grants first seen when their container was already running */
    bool silent;          /* the kubelet is not answering, and a started container lacks a grant */
};

/*
 * The CPUs that one container holds. A row with an empty `container` stands for the pod: the pod
 * has started, and its containers without a row of their own hold no CPUs.
 */
struct grant_row {
    struct cpus cpus;
    enum grant_source {
        GRANT_KUBELET,
        GRANT_PINNING, /* from `topology` */
        GRANT_NRI,     /* from `nri`, which has seen the container get them */
        GRANT_SOURCES,
    } source;            /* if several have a row for one container, a worker sees only the first */
    bool late;           /* the container ran for a while before its CPUs were known */
    bool omits_sidecars; /* in a pod's row: the kubelet does not list the pod's sidecars */
    char pod_uid[UID_BYTES], container[LABEL_BYTES];
};

/* CPUs of a pod that only the kubelet knows of, such as a static pod without a mirror. */
struct unknown_holder_row {
    struct cpus cpus;
    int64_t unlisted_since_ms; /* 0 while the kubelet lists the container */
    char namespace[LABEL_BYTES], pod[NAME_BYTES], container[LABEL_BYTES];
};

/* The rows below exist only with FEATURE_ALLOCATABLE. */

/* The parts of the kubelet's settings that matter here, or its defaults. */
struct kubelet_config_row {
    struct cpus reserved_cpus; /* reservedSystemCPUs */
    int64_t reserved_millicpus, reserved_memory_bytes, reserved_storage_bytes, reserved_millipids;
    uint32_t max_numa_nodes;
    bool static_cpus;
    bool strict_reservation; /* under that policy, no container runs on the reserved CPUs */
    bool in_doubt; /* the Node shows that the kubelet reserves more CPUs than these settings do */
    char topology_policy[LABEL_BYTES], topology_scope[LABEL_BYTES];
    char reserved_cpus_text[4 * NAME_BYTES]; /* reservedSystemCPUs, verbatim */
};

/* The state of the kubelet's CPU manager. Present after the first trustworthy listing. */
struct cpu_manager_row {
    struct cpus allocatable, granted; /* both empty under the policy `none` */
    uint64_t fingerprint_all;         /* of the node's pods, as the scheduler plugin computes it */
    uint64_t fingerprint_exclusive;   /* the same, of the pods with exclusive resources */
};

enum { MAX_ZONE_RESOURCES = 4096 };

/* Memory, huge pages or devices of one kind, in one NUMA zone. */
struct zone_resource_row {
    uint64_t allocatable, granted;
    uint32_t zone;
    char resource[NAME_BYTES + LABEL_BYTES];
};
