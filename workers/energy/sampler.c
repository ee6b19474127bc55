/* From the kernel's cumulative counters to the CPU time of one interval. */
#include <stdlib.h>

#include "energy.h"
#include "wattle/machine.h"
#include "wattle/pod.h"

#define SECONDS_PER_NS 1e-9

struct container_counter {
    uint64_t path_hash, used_ns;
};

struct pod_counters {
    char uid[UID_BYTES];
    bool known; /* there is a reading to compare the next one with */
    uint64_t used_ns;
    uint64_t *percpu_ns;      /* under v1 */
    struct buffer containers; /* under v2: struct container_counter */
};

/* One pod, as it is being read. */
struct reading {
    struct sampler *sampler;
    const struct cpus *online;
    struct pod_counters *counters;
    uint32_t pod;
    struct buffer containers; /* replaces the pod's */
    struct buffer *roaming;
};

void sampler_init(struct sampler *sampler, int root_fd)
{
    *sampler = (struct sampler){ .root_fd = root_fd };
    cgroups_init(&sampler->cgroups, root_fd);
}

static void forget_pods(struct sampler *sampler)
{
    for (size_t i = 0; i < sampler->pod_count; i++) {
        free(sampler->pods[i].percpu_ns);
        buffer_free(&sampler->pods[i].containers);
    }
    free(sampler->pods);
    sampler->pods = NULL;
    sampler->pod_count = 0;
}

void sampler_free(struct sampler *sampler)
{
    forget_pods(sampler);
    cgroups_free(&sampler->cgroups);
    buffer_free(&sampler->work.stints);
    free(sampler->work.busy_s);
    free(sampler->work.khz);
    free(sampler->busy_ns);
}

/* A counter that went back has been reset, and nothing is known about the interval. */
static double seconds_since(uint64_t before_ns, uint64_t now_ns)
{
    return (double)(now_ns - LESSER(before_ns, now_ns)) * SECONDS_PER_NS;
}

static void sample_machine(struct sampler *sampler)
{
    struct work *work = &sampler->work;
    uint64_t *now_ns = allocate(work->cpu_count, sizeof *now_ns);
    struct cpus before = sampler->online;

    host_busy_ns(sampler->root_fd, now_ns, work->cpu_count, &sampler->online);
    for (uint32_t cpu = 0; cpu < work->cpu_count; cpu++)
        work->busy_s[cpu] =
            cpus_has(&before, cpu) ? seconds_since(sampler->busy_ns[cpu], now_ns[cpu]) : 0;
    free(sampler->busy_ns);
    sampler->busy_ns = now_ns;
}

/* False unless the kernel keeps a pod's time for each CPU. */
static bool read_by_cpu(struct reading *reading, const char *path)
{
    struct work *work = &reading->sampler->work;
    struct pod_counters *counters = reading->counters;
    uint64_t *now_ns = allocate(work->cpu_count, sizeof *now_ns);

    if (cgroup_percpu_ns(&reading->sampler->cgroups, path, now_ns, work->cpu_count) < 0) {
        free(now_ns);
        return false;
    }
    for (uint32_t cpu = 0; counters->known && cpu < work->cpu_count; cpu++) {
        uint64_t before_ns = counters->percpu_ns ? counters->percpu_ns[cpu] : 0;
        struct stint stint = { reading->pod, cpu, seconds_since(before_ns, now_ns[cpu]) };
        if (stint.seconds > 0)
            buffer_add(&work->stints, &stint, sizeof stint);
    }
    free(counters->percpu_ns);
    counters->percpu_ns = now_ns;
    return true;
}

static void add_roaming(struct reading *reading, const char *path, double seconds)
{
    const struct cpus *online = reading->online;
    struct roaming roaming = { .pod = reading->pod, .seconds = seconds };

    int result = cgroup_cpus(&reading->sampler->cgroups, path, &roaming.cpus);
    cpus_intersect(&roaming.cpus, online);
    if (result < 0 || cpus_empty(&roaming.cpus))
        roaming.cpus = *online;
    roaming.cpu_count = cpus_count(&roaming.cpus);
    buffer_add(reading->roaming, &roaming, sizeof roaming);
}

static void read_container(const char *path, void *context)
{
    struct reading *reading = context;
    const struct buffer *earlier = &reading->counters->containers;
    const struct container_counter *before = (const struct container_counter *)earlier->data;
    struct container_counter now = { text_hash(path), 0 };
    uint64_t before_ns = 0;

    if (cgroup_cpu_ns(&reading->sampler->cgroups, path, &now.used_ns) < 0)
        return;
    buffer_add(&reading->containers, &now, sizeof now);
    for (size_t i = 0; i < earlier->length / sizeof *before; i++)
        if (before[i].path_hash == now.path_hash)
            before_ns = before[i].used_ns;
    if (reading->counters->known && now.used_ns > before_ns)
        add_roaming(reading, path, seconds_since(before_ns, now.used_ns));
}

/* The containers say where a pod's time went, and the pod how much it was: some may have exited. */
static void read_by_container(struct reading *reading, const char *path, double pod_s)
{
    size_t first = reading->roaming->length / sizeof(struct roaming);
    double containers_s = 0;

    cgroup_each_child(&reading->sampler->cgroups, path, read_container, reading);
    buffer_free(&reading->counters->containers);
    reading->counters->containers = reading->containers;

    struct roaming *all = (struct roaming *)reading->roaming->data;
    size_t end = reading->roaming->length / sizeof *all;
    for (size_t i = first; i < end; i++)
        containers_s += all[i].seconds;
    for (size_t i = first; i < end; i++)
        all[i].seconds *= pod_s / containers_s;
    if (first == end && pod_s > 0)
        add_roaming(reading, path, pod_s);
}

static void read_pod(struct reading *reading, const char *path)
{
    struct pod_counters *counters = reading->counters;
    uint64_t used_ns;

    if (cgroup_cpu_ns(&reading->sampler->cgroups, path, &used_ns) < 0 ||
        (counters->known && used_ns == counters->used_ns))
        return;
    if (!read_by_cpu(reading, path))
        read_by_container(reading, path,
                          counters->known ? seconds_since(counters->used_ns, used_ns) : 0);
    counters->used_ns = used_ns;
    counters->known = true;
}

/* A pod's counters start with its uid. */
static int compare_uids(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* The counters for each tenant, moved out of the sampler. Call it before the scan. */
static struct pod_counters *take_counters(struct sampler *sampler, const struct rows *view,
                                          size_t count)
{
    struct pod_counters *taken = allocate(count, sizeof *taken);

    for (size_t i = 0; i < count; i++) {
        const struct object *pod = rows_at(view, KIND_TENANT, i);
        struct pod_counters *earlier = sampler->pod_count
                                           ? bsearch(pod->uid, sampler->pods, sampler->pod_count,
                                                     sizeof *earlier, compare_uids)
                                           : NULL;
        if (!cgroups_find(&sampler->cgroups, pod_local_uid(pod->json))) {
            taken[i].known = sampler->work.measured; /* a new cgroup counts from zero */
        } else if (earlier) {
            taken[i] = *earlier;
            earlier->percpu_ns = NULL;
            earlier->containers = (struct buffer){ 0 };
        }
        TEXT_COPY(taken[i].uid, pod->uid);
    }
    forget_pods(sampler);
    return taken;
}

/* Starts afresh if the machine has grown. */
static void fit_machine(struct sampler *sampler, const struct machine_row *machine)
{
    struct work *work = &sampler->work;
    uint32_t count = 0;

    CPUS_EACH (&machine->online, cpu)
        count = cpu + 1;
    work->measured = count <= work->cpu_count;
    if (work->measured)
        return;

    sampler_free(sampler);
    sampler_init(sampler, sampler->root_fd);
    work->cpu_count = count;
    work->busy_s = allocate(count, sizeof *work->busy_s);
    work->khz = allocate(count, sizeof *work->khz);
}

void sample_time(struct sampler *sampler, const struct rows *view)
{
    const struct machine_row *machine = ROW_FIRST(view, machine);
    size_t count = LESSER(view->of[KIND_TENANT].count, MAX_PODS);
    AUTO_BUFFER struct buffer roaming = { 0 };

    fit_machine(sampler, machine);
    buffer_clear(&sampler->work.stints);
    sample_machine(sampler);

    sampler->pods = take_counters(sampler, view, count);
    sampler->pod_count = count;
    cgroups_scan(&sampler->cgroups);
    for (uint32_t i = 0; i < count; i++) {
        const struct object *pod = rows_at(view, KIND_TENANT, i);
        const char *path = cgroups_find(&sampler->cgroups, pod_local_uid(pod->json));
        struct reading reading = {
            sampler, &machine->online, &sampler->pods[i], i, { 0 }, &roaming
        };
        if (path)
            read_pod(&reading, path);
    }
    qsort(sampler->pods, count, sizeof *sampler->pods, compare_uids);
    work_place(&sampler->work, (struct roaming *)roaming.data,
               roaming.length / sizeof(struct roaming));
}

static uint64_t read_khz(int root_fd, const struct policy_row *policy, const char *file,
                         uint64_t otherwise_khz)
{
    char path[96];
    uint64_t khz;

    TEXT_PRINT(path, CPU_DIRECTORY "/cpufreq/policy%u/%s", policy->id, file);
    return sysfs_read_number(root_fd, path, &khz) == 0 && khz ? khz : otherwise_khz;
}

/* A CPU that happens to be idle shows a frequency that it does no work at, hence the limits. */
uint32_t sample_frequency_khz(int root_fd, const struct policy_row *policy)
{
    uint64_t max_khz = read_khz(root_fd, policy, "scaling_max_freq", policy->max_khz);
    uint64_t min_khz = read_khz(root_fd, policy, "scaling_min_freq", policy->min_khz);
    uint64_t khz = read_khz(root_fd, policy, "scaling_cur_freq", max_khz);

    /* acpi-cpufreq boosts beyond the top of its table, which is as high as its max goes. */
    if (policy->steps && max_khz >= policy_step_down(policy, UINT32_MAX))
        max_khz = UINT32_MAX;
    return (uint32_t)LESSER(CLAMP(khz, min_khz, max_khz), UINT32_MAX);
}
