/* Estimates of who used the energy, from `energy`. */
#pragma once

#include "wattle/base/base.h"

struct account {
    uint64_t total_uj;
    double watts; /* in the last interval */
};

enum { LOAD_LEVELS = 48 };

/* What a package draws with nothing to do, and the samples from which that is estimated. */
struct idle_floor {
    double watts;
    uint32_t is_measured; /* 0 while it is a guess */
    uint32_t cpu_count;   /* of the package; the samples are void for another */
    struct load_level {
        double load, watts; /* averages; `watts` is 0 for a level that has not been seen */
        uint64_t age;       /* in samples of other levels */
    } levels[LOAD_LEVELS];
};

/* The three accounts add up to the energy counter of this package and die, as read at `at_us`. */
struct package_energy_row {
    struct account pods, system, idle;
    struct idle_floor floor;
    int64_t at_us;
    uint32_t package, die;
};

/* The energy of the CPUs that have one profile, or that one PowerWorkload covers. */
struct pool_energy_row {
    struct account used;
    enum pool_grouping {
        BY_PROFILE,
        BY_WORKLOAD,
        POOL_GROUPINGS,
    } grouping;
    char name[NAME_BYTES]; /* empty for the CPUs without a profile */
};

struct pod_energy_row {
    char uid[UID_BYTES], namespace[LABEL_BYTES], name[NAME_BYTES];
    struct account used;
};

/* What the whole machine has drawn, by the platform's meter. It includes the packages. */
struct platform_energy_row {
    struct account used;
    int64_t at_us; /* of the last reading; 0 if that failed */
};

/* A CPU in the last interval. */
struct activity_row {
    uint32_t cpu, khz;  /* the frequency is 0 without cpufreq */
    double busy, watts; /* `busy` is from 0 to 1; `watts` excludes the idle floor */
};
