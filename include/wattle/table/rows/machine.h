/* The machine, as `hardware` has discovered it. */
#pragma once

#include "wattle/base/cpus.h"

enum {
    MAX_IDLE_STATES = 10, /* CPUIDLE_STATE_MAX */
    IDLE_NAME_BYTES = 16, /* CPUIDLE_NAME_LEN */
    MAX_TABLE_STEPS = 64,
    NO_POLICY = MAX_CPUS,
};

struct machine_row {
    struct cpus online, present;
    struct cpus isolated, nohz_full;
    uint32_t min_khz, max_khz;  /* over all policies; 0 without cpufreq */
    uint32_t optional_controls; /* a CONTROL_BIT() for each IF_PRESENT control that is there */
    bool max_unknown;           /* turbo was never seen on, so max_khz may be too low */
    char driver[VALUE_BYTES];
};

/* An online CPU. */
struct cpu_row {
    uint32_t id, policy;
    uint32_t idle_states;
    uint32_t idle_latency_us[MAX_IDLE_STATES];
    char idle_names[MAX_IDLE_STATES][IDLE_NAME_BYTES];
    uint32_t optional_controls;
};

/* A cpufreq policy with at least one online CPU. */
struct cpufreq_policy_row {
    uint32_t id;
    uint32_t min_khz, max_khz;  /* with turbo on, even while it is off */
    uint32_t current_max_khz;   /* cpuinfo_max_freq now, which may drop with turbo */
    uint32_t unboosted_max_khz; /* if its table has further entries for boost; else 0 */
    uint32_t base_khz;          /* the highest without turbo; 0 if nothing tells it */
    uint32_t steps, step_khz[MAX_TABLE_STEPS];
    uint32_t optional_controls;
    bool self_governing;  /* the driver scales by itself, under the name powersave */
    bool top_step_boosts; /* the table's top entry stands for all the frequencies of boost */
    bool numeric_epp;
    char governors[128];
    char preferences[96]; /* EPP names; empty without EPP */
};

enum uncore_interface {
    UNCORE_LEGACY,
    UNCORE_TPMI,
    UNCORE_MSR,
    UNCORE_INTERFACES,
};

#define NO_DIE UINT32_MAX

struct uncore_domain_row {
    enum uncore_interface interface;
    uint32_t unit; /* legacy: UNCORE_DIE(); TPMI: the directory's number; MSR: a CPU */
    uint32_t package;
    uint32_t die; /* as the kernel numbers it; NO_DIE for a domain that serves the whole package */
    uint32_t cpu; /* the first online one of the die */
    uint32_t min_khz, max_khz;
};

#define RAPL_NONE UINT32_MAX
#define NO_HWMON UINT32_MAX

enum { MAX_CONSTRAINTS = 10 }; /* MAX_CONSTRAINTS_PER_ZONE */

/* RAPL's two limits, PL1 and PL2. AMD's cap on a socket counts as a long-term one. */
enum power_term {
    LONG_TERM,
    SHORT_TERM,
    POWER_TERMS,
};

/* A package that can be metered or limited, or a die of one if each has a RAPL zone. */
struct package_row {
    struct cpus cpus;
    struct power_constraint {
        uint64_t min_uw, max_uw; /* 0 if none is given; the long-term max is the rated power */
        uint64_t firmware_uw;    /* the limit before Wattle first wrote it */
        uint32_t number;         /* in the RAPL zone, or RAPL_NONE */
    } constraints[POWER_TERMS];
    uint32_t id, die;         /* the die is RAPL_NONE if the row covers them all */
    uint32_t zone, dram_zone; /* the kernel's numbers, or RAPL_NONE */
    uint32_t hsmp_hwmon;      /* the number of the hwmon device with AMD's cap, or NO_HWMON */
    uint32_t optional_controls;
};

#define WHOLE_NODE UINT32_MAX

/* An hwmon file that gives microwatts. A package may have several, which never overlap. */
struct power_sensor_row {
    uint32_t package; /* or WHOLE_NODE, for the platform's meter */
    char path[64];    /* below the host's root */
};
