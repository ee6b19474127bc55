#include "wattle/model/qos.h"

static const char *const pool_names[QOS_POOLS] = {
    [QOS_SHARE] = "share",
    [QOS_RECLAIM] = "reclaim",
    [QOS_RESERVE] = "reserve",
    [QOS_DEDICATED] = "dedicated",
};

const char *qos_pool_name(enum qos_pool pool)
{
    return pool_names[pool];
}

enum qos_pool qos_pool_named(const char *name)
{
    enum qos_pool pool = 0;
    while (pool < QOS_POOLS && !text_equal(pool_names[pool], name))
        pool++;
    return pool;
}

enum qos_pool qos_pool_of_claim(enum claim_kind kind)
{
    return kind == CLAIM_SHARED ? QOS_SHARE : kind == CLAIM_RECLAIM ? QOS_RECLAIM : QOS_POOLS;
}

struct cpus qos_system_cpus(const struct rows *rows)
{
    const struct kubelet_config_row *kubelet = ROW_FIRST(rows, kubelet_config);
    const struct cpu_manager_row *cpu_manager = ROW_FIRST(rows, cpu_manager);
    struct cpus reserved = { 0 };

    if (cpu_manager && !cpus_empty(&cpu_manager->allocatable)) {
        reserved = ROW_FIRST(rows, machine)->online;
        cpus_subtract(&reserved, &cpu_manager->allocatable);
    }
    if (kubelet)
        cpus_merge(&reserved, &kubelet->reserved_cpus);
    return reserved;
}

/* The first source that has any wins: pinning, the kubelet, and then the shared workload. */
static struct cpus reserved_cpus(const struct rows *rows)
{
    const struct pinning_row *pinning = ROW_FIRST(rows, pinning);
    struct cpus reserved = qos_system_cpus(rows);

    if (pinning && !pinning->refused)
        return pinning->reserved;
    if (!cpus_empty(&reserved))
        return reserved;
    ROW_EACH (rows, pool, pool)
        if (pool->claim.kind == CLAIM_RESERVED)
            cpus_merge(&reserved, &pool->claim.cpus);
    return reserved;
}

struct qos_split qos_split(const struct rows *rows)
{
    static const enum qos_pool strongest_first[] = { QOS_DEDICATED, QOS_RESERVE, QOS_RECLAIM };
    const struct pinning_row *pinning = ROW_FIRST(rows, pinning);
    const struct cpu_manager_row *cpu_manager = ROW_FIRST(rows, cpu_manager);
    struct qos_split split = { 0 };

    split.of[QOS_SHARE] = ROW_FIRST(rows, machine)->online;
    split.of[QOS_RESERVE] = reserved_cpus(rows);
    if (cpu_manager)
        split.of[QOS_DEDICATED] = cpu_manager->granted;
    ROW_EACH (rows, grant, grant)
        cpus_merge(&split.of[QOS_DEDICATED], &grant->cpus);
    ROW_EACH (rows, pod_pool, pool)
        cpus_merge(&split.of[QOS_DEDICATED], &pool->cpus);
    if (pinning && !pinning->refused) {
        cpus_merge(&split.of[QOS_DEDICATED], &pinning->dedicated);
        split.of[QOS_RECLAIM] = pinning->reclaim;
    }
    for (size_t i = 0; i < COUNT_OF(strongest_first); i++) {
        cpus_intersect(&split.of[strongest_first[i]], &split.of[QOS_SHARE]);
        cpus_subtract(&split.of[QOS_SHARE], &split.of[strongest_first[i]]);
    }
    return split;
}

/* Predicts whether the kubelet gives exclusive CPUs to a container that it has not listed. */
static bool kubelet_dedicates(const struct rows *rows, const struct object *pod,
                              const json_t *container)
{
    int64_t millicpus = container_request_milli(container, "cpu");

    return kubelet_assigns_cpus(rows) && millicpus > 0 && millicpus % 1000 == 0 &&
           pod_is_guaranteed(pod->json) && !pod_has_own_resources(pod->json);
}

enum qos_pool qos_place(const struct rows *rows, const struct object *pod,
                        const struct pod_container *container, const struct cpus **cpus)
{
    const struct grant_row *grant = pod_grant(rows, pod->uid, container->name);
    const struct pin_row *pin = pod_pin(rows, pod_local_uid(pod->json), container->name);
    bool granted = grant && !cpus_empty(&grant->cpus);

    *cpus = granted ? &grant->cpus : pin ? &pin->cpus : NULL;
    if (granted || (pin && pin->dedicated) || kubelet_dedicates(rows, pod, container->json))
        return QOS_DEDICATED;
    return pod_is_reclaimed(pod->json) ? QOS_RECLAIM : QOS_SHARE;
}

const struct effective_profile_row *effective_profile_find(const struct rows *rows,
                                                           const char *name)
{
    ROW_EACH (rows, effective_profile, profile)
        if (text_equal(profile->name, name))
            return profile;
    return NULL;
}

const struct advice_row *advice_on_profile(const struct rows *rows, enum qos_pool pool)
{
    const struct advice_row *first = NULL;

    ROW_EACH (rows, advice, advice)
        if (advice->pool == pool && *advice->profile &&
            (!first || strcmp(advice->advisor, first->advisor) < 0))
            first = advice;
    return first;
}

const char *advice_sizer(const struct rows *rows)
{
    const char *first = NULL;

    ROW_EACH (rows, advice, advice)
        if (advice->sized && (!first || strcmp(advice->advisor, first) < 0))
            first = advice->advisor;
    return first;
}
