/*
 * The model. For each package and interval, the energy above the idle floor is split by CPU time
 * weighted by frequency. Pods' shares are rounded down and the system has the rest, so that the
 * accounts add up to the meter to the microjoule.
 */
#include <stdlib.h>

#include "energy.h"

struct interval {
    const struct rows *view;
    const struct work *work;
    struct rows *books;
    const struct cpus *cpus; /* of the package */
    double length_us;

    uint64_t active_uj;
    double weight; /* of all that ran on the package */
};

static int compare_roaming(const void *a, const void *b)
{
    const struct roaming *first = a, *second = b;
    int order = COMPARE(first->cpu_count, second->cpu_count);
    return order ? order : memcmp(&first->cpus, &second->cpus, sizeof first->cpus);
}

/* Places a run of entries that have the same CPUs. */
static void place_alike(struct work *work, double *unexplained_s, const struct roaming *first,
                        const struct roaming *end)
{
    double room_s = 0, wanted_s = 0;

    for (const struct roaming *roaming = first; roaming < end; roaming++)
        wanted_s += roaming->seconds;
    CPUS_EACH (&first->cpus, cpu)
        room_s += unexplained_s[cpu];

    /* The kernel's two accounts are kept in different ways. What does not fit is spread evenly. */
    double fitting_s = LESSER(wanted_s, room_s);
    CPUS_EACH (&first->cpus, cpu) {
        double here_s = (room_s > 0 ? fitting_s * unexplained_s[cpu] / room_s : 0) +
                        (wanted_s - fitting_s) / first->cpu_count;
        unexplained_s[cpu] = GREATER(unexplained_s[cpu] - here_s, 0);
        for (const struct roaming *roaming = first; here_s > 0 && roaming < end; roaming++) {
            struct stint stint = { roaming->pod, cpu, here_s * roaming->seconds / wanted_s };
            buffer_add(&work->stints, &stint, sizeof stint);
        }
    }
}

void work_place(struct work *work, struct roaming *roaming, size_t count)
{
    AUTO_FREE double *placed_s = allocate(work->cpu_count, sizeof *placed_s);

    /* The most confined first, so that the others are not put where there was no room. */
    if (count) {
        AUTO_FREE double *unexplained_s = allocate(work->cpu_count, sizeof *unexplained_s);
        memcpy(unexplained_s, work->busy_s, work->cpu_count * sizeof *unexplained_s);
        qsort(roaming, count, sizeof *roaming, compare_roaming);
        for (size_t first = 0, end = 1; first < count; end++) {
            if (end < count && compare_roaming(&roaming[first], &roaming[end]) == 0)
                continue;
            place_alike(work, unexplained_s, &roaming[first], &roaming[end]);
            first = end;
        }
    }
    STINTS_EACH (work, stint)
        placed_s[stint->cpu] += stint->seconds;
    for (uint32_t cpu = 0; cpu < work->cpu_count; cpu++)
        work->busy_s[cpu] = GREATER(work->busy_s[cpu], placed_s[cpu]);
}

/* A CPU's frequency as a part of the machine's highest. Without cpufreq, all run alike. */
static double speed(const struct interval *interval, uint32_t cpu)
{
    uint32_t top_khz = ROW_FIRST(interval->view, machine)->max_khz;
    uint32_t khz = interval->work->khz[cpu];
    return top_khz && khz ? (double)khz / top_khz : 1;
}

static double weight_of(const struct interval *interval, uint32_t cpu)
{
    return cpu < interval->work->cpu_count && cpus_has(interval->cpus, cpu)
               ? interval->work->busy_s[cpu] * speed(interval, cpu)
               : 0;
}

/* Takes the share of a weight out of `*left_uj`. */
static uint64_t take(const struct interval *interval, double weight, uint64_t *left_uj)
{
    double share_uj = weight > 0 ? (double)interval->active_uj * weight / interval->weight : 0;
    uint64_t taken_uj = share_uj < (double)*left_uj ? (uint64_t)share_uj : *left_uj;

    *left_uj -= taken_uj;
    return taken_uj;
}

static void charge(const struct interval *interval, struct account *account, uint64_t energy_uj)
{
    account->total_uj += energy_uj;
    account->watts += (double)energy_uj / interval->length_us;
}

static void charge_pods(const struct interval *interval, struct package_energy_row *package)
{
    struct pod_energy_row *pods = interval->books->of[ROW_pod_energy].items;
    size_t count = ROW_COUNT(interval->books, pod_energy);
    AUTO_FREE double *weights = allocate(count, sizeof *weights);
    uint64_t left_uj = interval->active_uj;

    STINTS_EACH (interval->work, stint)
        if (stint->pod < count && cpus_has(interval->cpus, stint->cpu))
            weights[stint->pod] += stint->seconds * speed(interval, stint->cpu);
    for (size_t i = 0; i < count; i++)
        charge(interval, &pods[i].used, take(interval, weights[i], &left_uj));
    charge(interval, &package->pods, interval->active_uj - left_uj);
    charge(interval, &package->system, left_uj);
}

static void charge_profiles(const struct interval *interval)
{
    uint64_t left_uj = interval->active_uj;

    ROW_EACH (interval->view, pool, pool) {
        double weight = 0;
        CPUS_EACH (&pool->claim.cpus, cpu)
            weight += weight_of(interval, cpu);
        if (weight > 0)
            charge(interval, &books_profile(interval->books, pool->claim.profile)->used,
                   take(interval, weight, &left_uj));
    }
    charge(interval, &books_profile(interval->books, "")->used, left_uj);
}

static void show_activity(const struct interval *interval)
{
    CPUS_EACH (interval->cpus, cpu) {
        if (cpu >= interval->work->cpu_count)
            break;
        uint64_t left_uj = interval->active_uj;
        *ROW_ADD(interval->books, activity) = (struct activity_row){
            .cpu = cpu,
            .khz = interval->work->khz[cpu],
            .busy = LESSER(interval->work->busy_s[cpu] * 1e6 / interval->length_us, 1),
            .watts =
                (double)take(interval, weight_of(interval, cpu), &left_uj) / interval->length_us,
        };
    }
}

static void attribute_package(struct interval *interval, const struct meter_row *meter)
{
    struct package_energy_row *package = books_package(interval->books, meter);
    uint64_t booked_uj = package->pods.total_uj + package->system.total_uj + package->idle.total_uj;
    uint64_t energy_uj = meter->total_uj - LESSER(booked_uj, meter->total_uj);

    interval->length_us = (double)GREATER(meter->at_us - package->at_us, 1);
    CPUS_EACH (interval->cpus, cpu)
        interval->weight += weight_of(interval, cpu);

    if (interval->work->measured && meter->at_us > package->at_us && energy_uj > 0)
        floor_learn(package, cpus_count(interval->cpus),
                    interval->weight * 1e6 / interval->length_us,
                    (double)energy_uj / interval->length_us);
    package->at_us = meter->at_us;

    /* What was used while nobody watched the CPUs goes to the system, if it is above the floor. */
    double floor_uj = package->floor_watts * interval->length_us;
    bool nothing_ran = interval->work->measured && interval->weight == 0;
    uint64_t idle_uj =
        nothing_ran || floor_uj >= (double)energy_uj ? energy_uj : (uint64_t)floor_uj;
    interval->active_uj = energy_uj - idle_uj;

    charge(interval, &package->idle, idle_uj);
    charge_pods(interval, package);
    charge_profiles(interval);
    show_activity(interval);
}

static void clear_watts(struct rows *books)
{
    struct package_energy_row *packages = books->of[ROW_package_energy].items;
    struct profile_energy_row *profiles = books->of[ROW_profile_energy].items;
    struct pod_energy_row *pods = books->of[ROW_pod_energy].items;

    for (size_t i = 0; i < ROW_COUNT(books, package_energy); i++)
        packages[i].pods.watts = packages[i].system.watts = packages[i].idle.watts = 0;
    for (size_t i = 0; i < ROW_COUNT(books, profile_energy); i++)
        profiles[i].used.watts = 0;
    for (size_t i = 0; i < ROW_COUNT(books, pod_energy); i++)
        pods[i].used.watts = 0;
    rows_clear(books, ROWS(activity));
}

void attribute(const struct rows *view, const struct work *work, struct rows *books)
{
    clear_watts(books);
    ROW_EACH (view, meter, meter)
        ROW_EACH (view, package, package)
            if (!meter->dram && package->id == meter->package && package->die == meter->die)
                attribute_package(
                    &(struct interval){
                        .view = view, .work = work, .books = books, .cpus = &package->cpus },
                    meter);
}
