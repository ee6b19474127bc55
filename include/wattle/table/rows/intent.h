/* What the objects ask of this node: the reconcilers' output, and the planner's input. */
#pragma once

#include "wattle/table/rows/config.h"
#include "wattle/table/rows/feedback.h"
#include "wattle/table/rows/machine.h"

/* An amount, or a share of something. */
struct amount {
    enum amount_unit {
        AMOUNT_UNSET,
        AMOUNT_ABSOLUTE,
        AMOUNT_PERMILLE,
        AMOUNT_BASE, /* a CPU's highest frequency without turbo */
        AMOUNT_UNITS,
    } unit;
    uint32_t value;
};

struct cstate_map {
    uint32_t count;
    bool enabled[4 * MAX_IDLE_STATES];
    char names[4 * MAX_IDLE_STATES][IDLE_NAME_BYTES]; /* CPUs may differ in their states */
};

enum { MIN_SAMPLE_MS = 10 };

/* A cpuScalingPolicy of the type `polling-dpdk`; all zeros for none. */
struct scaling {
    uint32_t sample_ms, cooldown_ms;
    uint32_t target_percent, band_percent, gain_percent, fallback_percent;
    uint32_t least_step_mhz;
};

struct profile_row {
    struct origin origin;
    struct amount min, max; /* in kHz if absolute; see policy_frequency_khz() */
    struct amount max_latency_us;
    struct cstate_map idle;
    struct scaling scaling;
    struct latency_target latency;
    uint32_t capacity_cpus;
    bool shared;
    enum profile_rank {
        RANK_NAMED_AFTER_NODE,
        RANK_ORDINARY,
        RANK_GENERATED,
        PROFILE_RANKS,
    } rank; /* among profiles of one name and priority, the first wins */
    char name[NAME_BYTES], governor[VALUE_BYTES], epp[VALUE_BYTES];
};

/* Strongest first. */
enum claim_kind {
    CLAIM_CONTAINER, /* without a usable profile, it comes just before CLAIM_POD_POOL */
    CLAIM_WORKLOAD,
    CLAIM_RESERVED, /* counts only if its workload's shared claim wins */
    CLAIM_POD_POOL,
    CLAIM_RECLAIM,
    CLAIM_SHARED, /* on whatever is left; `cpus` is unused */
    CLAIM_NONE,
    CLAIM_KINDS,
};

enum { MAX_CLAIMS = 2 * MAX_CPUS };

struct claim_row {
    struct origin origin;
    struct cpus cpus;
    enum claim_kind kind;
    int32_t shed_priority;
    bool missed;    /* its pod has POD_MISSED */
    bool runs_once; /* an init container, which has its pod's CPUs before the other containers do */
    char container[LABEL_BYTES], profile[NAME_BYTES];
    char selected_by[NAME_BYTES]; /* the PowerWorkload that chose a container's profile, or empty */
};

enum {
    MAX_POD_SELECTORS = 64,
    POD_SELECTOR_BYTES = 8192,
};

/* A PowerWorkload that selects pods. See pod_selector.h. */
struct pod_selector_row {
    struct origin origin;
    uint32_t min_cpus, max_cpus; /* of its pool */
    int32_t shed_priority;
    char profile[NAME_BYTES];
    char pods[POD_SELECTOR_BYTES]; /* spec.pods, as JSON */
};

/* CPUs that workloads reserve or name. A pool could not give them its profile, and avoids them. */
struct fixed_cpus_row {
    struct cpus cpus;
};

/* Pods may hold CPUs, but nobody knows which yet. */
struct pending_pods_row {
    uint32_t pods;
};

enum idle_scope {
    IDLE_OBJECT, /* no states: lets a schedule with an empty spec replace the others */
    IDLE_SHARED_POOL,
    IDLE_PROFILE_POOL,
    IDLE_CPU,
    IDLE_SCOPES,
};

struct idle_row {
    struct origin origin;
    struct cstate_map states;
    enum idle_scope scope;
    uint32_t cpu;
    bool scheduled; /* scheduled rows replace all others */
    char profile[NAME_BYTES];
};

struct uncore_row {
    struct origin origin;
    uint32_t unit, min_khz, max_khz;
};

struct turbo_row {
    struct origin origin;
    bool enabled, scheduled;
    char source[SOURCE_BYTES];
};

struct power_limit_row {
    struct origin origin;
    enum power_term term;
    uint32_t watts; /* for each package */
    bool scheduled;
    char source[SOURCE_BYTES];
};

/* A schedule's profile for one pod, or for the shared pool if `pod_uid` is empty. */
struct overlay_row {
    struct origin origin;
    struct cpus reserved; /* left out, if the schedule has to make the pool */
    char pod_uid[UID_BYTES], profile[NAME_BYTES];
};

/*
 * Narrows the limits of CPUs within their profile. A CPU without a profile is left alone.
 * Ranges on one CPU nest, in the order of their sources and then of their authors' names. Each
 * source counts only on the CPUs that the plan has opened to it.
 */
struct range_row {
    int64_t expires_ms; /* by monotonic_ms(); see rows_expire() */
    struct cpus cpus;
    uint32_t min_khz, max_khz; /* 0 leaves that limit as it is */
    enum range_source {
        RANGE_ADVISOR,
        RANGE_SCALER,  /* one frequency, for a polling application */
        RANGE_LATENCY, /* a ceiling */
        RANGE_SHEDDER, /* a ceiling, under a power limit */
        RANGE_SOURCES,
    } source;
    char author[NAME_BYTES + LABEL_BYTES];
};
