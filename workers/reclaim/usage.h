/* What the pods that are not reclaimed need, from their cgroups and else from their requests. */
#pragma once

#include "wattle/cgroup/cgroups.h"
#include "wattle/table/rows.h"

struct usage_sampler {
    struct cgroups cgroups;
    struct pod_use *pods; /* by uid, one for each cgroup at the last reading */
    size_t count;
    int64_t read_us;
};

struct usage {
    struct reserve needed;  /* CPU outside dedicated CPUs, and all memory */
    int64_t busy_millicpus; /* the part of that CPU that was measured in the last period */
};

/* Reads every pod's cgroup. Called once a period. */
void usage_sample(struct usage_sampler *sampler, int64_t now_us);

/* `rows` holds the node's pods and QOS_ROWS, which may be newer than the last reading. */
struct usage usage_estimate(const struct usage_sampler *sampler, const struct rows *rows);
