/* What every control should be, and why: one pure function of the table. */
#pragma once

#include "wattle/table/rows.h"

struct planned_value {
    struct control_id id;
    char value[VALUE_BYTES];
    const struct origin *origin; /* points into the plan's input */
    bool follows_load;           /* it follows a pod's load, many times a second */
    bool moved;                  /* by the last plan_narrow() */
};

struct plan {
    enum phase phase;
    struct planned_value *values; /* by control_compare(); other controls are restored */
    size_t value_count, value_capacity;
    struct rows rows;       /* effective profiles, pools, ranges, scaled CPUs and problems */
    struct cpus quiet_cpus; /* isolated, nohz_full or somebody's own: not to be interrupted */
    uint32_t frozen_kinds;  /* a CONTROL_BIT() for each kind that is neither set nor restored */
    bool ranges_changed;    /* by the last plan_narrow() */
    struct freq_bounds *cpu_bounds, *policy_bounds; /* private */
};

/*
 * `machine` holds MACHINE_ROWS. `intent` holds INTENT_ROWS, ranges and the lifecycle, in any
 * order and from untrusted writers. `out` is zeroed or an earlier plan, which is replaced.
 */
void plan_make(const struct rows *machine, const struct rows *intent, struct plan *out);

#define LONG_TERM_CONTROLS                                                \
    (CONTROL_BIT(CONTROL_POWER_LIMIT) | CONTROL_BIT(CONTROL_SOCKET_CAP) | \
     CONTROL_BIT(CONTROL_POWER_LIMITING))

/* A plan of nothing but a budget's limits, which must not wait for the rest of the intent. */
void plan_shares_alone(const struct rows *machine, const struct rows *shares, struct plan *out);

/* The same result as plan_make(), much sooner, if nothing but the ranges has changed since the plan
 * was made. */
void plan_narrow(const struct rows *machine, const struct rows *intent, struct plan *plan);

const struct planned_value *plan_find(const struct plan *plan, struct control_id id);
void plan_free(struct plan *plan);

/* The PowerWorkload whose profile a claim asks for, or "". Reserved groups have their own. */
const char *claim_workload(const struct claim_row *claim);

const char *claim_kind_name(enum claim_kind kind);
const char *phase_name(enum phase phase);
const char *range_source_name(enum range_source source);
const char *latency_state_name(enum latency_state state);

/* "experiment" or "schedule": the key under which reports give a pool's `chooser`. */
const char *chooser_key(const struct pool_row *pool);
