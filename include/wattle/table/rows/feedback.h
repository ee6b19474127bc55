/* Latency targets and experiments, which go by what pods export to Prometheus. */
#pragma once

#include "wattle/kube/object.h"

enum {
    MAX_SCRAPED_PODS = 512, /* each keeps a connection open */
    ENDPOINT_TEXT_BYTES = 128,
};

/* Where a pod exports a metric. */
struct endpoint {
    uint32_t port;
    char path[ENDPOINT_TEXT_BYTES]; /* without its leading slash */
    char metric[ENDPOINT_TEXT_BYTES];
};

enum { MIN_LATENCY_SAMPLE_MS = 100 };

/* A cpuScalingPolicy of the type `latency`; all zeros for none. */
struct latency_target {
    double quantile;
    uint32_t target_us, sample_ms;
    struct endpoint endpoint;
    bool observe_only;
};

/* From `hardware`: a container's CPUs, or a pod pool, whose ceiling is to hold a target. */
struct latency_goal_row {
    struct origin owner; /* the pod, or the pool's workload */
    struct cpus cpus;
    struct latency_target target;
    uint32_t policy; /* the fastest among the CPUs; its steps are the ceiling's */
    uint32_t min_khz, max_khz;
};

enum latency_state {
    LATENCY_NO_SIGNAL,
    LATENCY_HOLDING,
    LATENCY_OBSERVING,
    LATENCY_UNREACHABLE,   /* the target is missed at the profile's max */
    LATENCY_POWER_LIMITED, /* it is missed while the pod's pool yields to a power limit */
    LATENCY_STATES,
};

/* From `scaler`: how one pod is doing. */
struct latency_row {
    struct origin pod;
    double quantile;
    uint32_t first_cpu; /* of its goal */
    uint32_t target_us, measured_us;
    uint32_t ceiling_khz; /* what this pod needs; in a pool, another may need more */
    enum latency_state state;
};
