/* Sockets, pools and pods are each a set of CPUs, with the same few figures over that set. */
#include <stdlib.h>

#include "manager/commands/groups.h"
#include "top.h"
#include "wattle/machine/control.h"
#include "wattle/model/pod.h"
#include "wattle/plan/plan.h"
#include "workers/hardware/host.h"

/* So that CPUs which are all idle still have a mean frequency. */
#define IDLE_WEIGHT 1e-6
#define MAX_FIGURE 1e12

struct cpu_figures {
    uint32_t khz, min_khz, max_khz; /* 0 if unknown, or if Wattle has not set that limit */
    bool sampled;                   /* by the energy worker, which gives `busy` and `watts` */
    double busy, watts;
};

static json_int_t number_at(const json_t *entry, const char *key)
{
    return json_integer_value(json_object_get(entry, key));
}

static void add_number(json_t *entry, const char *key, double value)
{
    json_int_t whole = value > 0 ? (json_int_t)(MIN(value, MAX_FIGURE) + 0.5) : 0;
    json_object_set_new(entry, key, json_integer(number_at(entry, key) + whole));
}

static void add_watts(json_t *entry, const char *key, double watts)
{
    add_number(entry, key, watts * 1000);
}

/* The limit as last read back, or 0. */
static uint32_t limit_khz(const struct rows *rows, enum control_kind kind, uint32_t policy)
{
    const struct control_row *control = find_control(rows, (struct control_id){ kind, policy, 0 });
    uint32_t khz;

    return control && text_to_u32(control->actual, &khz) ? khz : 0;
}

static uint32_t read_number(int cpu_fd, uint32_t cpu, const char *file)
{
    return sysfs_u32(cpu_fd, sysfs_path("cpu%u/%s", cpu, file).text, 0);
}

/* Returns a new array, indexed by CPU id. */
static struct cpu_figures *measure_cpus(const struct rows *rows, int cpu_fd)
{
    struct cpu_figures *all = xcalloc(MAX_CPUS, sizeof *all);

    ROW_EACH (rows, activity, activity)
        all[activity->cpu] = (struct cpu_figures){
            .khz = activity->khz, .sampled = true, .busy = activity->busy, .watts = activity->watts
        };
    ROW_EACH (rows, cpu, cpu) {
        struct cpu_figures *figures = &all[cpu->id];
        figures->min_khz = limit_khz(rows, CONTROL_MIN, cpu->policy);
        figures->max_khz = limit_khz(rows, CONTROL_MAX, cpu->policy);
        if (!figures->sampled && cpu->policy != NO_POLICY)
            figures->khz = read_number(cpu_fd, cpu->id, "cpufreq/scaling_cur_freq");
    }
    return all;
}

/* The frequency is the one that the work was done at: each CPU counts by how busy it was. */
static void add_cpu_figures(const struct group *group, const struct cpu_figures *all)
{
    uint32_t min_khz = UINT32_MAX, max_khz = 0, sampled = 0;
    double busy = 0, weight = 0, weighted_khz = 0;
    bool all_limited = !cpus_empty(&group->cpus);

    CPUS_EACH (&group->cpus, id) {
        const struct cpu_figures *cpu = &all[id];
        all_limited &= cpu->min_khz && cpu->max_khz;
        min_khz = MIN(min_khz, cpu->min_khz);
        max_khz = MAX(max_khz, cpu->max_khz);
        sampled += cpu->sampled;
        busy += cpu->busy;
        weight += cpu->khz ? cpu->busy + IDLE_WEIGHT : 0;
        weighted_khz += cpu->khz * (cpu->busy + IDLE_WEIGHT);
    }
    if (all_limited) {
        add_number(group->entry, "minKHz", min_khz);
        add_number(group->entry, "maxKHz", max_khz);
    }
    if (weight > 0)
        add_number(group->entry, "meanKHz", weighted_khz / weight);
    if (sampled)
        add_number(group->entry, "busyPercent", 100 * busy / sampled);
}

static int by_socket(const void *a, const void *b)
{
    const struct group *first = a, *second = b;
    return COMPARE(number_at(first->entry, "socket"), number_at(second->entry, "socket"));
}

static int by_watts(const void *a, const void *b)
{
    static const char *const tie_breakers[] = { "namespace", "name", "pool", "profile" };
    const json_t *first = ((const struct group *)a)->entry;
    const json_t *second = ((const struct group *)b)->entry;
    int order = COMPARE(number_at(second, "milliwatts"), number_at(first, "milliwatts"));

    for (size_t i = 0; !order && i < COUNT_OF(tie_breakers); i++)
        order = strcmp(json_text(first, tie_breakers[i]), json_text(second, tie_breakers[i]));
    return order;
}

/* Frees the list. */
static json_t *sort_and_finish(struct groups list, const struct cpu_figures *all,
                               int (*compare)(const void *, const void *))
{
    if (list.count > 0)
        qsort(list.items, list.count, sizeof *list.items, compare);
    for (size_t i = 0; i < list.count; i++)
        add_cpu_figures(&list.items[i], all);
    return groups_finish(&list);
}

static struct group *socket_group(struct groups *list, uint32_t id)
{
    return group_for(list, json_pack("{sI}", "socket", (json_int_t)id));
}

/* A socket's dies are added up. */
static struct groups list_sockets(const struct rows *rows, int cpu_fd)
{
    struct groups list = { 0 };

    ROW_EACH (rows, package, package)
        cpus_merge(&socket_group(&list, package->id)->cpus, &package->cpus);
    if (!ROW_FIRST(rows, package)) {
        ROW_EACH (rows, cpu, cpu) {
            uint32_t id = read_number(cpu_fd, cpu->id, "topology/physical_package_id");
            cpus_add(&socket_group(&list, id)->cpus, cpu->id);
        }
    }
    ROW_EACH (rows, meter, meter) {
        if (!meter->live)
            continue;
        json_t *socket = socket_group(&list, meter->package)->entry;
        if (meter->total_uj)
            add_watts(socket, meter->dram ? "dramMilliwatts" : "milliwatts", meter->watts);
        if (meter->limit_uw)
            add_watts(socket, "limitMilliwatts", (double)meter->limit_uw / 1e6);
    }
    ROW_EACH (rows, package_energy, package) {
        json_t *socket = socket_group(&list, package->package)->entry;
        add_watts(socket, "podsMilliwatts", package->pods.watts);
        add_watts(socket, "systemMilliwatts", package->system.watts);
        add_watts(socket, "idleMilliwatts", package->idle.watts);
    }
    return list;
}

/* As in the metrics, a pool is all the CPUs of one kind of claim and one profile. */
static struct groups list_pools(const struct rows *rows, const struct cpu_figures *all)
{
    struct groups list = { 0 };

    ROW_EACH (rows, pool, pool) {
        if (cpus_empty(&pool->claim.cpus))
            continue;
        struct group *group =
            group_for(&list, json_pack("{ss,so*}", "pool", claim_kind_name(pool->claim.kind),
                                       "profile", printable_name(pool->claim.profile)));
        cpus_merge(&group->cpus, &pool->claim.cpus);
        CPUS_EACH (&pool->claim.cpus, cpu)
            if (all[cpu].sampled)
                add_watts(group->entry, "milliwatts", all[cpu].watts);
    }
    return list;
}

static struct group *pod_group(struct groups *list, const char *namespace, const char *name)
{
    return group_for(list, json_pack("{so*,so*}", "namespace", printable_name(namespace), "name",
                                     printable_name(name)));
}

static void add_claim_to_pod(struct group *pod, const struct claim_row *claim)
{
    AUTO_JSON json_t *profile = printable_name(claim->profile);

    cpus_merge(&pod->cpus, &claim->cpus);
    if (profile && !json_has_text(json_at(pod->entry, "profiles"), json_string_value(profile)))
        json_array_append(json_ensure(pod->entry, "profiles", json_array), profile);
}

/* The pod pool in which a pod runs, or NULL. */
static const struct claim_row *pod_pool_claim(const struct rows *rows, const struct object *pod)
{
    const struct pin_row *pin = pod_pin(rows, pod_local_uid(pod->json), "");

    if (!pin || !pin->pod_pool)
        return NULL;
    ROW_EACH (rows, pool, pool)
        if (pool->claim.kind == CLAIM_POD_POOL &&
            cpus_has(&pin->cpus, cpus_next(&pool->claim.cpus, 0)))
            return &pool->claim;
    return NULL;
}

/* The pods that hold CPUs or run in a pod pool, and all pods that have an energy account. */
static struct groups list_pods(const struct rows *rows)
{
    struct groups list = { 0 };

    ROW_EACH (rows, pool, pool) {
        const struct claim_row *claim = &pool->claim;
        if (claim->kind == CLAIM_CONTAINER)
            add_claim_to_pod(pod_group(&list, claim->origin.namespace, claim->origin.name), claim);
    }
    OBJECT_EACH (rows, KIND_NODE_POD, pod) {
        const struct claim_row *claim = pod_pool_claim(rows, pod);
        if (claim)
            add_claim_to_pod(pod_group(&list, pod->namespace, pod->name), claim);
    }
    ROW_EACH (rows, latency, latency)
        json_object_set_new(pod_group(&list, latency->pod.namespace, latency->pod.name)->entry,
                            "latency", report_latency(rows, latency));
    ROW_EACH (rows, pod_energy, pod)
        add_watts(pod_group(&list, pod->namespace, pod->name)->entry, "milliwatts",
                  pod->used.watts);
    return list;
}

void top_add_figures(json_t *report, const struct rows *rows, int cpu_fd)
{
    AUTO_FREE struct cpu_figures *all = measure_cpus(rows, cpu_fd);

    json_object_set_new(report, "sockets",
                        sort_and_finish(list_sockets(rows, cpu_fd), all, by_socket));
    json_object_set_new(report, "pools", sort_and_finish(list_pools(rows, all), all, by_watts));
    json_object_set_new(report, "pods", sort_and_finish(list_pods(rows), all, by_watts));
}
