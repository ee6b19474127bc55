/* What pods need, from their cgroups and else from their requests. */
#pragma once

#include "wattle/cgroup/cgroups.h"
#include "wattle/table/rows.h"

struct usage_sampler {
    struct cgroups cgroups;
    struct pod_use *pods; /* by uid, one for each cgroup at the last reading */
    size_t count;
    int64_t read_us;
};

/* The measured use of a pool's CPUs. */
struct load {
    int64_t busy_millicpus; /* in the last period */
    int64_t peak_millicpus; /* for each pod, the highest of that and its averages */
};

struct usage {
    /* By the pods that are not reclaimed: CPU outside dedicated CPUs and pod pools, and memory. */
    struct reserve needed;

    /* The shared pool's, and then the pod pools' in the order of their rows. */
    struct load loads[MAX_POD_SELECTORS + 1];
};

/* Reads every pod's cgroup. Called once a period. */
void usage_sample(struct usage_sampler *sampler, int64_t now_us);

/* `rows` holds the node's pods and QOS_ROWS, which may be newer than the last reading. */
struct usage usage_estimate(const struct usage_sampler *sampler, const struct rows *rows);
