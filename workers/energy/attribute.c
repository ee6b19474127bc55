/*
 * The model. For each package and interval, the energy above the idle floor is split by CPU time
 * weighted by the power that its frequency takes. Pods' shares are rounded down and the system has
 * the rest, so that the accounts add up to the meter to the microjoule.
 */
#include "energy.h"
#include "wattle/plan/plan.h"

/* One package, between two readings of its meter. */
struct interval {
    const struct rows *view;
    const struct work *work;
    struct rows *accounts;
    size_t package; /* the index of its row */
    const struct cpus *cpus;

    double length_us; /* 0 at the first reading */
    uint64_t active_uj;
    double weight; /* of all that ran on the package */
};

static double weight_of(const struct interval *interval, uint32_t cpu)
{
    return cpu < interval->work->cpu_count && cpus_has(interval->cpus, cpu)
               ? work_of_cpu(interval->work, cpu)
               : 0;
}

static double watts_of(const struct interval *interval, uint64_t energy_uj)
{
    return interval->length_us > 0 ? (double)energy_uj / interval->length_us : 0;
}

/* Takes the share of a weight out of `*left_uj`. */
static uint64_t take_share(const struct interval *interval, double weight, uint64_t *left_uj)
{
    double share_uj = weight > 0 ? (double)interval->active_uj * weight / interval->weight : 0;
    uint64_t taken_uj = share_uj < (double)*left_uj ? (uint64_t)share_uj : *left_uj;

    *left_uj -= taken_uj;
    return taken_uj;
}

static void charge(const struct interval *interval, struct account *account, uint64_t energy_uj)
{
    account->total_uj += energy_uj;
    account->watts += watts_of(interval, energy_uj);
}

static void charge_pods(const struct interval *interval, struct package_energy_row *package)
{
    struct pod_energy_row *pods = interval->accounts->of[ROW_pod_energy].items;
    uint64_t left_uj = interval->active_uj;

    for (size_t i = 0; i < ROW_COUNT(interval->accounts, pod_energy); i++)
        charge(interval, &pods[i].used,
               take_share(interval, work_of_pod(interval->work, i, interval->package), &left_uj));
    charge(interval, &package->pods, interval->active_uj - left_uj);
    charge(interval, &package->system, left_uj);
}

static void charge_pools(const struct interval *interval)
{
    struct rows *accounts = interval->accounts;
    uint64_t left_uj = interval->active_uj;

    ROW_EACH (interval->view, pool, pool) {
        const char *workload = claim_workload(&pool->claim);
        double weight = 0;
        CPUS_EACH (&pool->claim.cpus, cpu)
            weight += weight_of(interval, cpu);
        if (weight <= 0)
            continue;
        uint64_t share_uj = take_share(interval, weight, &left_uj);
        charge(interval, &accounts_pool(accounts, BY_PROFILE, pool->claim.profile)->used, share_uj);
        if (*workload)
            charge(interval, &accounts_pool(accounts, BY_WORKLOAD, workload)->used, share_uj);
    }
    charge(interval, &accounts_pool(accounts, BY_PROFILE, "")->used, left_uj);
}

static void add_activity_rows(const struct interval *interval)
{
    const struct work *work = interval->work;

    CPUS_EACH (interval->cpus, cpu) {
        if (cpu >= work->cpu_count)
            break;
        uint64_t left_uj = interval->active_uj;
        *ROW_ADD(interval->accounts, activity) = (struct activity_row){
            .cpu = cpu,
            .khz = work->cpus[cpu].khz,
            .busy = work->length_s > 0 ? MIN(work_busy_s(work, cpu) / work->length_s, 1) : 0,
            .watts = watts_of(interval, take_share(interval, work_of_cpu(work, cpu), &left_uj)),
        };
    }
}

static void attribute_package(struct interval *interval, const struct meter_row *meter)
{
    struct package_energy_row *package = accounts_package(interval->accounts, meter);
    uint64_t accounted_uj =
        package->pods.total_uj + package->system.total_uj + package->idle.total_uj;
    uint64_t energy_uj = meter->total_uj - MIN(accounted_uj, meter->total_uj);
    double sampled_s = interval->work->length_s;

    interval->length_us = (double)MAX(meter->at_us - package->at_us, 0);
    package->at_us = meter->at_us;
    CPUS_EACH (interval->cpus, cpu)
        interval->weight += weight_of(interval, cpu);

    /* A worker that starts between two readings sees only part of the work behind the second. */
    bool sampled = sampled_s > 0 && sampled_s * 1e6 >= interval->length_us / 2;
    if (sampled && watts_of(interval, energy_uj) > 0)
        floor_learn(&package->floor, ROW_AT(interval->view, package, interval->package),
                    interval->weight / sampled_s, watts_of(interval, energy_uj));

    /* Without a sample of the CPUs, the energy above the floor goes to the system. */
    double floor_uj = package->floor.watts * interval->length_us;
    bool nothing_ran = sampled && interval->weight == 0;
    uint64_t idle_uj =
        nothing_ran || floor_uj >= (double)energy_uj ? energy_uj : (uint64_t)floor_uj;
    interval->active_uj = energy_uj - idle_uj;

    charge(interval, &package->idle, idle_uj);
    charge_pods(interval, package);
    charge_pools(interval);
    add_activity_rows(interval);
}

static void clear_watts(struct rows *accounts)
{
    struct package_energy_row *packages = accounts->of[ROW_package_energy].items;
    struct pool_energy_row *pools = accounts->of[ROW_pool_energy].items;
    struct pod_energy_row *pods = accounts->of[ROW_pod_energy].items;

    for (size_t i = 0; i < ROW_COUNT(accounts, package_energy); i++)
        packages[i].pods.watts = packages[i].system.watts = packages[i].idle.watts = 0;
    for (size_t i = 0; i < ROW_COUNT(accounts, pool_energy); i++)
        pools[i].used.watts = 0;
    for (size_t i = 0; i < ROW_COUNT(accounts, pod_energy); i++)
        pods[i].used.watts = 0;
    rows_clear(accounts, ROWS(activity));
}

void attribute(const struct rows *view, const struct work *work, struct rows *accounts)
{
    clear_watts(accounts);
    ROW_EACH (view, meter, meter)
        ROW_EACH (view, package, package)
            if (!meter->dram && package->id == meter->package && package->die == meter->die)
                attribute_package(&(struct interval){ view, work, accounts,
                                                      (size_t)(package - ROW_FIRST(view, package)),
                                                      .cpus = &package->cpus },
                                  meter);
}
