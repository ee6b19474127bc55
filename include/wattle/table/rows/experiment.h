/* A PowerExperiment on this node, from `experiment`. */
#pragma once

#include "wattle/kube/object.h"

enum arm {
    ARM_BASELINE,
    ARM_CANDIDATE,
    ARMS,
};

/* What a workload's CPUs get in one block. Readers call rows_expire(), since the writer may die. */
struct arm_row {
    int64_t expires_ms; /* by monotonic_ms() */
    struct origin experiment;
    uint32_t block;
    bool originals; /* leave them untouched */
    char workload[NAME_BYTES];
    char profile[NAME_BYTES]; /* if empty, and not `originals`: whatever they would have anyway */
};

/* From `hardware`: the plan follows the arm of this block. */
struct followed_arm_row {
    uint32_t block;
};

/* Asks `hardware` to read the meters at least this often. */
struct meter_period_row {
    uint32_t period_ms;
};

enum { EXPERIMENT_REPORT_BYTES = 32768 };

struct experiment_row {
    struct origin origin;
    int64_t end_s;
    uint32_t pairs, measured_pairs;
    char report[EXPERIMENT_REPORT_BYTES]; /* JSON for the PowerNode; empty until the end */
    char result[2048];                    /* JSON; only without a cluster, and at the end */
};
