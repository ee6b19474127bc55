#include "usage.h"

#include <stdlib.h>

#include "wattle/model/pod.h"
#include "wattle/model/qos.h"

/* What a container is taken to need if it has neither a measurement nor a request. */
static const struct reserve unknown = { 4000, INT64_C(8) << 30 };

/* Averages of use stand in for the load averages, which Linux does not keep for a cgroup. */
static const unsigned average_periods[] = { 12, 60 };

struct pod_use {
    char uid[UID_BYTES];
    uint64_t cpu_ns, rss_bytes;
    bool has_cpu, has_rss;
    bool measured; /* over the last period */
    bool has_run;  /* in any period so far */
    double millicpus, average_millicpus[COUNT_OF(average_periods)];
};

static int compare_uid(const void *uid, const void *use)
{
    return strcmp(uid, ((const struct pod_use *)use)->uid);
}

static const struct pod_use *find_use(const struct usage_sampler *sampler, const char *uid)
{
    return sampler->count
               ? bsearch(uid, sampler->pods, sampler->count, sizeof *sampler->pods, compare_uid)
               : NULL;
}

static void read_pod(struct cgroups *cgroups, const char *path, int64_t elapsed_us,
                     struct pod_use *use)
{
    uint64_t before_ns = use->cpu_ns;
    bool had_cpu = use->has_cpu;

    use->has_rss = cgroup_rss_bytes(cgroups, path, &use->rss_bytes) == 0;
    use->has_cpu = cgroup_cpu_ns(cgroups, path, &use->cpu_ns) == 0;
    use->measured = had_cpu && use->has_cpu && use->cpu_ns >= before_ns && elapsed_us > 0;
    if (!use->measured)
        return;

    double millicpus = (double)(use->cpu_ns - before_ns) / (double)elapsed_us;
    use->millicpus = MIN(millicpus, 1000.0 * MAX_CPUS);
    use->has_run |= use->cpu_ns > before_ns;
    for (size_t i = 0; i < COUNT_OF(average_periods); i++)
        use->average_millicpus[i] +=
            (use->millicpus - use->average_millicpus[i]) / average_periods[i];
}

void usage_sample(struct usage_sampler *sampler, int64_t now_us)
{
    struct cgroups *cgroups = &sampler->cgroups;

    cgroups_scan(cgroups);
    struct pod_use *pods = xcalloc(cgroups->count, sizeof *pods);
    for (size_t i = 0; i < cgroups->count; i++) {
        const struct pod_use *before = find_use(sampler, cgroups->pods[i].uid);
        if (before)
            pods[i] = *before;
        TEXT_COPY(pods[i].uid, cgroups->pods[i].uid);
        read_pod(cgroups, cgroups->pods[i].path, now_us - sampler->read_us, &pods[i]);
    }
    free(sampler->pods);
    sampler->pods = pods;
    sampler->count = cgroups->count;
    sampler->read_us = now_us;
}

/* What a pod's spec says. */
struct requests {
    struct reserve assumed; /* with `unknown` for a container that asks for nothing */
    int64_t shared_millicpus, dedicated_millicpus;
    uint32_t pod_pool; /* as in its pin row */
    bool shares, dedicates;
};

static struct requests requests_of(const struct rows *rows, const struct object *pod)
{
    const struct pin_row *pin = pod_pin(rows, pod_local_uid(pod->json), "");
    struct requests sum = { .pod_pool = pin ? pin->pod_pool : 0 };
    struct pod_container container;
    const struct cpus *cpus;

    for (size_t cursor = 0; pod_next_container(pod->json, &cursor, &container);) {
        int64_t millicpus = container_request_milli(container.json, "cpu");
        int64_t bytes = container_request_milli(container.json, "memory") / 1000;
        if (container.runs_once)
            continue;

        millicpus = CLAMP(millicpus, 0, 1000 * MAX_CPUS);
        sum.assumed.memory_bytes += bytes > 0 ? bytes : unknown.memory_bytes;
        sum.assumed.memory_bytes = MIN(sum.assumed.memory_bytes, MAX_RESERVE_UNITS);
        if (qos_place(rows, pod, &container, &cpus) == QOS_DEDICATED) {
            sum.dedicates = true;
            sum.dedicated_millicpus += millicpus;
        } else {
            sum.shares = true;
            sum.shared_millicpus += millicpus;
            sum.assumed.millicpus += millicpus ? millicpus : unknown.millicpus;
        }
    }
    return sum;
}

/* `use` is NULL for a pod without a cgroup. */
static void add_pod(const struct pod_use *use, const struct requests *requests, struct usage *usage)
{
    struct reserve needed = requests->assumed;

    if (use && use->has_rss)
        needed.memory_bytes = (int64_t)MIN(use->rss_bytes, (uint64_t)MAX_RESERVE_UNITS);
    if (use && use->measured && requests->shares) {
        double peak = use->millicpus;
        for (size_t i = 0; i < COUNT_OF(average_periods); i++)
            peak = MAX(peak, use->average_millicpus[i]);

        /* Subtracting dedicated CPUs that are idle would hide the other containers' usage. */
        int64_t least = !use->has_run || requests->dedicates ? requests->shared_millicpus : 0;
        needed.millicpus = MAX((int64_t)peak - requests->dedicated_millicpus, least);

        struct load *load = &usage->loads[requests->pod_pool];
        load->busy_millicpus += MAX((int64_t)use->millicpus - requests->dedicated_millicpus, 0);
        load->peak_millicpus += MAX((int64_t)peak - requests->dedicated_millicpus, 0);
    }
    usage->needed.millicpus += requests->pod_pool ? 0 : needed.millicpus;
    usage->needed.memory_bytes =
        MIN(usage->needed.memory_bytes + needed.memory_bytes, MAX_RESERVE_UNITS);
}

struct usage usage_estimate(const struct usage_sampler *sampler, const struct rows *rows)
{
    AUTO_FREE bool *listed = xcalloc(sampler->count, sizeof *listed);
    struct usage usage = { 0 };

    OBJECT_EACH (rows, KIND_NODE_POD, pod) {
        const struct pod_use *use = find_use(sampler, pod_local_uid(pod->json));
        if (use)
            listed[use - sampler->pods] = true;
        struct requests requests = requests_of(rows, pod);
        if (requests.pod_pool || !pod_is_reclaimed(pod->json))
            add_pod(use, &requests, &usage);
    }

    /* A cgroup counts even if its pod is not in the list yet. */
    for (size_t i = 0; i < sampler->count; i++)
        if (!listed[i])
            add_pod(&sampler->pods[i], &(struct requests){ .shares = true }, &usage);
    return usage;
}
