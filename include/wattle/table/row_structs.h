/*
 * The rows of the node-state table: everything that one worker can tell another.
 *
 * A row is a plain struct without pointers, or a JSON document. To add a type, declare the
 * struct, name it in ROW_STRUCTS in rows.h, and describe it in common/table/row_types.c.
 */
#pragma once

#include "wattle/base/cpus.h"
#include "wattle/base/error.h"
#include "wattle/kube/object.h"
#include "wattle/table/feature.h"

/* ---- The machine, from `hardware` ---- */

enum {
    MAX_IDLE_STATES = 10, /* CPUIDLE_STATE_MAX */
    IDLE_NAME_BYTES = 16, /* CPUIDLE_NAME_LEN */
    MAX_TABLE_STEPS = 64,
    NO_POLICY = MAX_CPUS,
};

struct machine_row {
    struct cpus online, present;
    uint32_t min_khz, max_khz; /* over all policies; 0 without cpufreq */
    bool has_no_turbo, has_boost;
    bool max_unknown; /* turbo has been off for all that is known, so max_khz may be too low */
    char driver[VALUE_BYTES];
};

/* An online CPU. */
struct cpu_row {
    uint32_t id, policy;
    uint32_t idle_states;
    uint32_t idle_latency_us[MAX_IDLE_STATES];
    char idle_names[MAX_IDLE_STATES][IDLE_NAME_BYTES];
};

/* A cpufreq policy with at least one online CPU. */
struct cpufreq_policy_row {
    uint32_t id;
    uint32_t min_khz, max_khz;  /* max_khz stays put when turbo is switched off */
    uint32_t current_max_khz;   /* and this one may follow it */
    uint32_t unboosted_max_khz; /* if its table has further entries for boost; else 0 */
    uint32_t steps, step_khz[MAX_TABLE_STEPS];
    bool self_governing; /* the driver scales by itself, under the name powersave */
    bool has_boost;
    char governors[128];
    char preferences[96]; /* EPP names; empty without EPP */
};

enum uncore_interface {
    UNCORE_LEGACY,
    UNCORE_TPMI,
    UNCORE_MSR,
    UNCORE_INTERFACES,
};

struct uncore_domain_row {
    enum uncore_interface interface;
    uint32_t unit; /* see control.h */
    uint32_t package, die;
    uint32_t min_khz, max_khz;
};

#define RAPL_NONE UINT32_MAX

enum { MAX_CONSTRAINTS = 10 }; /* MAX_CONSTRAINTS_PER_ZONE */

/* The RAPL zone of a package, or of one of its dies. */
struct package_row {
    struct cpus cpus;
    uint64_t min_uw, max_uw;  /* as the zone gives them, or 0; the second is its rated power */
    uint64_t firmware_uw;     /* its limit before Wattle first wrote it */
    uint32_t id, die;         /* the die is RAPL_NONE if the zone covers them all */
    uint32_t zone, dram_zone; /* the kernel's numbers; the second may be RAPL_NONE */
    uint32_t constraint;      /* the long-term one, or RAPL_NONE */
    bool has_switch;          /* the file `enabled` */
};

/* ---- From `api`, beside the objects ---- */

/* Its PowerNode tells this node to restore itself. Apart from that object, which changes often. */
struct release_request_row {
    bool dismissed;
};

/* ---- Which container holds which CPUs, from `kubelet` ---- */

/* Present once the kubelet has given a believable answer in this run. */
struct kubelet_row {
    uint64_t late_grants; /* first seen when the container was already running */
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

/* ---- Pinning, from `topology` ---- */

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

/* ---- Reclaimed capacity, from `reclaim` ---- */

#define MAX_RESERVE_UNITS (INT64_C(1) << 50)

struct reserve {
    int64_t millicpus, memory_bytes;
};

/* Absent until there is a size. */
struct reclaim_row {
    struct reserve advertised; /* only if `reported`; until then the Node keeps what it has */
    uint32_t pool_cpus;        /* how many the pool should have at most */
    bool reported;
    char advisor[LABEL_BYTES]; /* named if one chose that size */
};

/* ---- Advice, from `advisor` ---- */

enum { MAX_ADVICE = 64 };

enum qos_pool {
    QOS_SHARE,
    QOS_RECLAIM,
    QOS_RESERVE, /* from here on they take no advice */
    QOS_DEDICATED,
    QOS_POOLS,
};

/* What one advisor wants of one pool. Readers apply rows_expire(), since the writer may die. */
struct advice_row {
    int64_t expires_ms; /* by monotonic_ms() */
    enum qos_pool pool;
    uint32_t cpus;             /* only if `sized` */
    uint32_t min_khz, max_khz; /* 0 leaves that limit as it is */
    bool sized;
    char advisor[LABEL_BYTES], profile[NAME_BYTES];
};

/* ---- Intent, from the reconcilers ---- */

struct config_row {
    bool selected;
};

enum cpu_policy {
    CPU_POLICY_NONE,
    CPU_POLICY_EXCLUSIVE,
    CPU_POLICY_NUMA,
    CPU_POLICY_IMMOVABLE,
    CPU_POLICIES,
};

/* Absent while the node is not selected, when everything is off. */
struct settings_row {
    struct origin origin; /* the PowerConfig, or `this_node` */
    uint32_t publish;     /* FEATURE_K8S_TOPOLOGY and FEATURE_CRANE_TOPOLOGY */
    enum cpu_policy default_cpu_policy;
    bool pinning, reclaim;
    char reclaim_profile[NAME_BYTES];
    struct reserve reserved_for_report, min_for_report, reserved_for_allocate, min_for_allocate;
};

enum { SOURCE_BYTES = NAME_BYTES + 32 }; /* "nodeStrategies[edge]", "TimeOfDay night" */

/* A setting in force and where it came from, for people to read. */
struct source_row {
    char setting[LABEL_BYTES], value[NAME_BYTES], source[SOURCE_BYTES];
};

struct base_profile_row {
    char name[VALUE_BYTES];
};

struct custom_device_row {
    char name[NAME_BYTES + LABEL_BYTES];
};

/* An amount, or a share of something. */
struct amount {
    enum amount_unit {
        AMOUNT_UNSET,
        AMOUNT_ABSOLUTE,
        AMOUNT_PERMILLE,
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

/* A cpuScalingPolicy; all zeros for none. */
struct scaling {
    uint32_t sample_ms, cooldown_ms;
    uint32_t target_percent, band_percent, gain_percent, fallback_percent;
    uint32_t least_step_mhz;
};

struct profile_row {
    struct origin origin;
    struct amount min, max; /* kHz, or a share of each policy's range */
    struct amount max_latency_us;
    struct cstate_map idle;
    struct scaling scaling;
    uint32_t capacity_cpus;
    bool shared;
    enum profile_rank { /* among those of one name */
                        RANK_NAMED_AFTER_NODE,
                        RANK_ORDINARY,
                        RANK_GENERATED,
                        PROFILE_RANKS,
    } rank;
    char name[NAME_BYTES], governor[VALUE_BYTES], epp[VALUE_BYTES];
};

/* Strongest first. */
enum claim_kind {
    CLAIM_CONTAINER, /* without a usable profile, it comes just before CLAIM_RECLAIM */
    CLAIM_WORKLOAD,
    CLAIM_RESERVED, /* counts only if its workload's shared claim wins */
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
    bool missed; /* its pod has POD_MISSED */
    char container[LABEL_BYTES], profile[NAME_BYTES];
};

/* Pods may hold CPUs, but nobody knows which yet. */
struct pending_pods_row {
    uint32_t pods;
};

enum idle_scope {
    IDLE_OBJECT, /* no wishes: stands for the object, so that an empty one still counts */
    IDLE_SHARED_POOL,
    IDLE_PROFILE_POOL,
    IDLE_CPU,
    IDLE_SCOPES,
};

struct idle_row {
    struct origin origin;
    struct cstate_map wishes;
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
 * Narrows the limits of CPUs within their profile. One without a profile is left alone. Ranges
 * on one CPU nest, the advisors' by name. The scaler's is one frequency within them, and counts
 * only on a CPU that is scaled.
 */
struct range_row {
    int64_t expires_ms; /* by monotonic_ms(); see rows_expire() */
    struct cpus cpus;
    uint32_t min_khz, max_khz; /* 0 leaves that limit as it is */
    enum range_source {
        RANGE_ADVISOR,
        RANGE_SCALER,
        RANGE_SOURCES,
    } source;
    char author[NAME_BYTES + LABEL_BYTES];
};

/* ---- Verdicts, from anyone ---- */

enum { MAX_STATUS_ROWS = 8192 }; /* of each type, in one section */

/* This generation of a policy object bears on this node. */
struct observed_row {
    struct origin origin;
};

enum severity {
    SEVERITY_WARNING, /* the rest of the object applies as its author meant */
    SEVERITY_ERROR,
    SEVERITIES,
};

/* A problem of the node as a whole has the origin `this_node`. */
struct problem_row {
    struct origin origin;
    enum severity severity;
    char reason[32]; /* of a pod's Event */
    char message[MESSAGE_BYTES];
};

extern const struct origin this_node;

/* How a message starts when another object has taken this one's place. */
#define NOT_IN_FORCE "not in force: "
#define WINS_BY_AGE "comes first, by age and then by name"

/* ---- Results, from `hardware` ---- */

enum phase {
    PHASE_APPLIED,
    PHASE_HOLDING,  /* node-wide controls only, until the kubelet answers */
    PHASE_RELEASED, /* not selected, or stopping: everything goes back */
    PHASES,
};

struct outcome_row {
    enum phase phase;
    uint32_t failed_controls;
};

/* A profile in force on this node, with its limits over the whole machine. */
struct effective_profile_row {
    uint32_t min_khz, max_khz, capacity_cpus;
    bool shared;
    char name[NAME_BYTES], epp[VALUE_BYTES];
};

/* CPUs that have one profile for one reason. Each online CPU is in exactly one pool. */
struct pool_row {
    struct claim_row claim;    /* with the CPUs that it won and the profile in force, if any */
    struct origin schedule;    /* named if a schedule chose that profile */
    char advisor[LABEL_BYTES]; /* likewise */
};

/* A range as it was asked for, with those of its CPUs that have a profile for it to narrow. */
struct narrowed_row {
    struct range_row range;
};

/* A container's CPU that follows its load. It runs at the fallback while it has no range. */
struct scaled_row {
    struct origin pod;
    struct scaling scaling;
    uint32_t cpu, policy;
    uint32_t min_khz, max_khz, fallback_khz;
    char container[LABEL_BYTES];
};

/* In the order of writing. */
enum control_kind {
    CONTROL_NO_TURBO,
    CONTROL_BOOST,
    CONTROL_POLICY_BOOST,
    CONTROL_RATED_MAX, /* only ever journalled: the top frequency with turbo on */
    CONTROL_GOVERNOR,
    CONTROL_EPP,
    CONTROL_MIN,
    CONTROL_MAX,
    CONTROL_SPEED, /* under the userspace governor */
    CONTROL_IDLE_DISABLE,
    CONTROL_UNCORE_MIN,
    CONTROL_UNCORE_MAX,
    CONTROL_POWER_LIMIT,
    CONTROL_POWER_LIMITING,
    CONTROL_KINDS,
};

struct control_id {
    enum control_kind kind;
    uint32_t unit, index; /* see control.h */
};

enum control_state {
    CONTROL_IN_FORCE,
    CONTROL_SETTLING,  /* written, and not yet read back */
    CONTROL_HELD,      /* the kernel keeps another value */
    CONTROL_CONTESTED, /* something else keeps changing it */
    CONTROL_FAILED,
    CONTROL_WAITING, /* to be restored when the kernel allows: offline, or EPP under performance */
    CONTROL_STATES,
};

struct control_row {
    struct control_id id;
    enum control_state state;
    char wanted[VALUE_BYTES]; /* empty if it is on its way back to the original */
    char actual[VALUE_BYTES], original[VALUE_BYTES];
};

struct counters_row {
    uint64_t writes, write_errors, repairs;
};

/* An energy counter. A package with a zone for each die has several. */
struct meter_row {
    uint64_t total_uj; /* since the agent started */
    uint64_t limit_uw; /* the long-term limit as last read, whoever set it; 0 if there is none */
    double watts;      /* between the last two readings */
    uint64_t reading_uj;
    int64_t at_us, asleep_ms; /* when it was read, and how long the machine had been suspended */
    uint32_t package, die;
    bool dram;
    bool live; /* its zone is still there */
};

/* ---- Estimates, from `energy` ---- */

struct account {
    uint64_t total_uj;
    double watts; /* in the last interval */
};

enum { LOAD_LEVELS = 16 };

/* The three accounts add up to the meter of that package and die, as it was at `at_us`. */
struct package_energy_row {
    struct account pods, system, idle;
    double floor_watts;
    struct load_level {
        double load, watts;
    } levels[LOAD_LEVELS]; /* what the floor is learned from */
    int64_t at_us;
    uint32_t package, die;
};

/* All that ran on CPUs with this profile. The name is empty for those that have none. */
struct profile_energy_row {
    struct account used;
    char name[NAME_BYTES];
};

struct pod_energy_row {
    char uid[UID_BYTES], namespace[LABEL_BYTES], name[NAME_BYTES];
    struct account used;
};

/* A CPU in the last interval. */
struct activity_row {
    uint32_t cpu, khz;  /* the frequency is 0 without cpufreq */
    double busy, watts; /* from 0 to 1; above the idle floor */
};

/* ---- From the supervisor ---- */

struct lifecycle_row {
    bool stopping, restoring;
};
