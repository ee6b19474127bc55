/* What the parts of the `energy` worker share. */
#pragma once

#include "wattle/cgroups.h"
#include "wattle/rows.h"

/* ---- What ran where and how fast, in the interval that has just ended ---- */

/* One pod's time on one CPU. */
struct stint {
    uint32_t pod, cpu; /* the pod is an index into the tenants */
    double seconds;
};

struct work {
    bool measured;        /* false after a start, when there is nothing to compare with */
    uint32_t cpu_count;   /* CPU ids are below this */
    double *busy_s;       /* by CPU: all its time, the stints included */
    uint32_t *khz;        /* by CPU; 0 if unknown */
    struct buffer stints; /* struct stint */
};

#define STINTS_EACH(work, stint)                                                         \
    for (const struct stint *stint = (const struct stint *)(work)->stints.data;          \
         (stint) && (const char *)(stint) < (work)->stints.data + (work)->stints.length; \
         (stint)++)

/* Time that is known only to have been spent somewhere in a set of CPUs. */
struct roaming {
    struct cpus cpus;
    uint32_t pod, cpu_count;
    double seconds;
};

/* Turns such time into stints, in proportion to the busy time that no stint explains yet. */
void work_place(struct work *work, struct roaming *roaming, size_t count);

/* The counters as of the last sample. */
struct sampler {
    int root_fd;
    struct cgroups cgroups;
    struct work work;
    uint64_t *busy_ns; /* by CPU */
    struct cpus online;
    struct pod_counters *pods; /* by uid */
    size_t pod_count;
};

void sampler_init(struct sampler *sampler, int root_fd);
void sampler_free(struct sampler *sampler);

/* Fills `sampler->work` with the time used since the last call, by the tenants in `view`. */
void sample_time(struct sampler *sampler, const struct rows *view);

/* The frequency of a policy's CPUs just now. An old kernel may take 10 ms to answer. */
uint32_t sample_frequency_khz(int root_fd, const struct policy_row *policy);

/* ---- The model ---- */

/* Takes in that a package of `cpus` drew `watts` under `load`, in CPUs busy at full speed. */
void floor_learn(struct package_energy_row *package, uint32_t cpus, double load, double watts);

/*
 * Shares out what the meters in `view` have counted since `books` were last brought up to date.
 * The books are package_energy, profile_energy, pod_energy and activity rows, and have a pod row
 * for each tenant, in the same order.
 */
void attribute(const struct rows *view, const struct work *work, struct rows *books);

/* Opens an account for each new tenant and profile, and closes those of the ones that have gone. */
void books_follow(const struct rows *view, struct rows *books);

/* Opens the account if there is none. The pointer is good until the next call. */
struct profile_energy_row *books_profile(struct rows *books, const char *name);
struct package_energy_row *books_package(struct rows *books, const struct meter_row *meter);
