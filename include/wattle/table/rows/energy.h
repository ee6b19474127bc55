/* Estimates of who used the energy, from `energy`. */
#pragma once

#include "wattle/base/base.h"

struct account {
    uint64_t total_uj;
    double watts; /* in the last interval */
};

enum { LOAD_LEVELS = 16 };

/* The three accounts add up to the energy counter of this package and die, as read at `at_us`. */
struct package_energy_row {
    struct account pods, system, idle;
    double floor_watts;
    struct load_level {
        double load, watts;
    } levels[LOAD_LEVELS]; /* the samples from which `floor_watts` is estimated */
    int64_t at_us;
    uint32_t package, die;
};

/* The energy of the CPUs with one profile. The name is empty for CPUs without a profile. */
struct profile_energy_row {
    struct account used;
    char name[NAME_BYTES];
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
