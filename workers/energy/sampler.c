/* From the kernel's cumulative counters to the CPU time of one interval. */
#include <stdio.h>
#include <stdlib.h>

#include "energy.h"
#include "wattle/machine/machine.h"
#include "wattle/model/pod.h"

#define SECONDS_PER_NS 1e-9

struct pod_counters {
    char uid[UID_BYTES], local_uid[UID_BYTES];
    struct readings {
        bool known; /* false until there is an earlier reading to subtract */
        uint64_t used_ns;
        uint64_t *percpu_ns;  /* under v1 */
        json_t *containers;   /* under v2: the time used, by path */
        uint64_t fingerprint; /* of the pod's cgroup, when `containers` was listed */
    } last;
};

/* One pod, as it is being read. */
struct reading {
    struct sampler *sampler;
    const struct cpus *online;
    struct buffer *unplaced;
    uint32_t pod;
    const char *path;
    struct readings *last;
};

void sampler_init(struct sampler *sampler, int root_fd)
{
    *sampler = (struct sampler){ .root_fd = root_fd };
    cgroups_init(&sampler->cgroups, root_fd);
}

static void forget(struct readings *last)
{
    free(last->percpu_ns);
    json_decref(last->containers);
    *last = (struct readings){ 0 };
}

static void forget_all(struct sampler *sampler)
{
    for (size_t i = 0; i < sampler->pod_count; i++)
        forget(&sampler->pods[i].last);
}

void sampler_free(struct sampler *sampler)
{
    forget_all(sampler);
    cgroups_free(&sampler->cgroups);
    free(sampler->pods);
    free(sampler->work.cpus);
    free(sampler->work.pod_weights);
    free(sampler->busy_ns);
}

void sampler_follow(struct sampler *sampler, const struct rows *view)
{
    size_t count = MIN(view->of[KIND_NODE_POD].count, MAX_PODS), before = sampler->pod_count;
    struct pod_counters *pods = xcalloc(count, sizeof *pods);

    if (before)
        qsort(sampler->pods, before, sizeof *pods, text_compare);
    for (size_t i = 0; i < count; i++) {
        const struct object *pod = rows_at(view, KIND_NODE_POD, i);
        struct pod_counters *earlier =
            before ? bsearch(pod->uid, sampler->pods, before, sizeof *pods, text_compare) : NULL;

        TEXT_COPY(pods[i].uid, pod->uid);
        TEXT_COPY(pods[i].local_uid, pod_local_uid(pod->json));
        if (earlier) {
            pods[i].last = earlier->last;
            earlier->last = (struct readings){ 0 };
        } else { /* a cgroup that was not there at the last sample counts from zero */
            pods[i].last.known =
                sampler->sampled_us && !cgroups_find(&sampler->cgroups, pods[i].local_uid);
        }
    }
    forget_all(sampler);
    free(sampler->pods);
    sampler->pods = pods;
    sampler->pod_count = count;
}

/* A counter that went back has been reset, and nothing is known about the interval. */
static double seconds_since(uint64_t before_ns, uint64_t now_ns)
{
    return (double)(now_ns - MIN(before_ns, now_ns)) * SECONDS_PER_NS;
}

/* Starts afresh if the machine has grown. */
static void fit_machine(struct sampler *sampler, const struct machine_row *machine)
{
    struct work *work = &sampler->work;
    uint32_t count = 0;

    CPUS_EACH (&machine->online, cpu)
        count = cpu + 1;
    if (count <= work->cpu_count)
        return;

    forget_all(sampler);
    sampler->sampled_us = 0;
    sampler->online = (struct cpus){ 0 };
    free(work->cpus);
    work->cpus = xcalloc(count, sizeof *work->cpus);
    work->cpu_count = count;
}

void sample_machine(struct sampler *sampler, const struct rows *view)
{
    struct work *work = &sampler->work;
    int64_t now_us = monotonic_us();

    fit_machine(sampler, ROW_FIRST(view, machine));
    work->length_s = sampler->sampled_us ? (double)(now_us - sampler->sampled_us) / 1e6 : 0;
    sampler->sampled_us = now_us;

    uint64_t *now_ns = xcalloc(work->cpu_count, sizeof *now_ns);
    struct cpus before = sampler->online;
    host_busy_ns(sampler->root_fd, now_ns, work->cpu_count, &sampler->online);
    for (uint32_t cpu = 0; cpu < work->cpu_count; cpu++)
        work->cpus[cpu].busy_s =
            cpus_has(&before, cpu) ? seconds_since(sampler->busy_ns[cpu], now_ns[cpu]) : 0;
    free(sampler->busy_ns);
    sampler->busy_ns = now_ns;
}

static uint64_t read_khz(struct sampler *sampler, const struct cpufreq_policy_row *policy,
                         const char *file, uint64_t otherwise_khz)
{
    char path[96];
    uint64_t khz;

    snprintf(path, sizeof path, CPU_DIRECTORY "/cpufreq/policy%u/%s", policy->id, file);
    return host_number(&sampler->cgroups, path, &khz) == 0 && khz ? khz : otherwise_khz;
}

/*
 * A CPU that happens to be idle shows a frequency that it does no work at, hence the limits. The
 * kernel samples the frequency on the tick, so a tickless CPU shows its minimum however busy it is.
 */
uint32_t sample_frequency_khz(struct sampler *sampler, const struct cpufreq_policy_row *policy,
                              bool tickless)
{
    uint64_t max_khz = read_khz(sampler, policy, "scaling_max_freq", policy->max_khz);
    uint64_t min_khz = read_khz(sampler, policy, "scaling_min_freq", policy->min_khz);
    uint64_t khz = tickless ? max_khz : read_khz(sampler, policy, "scaling_cur_freq", max_khz);

    /* acpi-cpufreq boosts beyond the top of its table, which is as high as its max goes. */
    if (policy->steps && max_khz >= policy_step_down(policy, UINT32_MAX))
        max_khz = UINT32_MAX;
    return (uint32_t)MIN(CLAMP(khz, min_khz, max_khz), UINT32_MAX);
}

/* False unless the kernel keeps a pod's time for each CPU. */
static bool read_by_cpu(const struct reading *reading)
{
    struct work *work = &reading->sampler->work;
    struct readings *last = reading->last;
    uint64_t *now_ns = xcalloc(work->cpu_count, sizeof *now_ns);

    if (cgroup_percpu_ns(&reading->sampler->cgroups, reading->path, now_ns, work->cpu_count) < 0) {
        free(now_ns);
        return false;
    }
    for (uint32_t cpu = 0; last->known && cpu < work->cpu_count; cpu++)
        work_add(work, reading->pod, cpu,
                 seconds_since(last->percpu_ns ? last->percpu_ns[cpu] : 0, now_ns[cpu]));
    free(last->percpu_ns);
    last->percpu_ns = now_ns;
    return true;
}

static void add_unplaced_time(const struct reading *reading, const char *path, double seconds)
{
    const struct cpus *online = reading->online;
    struct unplaced_time unplaced = { .pod = reading->pod, .seconds = seconds };

    int result = cgroup_cpus(&reading->sampler->cgroups, path, &unplaced.cpus);
    cpus_intersect(&unplaced.cpus, online);
    if (result < 0 || cpus_empty(&unplaced.cpus))
        unplaced.cpus = *online;
    unplaced.cpu_count = cpus_count(&unplaced.cpus);
    buffer_add(reading->unplaced, &unplaced, sizeof unplaced);
}

/* False if a container's cgroup has gone. */
static bool read_containers(const struct reading *reading)
{
    const char *path;
    json_t *counter;
    bool all = true;

    json_object_foreach (reading->last->containers, path, counter) {
        uint64_t before_ns = (uint64_t)json_integer_value(counter), now_ns = before_ns;
        all &= cgroup_cpu_ns(&reading->sampler->cgroups, path, &now_ns) == 0;
        json_integer_set(counter, (json_int_t)now_ns);
        if (reading->last->known && now_ns > before_ns)
            add_unplaced_time(reading, path, seconds_since(before_ns, now_ns));
    }
    return all;
}

static void add_container(const char *path, void *containers)
{
    json_object_set_new(containers, path, json_integer(0));
}

static void list_containers(const struct reading *reading)
{
    json_t *containers = json_object();

    cgroup_each_child(&reading->sampler->cgroups, reading->path, add_container, containers);
    json_object_update_existing(containers, reading->last->containers);
    json_decref(reading->last->containers);
    reading->last->containers = containers;
}

/* Containers give the CPUs. Some may have exited, so their times are scaled to the pod's total. */
static void read_by_container(const struct reading *reading, double pod_s)
{
    uint64_t fingerprint = cgroup_fingerprint(&reading->sampler->cgroups, reading->path);
    size_t first = reading->unplaced->length / sizeof(struct unplaced_time);
    double containers_s = 0;

    if (fingerprint != reading->last->fingerprint || !read_containers(reading)) {
        reading->last->fingerprint = fingerprint;
        list_containers(reading);
        read_containers(reading);
    }

    struct unplaced_time *all = (struct unplaced_time *)reading->unplaced->data;
    size_t end = reading->unplaced->length / sizeof *all;
    for (size_t i = first; i < end; i++)
        containers_s += all[i].seconds;
    for (size_t i = first; i < end; i++)
        all[i].seconds *= pod_s / containers_s;
    if (first == end && pod_s > 0)
        add_unplaced_time(reading, reading->path, pod_s);
}

static void read_pod(const struct reading *reading)
{
    struct readings *last = reading->last;
    uint64_t used_ns;

    if (!reading->path) {
        forget(last);
        last->known = true;
        return;
    }
    if (cgroup_cpu_ns(&reading->sampler->cgroups, reading->path, &used_ns) < 0 ||
        (last->known && used_ns == last->used_ns))
        return;
    if (!read_by_cpu(reading))
        read_by_container(reading, last->known ? seconds_since(last->used_ns, used_ns) : 0);
    last->used_ns = used_ns;
    last->known = true;
}

void sample_pods(struct sampler *sampler, const struct rows *view)
{
    AUTO_BUFFER struct buffer unplaced = { 0 };

    work_begin(&sampler->work, view, sampler->pod_count);
    cgroups_scan(&sampler->cgroups);
    for (uint32_t i = 0; i < sampler->pod_count; i++)
        read_pod(&(struct reading){ sampler, &ROW_FIRST(view, machine)->online, &unplaced, i,
                                    cgroups_find(&sampler->cgroups, sampler->pods[i].local_uid),
                                    &sampler->pods[i].last });
    work_place(&sampler->work, (struct unplaced_time *)unplaced.data,
               unplaced.length / sizeof(struct unplaced_time));
}
