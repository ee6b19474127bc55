/* What the parts of the `energy` worker share. */
#pragma once

#include "wattle/cgroup/cgroups.h"
#include "wattle/table/rows.h"

/* ---- work.c: what ran where and how fast, in the interval that has just ended ---- */

/* A weight is a time in seconds, times the power at that frequency as a share of full speed's. */
struct work {
    double length_s; /* 0 after a start, when there is nothing to compare with */
    uint32_t max_khz;
    uint32_t cpu_count; /* CPU ids are below this */
    struct cpu_work {
        double busy_s, pods_s; /* from /proc/stat, and from the pods' cgroups */
        uint32_t khz;          /* 0 if unknown */
        uint32_t package;      /* an index into the package rows; their count if it is in none */
    } * cpus;
    size_t pod_count, package_count;
    double *pod_weights; /* see work_of_pod() */
};

/* Time that is known only to have been spent somewhere in a set of CPUs. */
struct unplaced_time {
    struct cpus cpus;
    uint32_t pod, cpu_count;
    double seconds;
};

/* Clears the pods' time, which is added next. The CPUs' busy time and frequency are known. */
void work_begin(struct work *work, const struct rows *view, size_t pod_count);
void work_add(struct work *work, uint32_t pod, uint32_t cpu, double seconds);

/* Adds such time to each CPU in proportion to its busy time that no pod explains yet. */
void work_place(struct work *work, struct unplaced_time *unplaced, size_t count);

double work_busy_s(const struct work *work, uint32_t cpu);

/* The weight of all that ran on a CPU, and that of a pod on a package, both by index. */
double work_of_cpu(const struct work *work, uint32_t cpu);
double work_of_pod(const struct work *work, size_t pod, size_t package);

/* ---- sampler.c: from the kernel's counters to that work ---- */

/* The counters as of the last sample. */
struct sampler {
    int root_fd;
    struct cgroups cgroups;
    struct work work;
    int64_t sampled_us;
    uint64_t *busy_ns; /* by CPU */
    struct cpus online;
    struct pod_counters *pods; /* one for each of the node's pods, in the same order */
    size_t pod_count;
};

void sampler_init(struct sampler *sampler, int root_fd);
void sampler_free(struct sampler *sampler);

/* Call whenever the node's pods in `view` have changed. */
void sampler_follow(struct sampler *sampler, const struct rows *view);

/* A sample takes these three steps in turn. An old kernel may take 10 ms to give a frequency. */
void sample_machine(struct sampler *sampler, const struct rows *view);
uint32_t sample_frequency_khz(struct sampler *sampler, const struct cpufreq_policy_row *policy,
                              bool tickless);
void sample_pods(struct sampler *sampler, const struct rows *view);

/* ---- floor.c and attribute.c: the model ---- */

/* Updates the idle floor from one sample. `load` is counted in CPUs busy at full speed. */
void floor_learn(struct idle_floor *floor, const struct package_row *package, double load,
                 double watts);

/*
 * Shares out what the meters in `view` have counted since `accounts` were last updated.
 * The accounts are package_energy, pool_energy, pod_energy and activity rows, with a pod row
 * for each of the node's pods, in the same order.
 */
void attribute(const struct rows *view, const struct work *work, struct rows *accounts);

/* ---- stored_floors.c ---- */

/* New entries for the state file. */
json_t *floors_encode(const struct rows *accounts);

/* Gives each metered package that has learnt nothing yet its stored floor. */
void floors_restore(const json_t *entries, const struct rows *view, struct rows *accounts);

/* ---- platform.c: the meter of the whole machine ---- */

/* Reads the machine's platform sensor, if it has one, into the platform_energy row. */
void platform_sample(struct sampler *sampler, const struct rows *view, struct rows *accounts);

/* ---- accounts.c: the energy used so far ---- */

/* These open an account for each new pod or pool, and close those that are no longer needed. */
void accounts_follow_pods(const struct rows *view, struct rows *accounts);
void accounts_follow_pools(const struct rows *view, struct rows *accounts);

/* Opens the account if there is none. The pointer is valid until the next call. */
struct pool_energy_row *accounts_pool(struct rows *accounts, enum pool_grouping grouping,
                                      const char *name);
struct package_energy_row *accounts_package(struct rows *accounts, const struct meter_row *meter);
