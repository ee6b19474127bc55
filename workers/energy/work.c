/* Sums each pod's time by package, so that nothing is kept for each pair of a pod and a CPU. */
#include <stdlib.h>

#include "energy.h"

#define CUBIC_SHARE 0.6

/* Each pod has a weight for each package, and one for the CPUs that are in none. */
static double *weights_of(const struct work *work, size_t pod)
{
    return &work->pod_weights[pod * (work->package_count + 1)];
}

/*
 * A busy CPU's power, as a share of that at full speed. Part of it grows with the frequency, and
 * part with its cube, as the voltage rises too. docs/energy.md has the source of the split.
 */
static double relative_power(const struct work *work, const struct cpu_work *cpu)
{
    double speed = work->max_khz && cpu->khz ? (double)cpu->khz / work->max_khz : 1;

    return speed * (1 - CUBIC_SHARE + CUBIC_SHARE * speed * speed);
}

void work_begin(struct work *work, const struct rows *view, size_t pod_count)
{
    work->max_khz = ROW_FIRST(view, machine)->max_khz;
    work->pod_count = pod_count;
    work->package_count = ROW_COUNT(view, package);
    free(work->pod_weights);
    work->pod_weights = xcalloc(pod_count * (work->package_count + 1), sizeof(double));

    for (uint32_t cpu = 0; cpu < work->cpu_count; cpu++) {
        work->cpus[cpu].pods_s = 0;
        work->cpus[cpu].package = (uint32_t)work->package_count;
    }
    for (uint32_t package = 0; package < work->package_count; package++)
        CPUS_EACH (&ROW_AT(view, package, package)->cpus, cpu)
            if (cpu < work->cpu_count)
                work->cpus[cpu].package = package;
}

static void add_time(const struct work *work, struct cpu_work *cpu, double seconds, double *weights)
{
    cpu->pods_s += seconds;
    weights[cpu->package] += seconds * relative_power(work, cpu);
}

void work_add(struct work *work, uint32_t pod, uint32_t cpu, double seconds)
{
    add_time(work, &work->cpus[cpu], seconds, weights_of(work, pod));
}

static double unexplained_s(const struct cpu_work *cpu)
{
    return MAX(cpu->busy_s - cpu->pods_s, 0);
}

/* Places a run of entries that have the same CPUs. */
static void place_same_cpus(struct work *work, const struct unplaced_time *first,
                            const struct unplaced_time *end)
{
    AUTO_FREE double *weights = xcalloc(work->package_count + 1, sizeof *weights);
    double room_s = 0, wanted_s = 0;

    for (const struct unplaced_time *unplaced = first; unplaced < end; unplaced++)
        wanted_s += unplaced->seconds;
    CPUS_EACH (&first->cpus, cpu)
        room_s += unexplained_s(&work->cpus[cpu]);

    /* The cgroups may count more time than /proc/stat does. The excess is spread evenly. */
    double fitting_s = MIN(wanted_s, room_s);
    CPUS_EACH (&first->cpus, id) {
        struct cpu_work *cpu = &work->cpus[id];
        double here_s = room_s > 0 ? fitting_s * unexplained_s(cpu) / room_s : 0;
        add_time(work, cpu, here_s + (wanted_s - fitting_s) / first->cpu_count, weights);
    }
    for (const struct unplaced_time *unplaced = first; wanted_s > 0 && unplaced < end; unplaced++)
        for (size_t i = 0; i < work->package_count; i++)
            weights_of(work, unplaced->pod)[i] += weights[i] * unplaced->seconds / wanted_s;
}

static int compare_unplaced_times(const void *a, const void *b)
{
    const struct unplaced_time *first = a, *second = b;
    int order = COMPARE(first->cpu_count, second->cpu_count);
    return order ? order : memcmp(&first->cpus, &second->cpus, sizeof first->cpus);
}

void work_place(struct work *work, struct unplaced_time *unplaced, size_t count)
{
    /* Smallest CPU sets first, so that unpinned pods do not take the time of pinned ones. */
    if (count)
        qsort(unplaced, count, sizeof *unplaced, compare_unplaced_times);
    for (size_t first = 0, end = 1; first < count; end++) {
        if (end < count && compare_unplaced_times(&unplaced[first], &unplaced[end]) == 0)
            continue;
        place_same_cpus(work, &unplaced[first], &unplaced[end]);
        first = end;
    }
}

double work_busy_s(const struct work *work, uint32_t cpu)
{
    return MAX(work->cpus[cpu].busy_s, work->cpus[cpu].pods_s);
}

double work_of_cpu(const struct work *work, uint32_t cpu)
{
    return work_busy_s(work, cpu) * relative_power(work, &work->cpus[cpu]);
}

double work_of_pod(const struct work *work, size_t pod, size_t package)
{
    return pod < work->pod_count ? weights_of(work, pod)[package] : 0;
}
