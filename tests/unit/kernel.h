/*
 * A stand-in kernel: a small sysfs tree under scratch(), whose writes clamp, refuse and have side
 * effects as the vendors' cpufreq drivers do. A thermal cap is a further limit on CPU 0.
 */
#pragma once

#include "unit.h"
#include "wattle/model/options.h"

enum {
    KERNEL_CPUS = 4,
    LOWEST_KHZ = 1000000,
    NOMINAL_KHZ = 2700000,
    TURBO_KHZ = 4000000,
};

#define CPU_FILE(path) "host/sys/devices/system/cpu/" path
#define POLICY_FILE(number, name) CPU_FILE("cpufreq/policy" #number "/" name)

struct kernel {
    enum driver {
        INTEL_PSTATE,   /* no_turbo; leaving `performance` brings the earlier EPP back */
        AMD_PSTATE_EPP, /* boost files; leaving `performance` does not */
        CPPC,           /* no EPP; boost overwrites the request for the max */
    } driver;
    bool refuses_crossing; /* as up to 4.18 */
    bool pairs;            /* CPUs 0-1 and 2-3 share a policy */
    const char *table;

    uint32_t default_floor_khz; /* holds while nobody requests a min, as in amd-pstate from 6.13 */
    uint32_t thermal_cap_khz;
    int failure; /* the errno of every write, while it is set */
    bool turbo_off;
    struct kernel_policy {
        uint32_t min_request_khz, max_request_khz;
        bool performance;
        char epp[VALUE_BYTES];
        uint32_t speed_khz; /* 0 unless its governor is userspace */
    } policies[KERNEL_CPUS];

    unsigned writes, refusals;
    struct buffer log; /* "file=value " for each write to policy 0 */
};

extern struct kernel kernel;

/* Builds the tree for `kernel` as it has been set up, and returns options that point at it. */
struct options kernel_boot(void);

/* Rewrites the files after a test has changed `kernel`. */
void kernel_show(void);

/* Runs the agent's reconcilers and planner on manifests. `rows` brings the machine and any pods. */
void plan_manifests(const char *yaml, struct rows *rows, int64_t now_s, struct plan *out);

#define OBJECT(kind, name, spec)                                                   \
    "---\n{apiVersion: power.intel.com/v1, kind: " kind ", metadata: {name: " name \
    "}, spec: {" spec "}}\n"
#define PROFILE(name, spec) OBJECT("PowerProfile", name, spec)
#define SHARED(profile, more) \
    OBJECT("PowerWorkload", "pool", "allCores: true, powerProfile: " profile more)
