/* The steps of plan_make(), in order, and what they hand on. Private to this folder. */
#pragma once

#include "wattle/machine/machine.h"
#include "wattle/model/model.h"
#include "wattle/plan/plan.h"
#include "wattle/table/cpu_problems.h"

/* What a profile allows a CPU or a policy. A plan has one for each of the machine's rows. */
struct freq_bounds {
    uint32_t min_khz, max_khz; /* 0 for a policy that is left alone */
    uint32_t speed_khz;        /* if it is scaled, the fallback; else 0 */
    bool sets_speed;           /* through the userspace governor, and not by moving the limits */
    bool no_min, no_max;       /* the profile leaves that limit out */
    bool has_floor;            /* while ranges are applied: an advisor has asked for a min */
};

struct planner {
    const struct rows *machine, *intent;
    struct plan *plan;

    const struct profile_row **profiles; /* the one in force for each name */
    size_t profile_count;

    /* For each pool in plan->rows; NULL if its CPUs are left untouched. */
    const struct profile_row **pool_profiles;
    uint16_t pool_of[MAX_CPUS];

    struct cpus ceiling_follows_load; /* policies */
    struct cpu_problems cpu_problems;
};

void plan_profiles(struct planner *planner);
void plan_pools(struct planner *planner);
void plan_advice(struct planner *planner);
void plan_cpufreq(struct planner *planner);
void plan_energy_bias(struct planner *planner);
void plan_idle(struct planner *planner);

/* A budget outlasts the rest of the intent, so its rows come apart. */
void plan_power(struct planner *planner, const struct rows *shares);

/* These need `cpu_bounds`. They are parts of plan_cpufreq() and of plan_power(). */
void plan_latency_goal(struct planner *planner, size_t pool_index);
void plan_shedding(struct planner *planner, const struct package_row *package);

/* The widest limits among some online CPUs. `max_khz` is 0 if none has cpufreq. */
struct cpus_bounds {
    uint32_t min_khz, max_khz, fastest_policy;
};

struct cpus_bounds planner_bounds_of(const struct planner *planner, const struct cpus *cpus);

/* By spec.name, or else by the object's name. NULL if none is in force. */
const struct profile_row *planner_profile(const struct planner *planner, const char *name);

/* The pointer is good until the next value is added. */
struct planned_value *planner_set(struct planner *planner, struct control_id id,
                                  const struct origin *origin, const char *value);

/* Reports the value that a node-wide setting has in the plan, and where that came from. */
void planner_note_source(struct planner *planner, const char *setting, const char *value,
                         const char *source);
