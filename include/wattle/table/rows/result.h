/* What `hardware` has planned, written and measured. */
#pragma once

#include "wattle/table/rows/intent.h"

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

/* This generation of a policy object has gone into the plan. */
struct applied_row {
    struct origin origin;
};

/* A profile in force on this node, with its limits over the whole machine. */
struct effective_profile_row {
    struct origin origin;
    uint32_t min_khz, max_khz, capacity_cpus;
    bool shared;
    char name[NAME_BYTES], epp[VALUE_BYTES];
};

/* CPUs that have one profile for one reason. Each online CPU is in exactly one pool. */
struct pool_row {
    struct claim_row claim;    /* with the CPUs that it won and the profile in force, if any */
    struct origin chooser;     /* named if a schedule or an experiment chose that profile */
    char advisor[LABEL_BYTES]; /* set if an advisor chose it */
};

/* A range as it was asked for, limited to the CPUs that have a profile. */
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

enum control_kind {
#define CONTROL(kind, ...) CONTROL_##kind,
#include "wattle/machine/controls.def"
    CONTROL_KINDS,
};

#define CONTROL_BIT(kind) (UINT32_C(1) << (kind))
_Static_assert(CONTROL_KINDS <= 32, "`optional_controls` has a bit for each kind");

struct control_id {
    enum control_kind kind;
    uint32_t unit, index; /* see enum control_scope */
};

enum control_state {
    CONTROL_IN_FORCE,
    CONTROL_SETTLING,   /* written, and not yet read back */
    CONTROL_HELD,       /* the kernel keeps another value */
    CONTROL_OVERRIDDEN, /* it reads as asked, but another setting governs */
    CONTROL_CONTESTED,  /* something else keeps changing it */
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

enum { CAUSE_BYTES = 128 };

/* Another setting makes the hardware act as if the control had the value `effective`. */
struct overridden_row {
    struct control_id id;
    char effective[VALUE_BYTES];
    char cause[CAUSE_BYTES]; /* "intel_pstate/max_perf_pct is 30" */
};

struct counters_row {
    uint64_t writes, write_errors, repairs;
};

/* The energy of a package or of its memory. A package with a zone for each die has several. */
struct meter_row {
    uint64_t total_uj; /* since the agent started */
    uint64_t limit_uw; /* the long-term limit as last read, whoever set it; 0 if there is none */
    double watts;      /* between the last two readings */
    uint64_t reading_uj;
    int64_t at_us, asleep_ms; /* when it was read, and how long the machine had been suspended */
    uint32_t package, die;
    bool dram;
    bool live; /* its zone or its sensors are still there */
};
