/*
 * The specs of the power.intel.com/v1 kinds, decoded, with every check that needs no machine.
 * Each decode_fn fills the struct of the same name, borrowing from the JSON.
 */
#pragma once

#include "wattle/json/decode.h"
#include "wattle/table/rows.h"

/* Both run the kind's decoder only to validate the spec. */
int model_check(const struct object *object, struct error *err);
int model_decode(const struct object *object, struct decoder *decoder);

/* A decoder for an object's spec, which is strict if the object came from a file. */
struct decoder model_decoder(const struct object *object);

/* ---- PowerConfig ---- */

struct config_spec {
    json_t *node_labels, *profiles, *custom_devices;
    json_t *cluster_strategy, *node_strategies; /* see settings.h */
};

decode_fn decode_config_spec;

/* The PowerConfig in Wattle's namespace with the highest priority, and then the oldest; or NULL. */
const struct object *config_in_force(const struct rows *objects, const char *namespace);

/* Whether a config, which may be NULL, selects a node. */
bool config_selects(const struct object *config, const struct object *node);

/*
 * Adds a problem if another config is in force only by its age, and one for each missing
 * profile.
 */
void config_report(const struct object *config, const struct object *in_force,
                   const struct rows *objects, struct rows *out);

/* ---- PowerProfile ---- */

/* The capacity and limits that an EPP implies, for a profile that leaves them out. */
struct preset {
    const char *epp, *base_profile;
    unsigned capacity_percent;
    bool has_band;              /* without one, the CPU keeps the hardware's whole range */
    unsigned below_top_percent; /* where in the range the band ends */
};

/* NULL if there is none. */
const struct preset *preset_for_epp(const char *epp);
const struct preset *preset_for_base_profile(const char *name);

struct profile_spec {
    const char *name, *governor;
    struct amount capacity;
    struct profile_row row; /* the other fields, decoded in place */
    json_t *node_selector;
};

decode_fn decode_profile_spec;
decode_fn decode_scaling; /* into `scaling` or `latency` of a struct profile_row */

#define UNFIT_FOR_RESOURCE "cannot name a resource: use up to 63 letters, digits, '-', '_' and '.'"
#define EPP_UNDER_PERFORMANCE "the performance governor allows no other EPP than performance"

/* Whether the operator made or adopted this base profile, and no user has taken it over. */
bool profile_is_generated(const struct object *profile);

/* ---- PowerWorkload ---- */

struct reserved_group {
    struct cpus cpus;
    const char *profile;
};

struct workload_spec {
    const char *profile;
    bool all_cores, reserve_system_cpus;
    json_t *node_labels, *node_selector;
    json_t *reserved; /* each passes decode_reserved_group() */
    struct workload_node {
        const char *name;
        struct cpus cpus;
    } node;
    json_t *pods; /* passes decode_pod_selector(); NULL if left out */
    struct pool_bounds {
        uint32_t min_cpus, max_cpus;
    } pool;
    int32_t shed_priority;
};

decode_fn decode_workload_spec;
decode_fn decode_reserved_group;

/*
 * The CPUs that a workload named PROFILE-NODE lists under `containers`. KPM and the operator put
 * those in `cpuIds` as well, only to show them. A workload from a file has none.
 */
struct cpus workload_listed_cpus(const struct object *workload);

/* Whether a workload only lists a profile's containers on a node, and no user wrote it. */
bool workload_is_generated(const struct object *workload);

/* ---- CStates ---- */

/* The values in `by_profile` and `by_cpu` pass decode_cstate_map(). */
struct cstates_spec {
    json_t *shared, *by_profile, *by_cpu;
    json_t *node_selector;
};

decode_fn decode_cstates_spec;
decode_fn decode_scheduled_cstates; /* the same without a selector */
decode_fn decode_cstate_map;        /* struct cstate_map */

/* ---- Uncore ---- */

struct die_selector {
    uint32_t package, min_khz, max_khz;
    struct maybe_u32 die;
};

struct uncore_spec {
    uint32_t min_khz, max_khz; /* 0 if left out */
    json_t *dies;              /* each passes decode_die_selector() */
    json_t *node_selector;
};

decode_fn decode_uncore_spec;
decode_fn decode_die_selector;

/* ---- TimeOfDay and TimeOfDayCronJob ---- */

struct retarget {
    json_t *selector;
    const char *profile;
};

struct schedule_entry {
    const char *time; /* as written; empty in a cron job */
    uint32_t second;  /* of the day */
    struct maybe_u32 until_second;
    unsigned weekdays;   /* a bit for each day; bit 0 is Sunday */
    const char *profile; /* of the shared pool, or empty */
    json_t *pods;        /* each has `labels` and a `target` */
    json_t *cstates;     /* passes decode_scheduled_cstates() */
    struct maybe_bool turbo;
    uint32_t power_limit_watts; /* 0 if left out */
};

/* A cron job is a schedule of one entry. */
struct schedule_spec {
    const char *zone;
    struct cpus reserved;
    json_t *node_selector;
    size_t entry_count;
    struct schedule_entry entries[MAX_SCHEDULE_ENTRIES];
};

decode_fn decode_time_of_day_spec; /* struct schedule_spec */
decode_fn decode_cron_job_spec;    /* struct schedule_spec */
decode_fn decode_watts;            /* uint32_t, above 0 */

/* The time at which an entry that fired at `fired_s` ends by its `until`; INT64_MAX without one. */
int64_t schedule_entry_end_s(const struct schedule_entry *entry, const char *zone, int64_t fired_s);

/* Whether a cron job only displays an entry of a TimeOfDay. */
bool cron_job_is_generated(const struct object *job, const struct rows *objects);

/* ---- PowerExperiment ---- */

struct experiment_spec {
    const char *workload;
    const char *profiles[ARMS]; /* empty if left out */
    json_t *node_selector;
    int64_t block_ms, washout_ms, duration_ms;
    struct experiment_work {
        json_t *pods;             /* passes decode_pod_selector(); NULL if left out */
        struct endpoint endpoint; /* its port is 0 without `work` */
    } work;
};

decode_fn decode_experiment_spec;

/* ---- PowerBudget ---- */

enum { MAX_BUDGET_WATTS = 100000000 };

struct budget_spec {
    json_t *node_selector, *released_nodes;
    uint32_t watts, node_min_watts;
    int64_t period_ms;
};

decode_fn decode_budget_spec;

/* ---- Generated objects of any kind ---- */

/* Whether it is a generated workload or cron job. Those only display, and no agent acts on them. */
bool object_is_mirror(const struct object *object, const struct rows *objects);

/*
 * Whether KPM's agent may still run somewhere: objects of KPM's have yet to be adopted, and a
 * node that the config selects has yet to report.
 */
bool kpm_may_be_running(const struct rows *objects, const struct object *config);
