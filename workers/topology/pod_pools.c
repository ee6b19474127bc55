/* From the workloads that select pods, and those pods' requests, to the pools and their rows. */
#include "allocation.h"
#include "pools.h"
#include "selection.h"
#include "wattle/model/settings.h"

/* What a pod's containers request outside dedicated CPUs, which is what its pool has to offer. */
struct need {
    int64_t millicpus, numa_millicpus; /* the second is for containers that stay in their zones */
    bool has_containers;
};

/*
 * Init containers run one at a time before the others, so the largest counts until they are
 * done.
 */
static struct need need_of(const struct allocation *alloc, const struct object *pod)
{
    const json_t *placement = json_object_get(alloc->placements, pod_local_uid(pod->json));
    bool is_numa = cpu_policy_named(json_text(placement, "policy")) == CPU_POLICY_NUMA;
    struct pod_container container;
    struct need need = { 0 };
    int64_t init_millicpus = 0;

    for (size_t cursor = 0; pod_next_container(pod->json, &cursor, &container);) {
        int64_t millicpus = container_request_milli(container.json, "cpu");
        millicpus = CLAMP(millicpus, 0, 1000 * MAX_CPUS);
        if (alloc->pinning->beside_kubelet && container_expects_cpus(pod->json, container.json))
            continue;
        if (container.runs_once) {
            init_millicpus = MAX(init_millicpus, millicpus);
        } else if (placement && !container.is_init && container_pinnable_cpus(container.json)) {
            need.numa_millicpus += is_numa ? millicpus : 0;
        } else {
            need.millicpus += millicpus;
            need.has_containers = true;
        }
    }
    if (need.has_containers && !text_equal(json_text(pod->status, "phase"), "Running"))
        need.millicpus = MAX(need.millicpus, init_millicpus);
    return need;
}

static bool is_for_reclaim_pool(const struct allocation *alloc, const struct object *pod)
{
    return alloc->pinning->settings->reclaim && pod_is_reclaimed(pod->json);
}

uint32_t pod_pool_of(const struct allocation *alloc, const struct object *pod)
{
    size_t match = pod_selectors_match(alloc->selectors, 0, pod);

    if (match == alloc->selectors->count || is_for_reclaim_pool(alloc, pod))
        return 0;
    return need_of(alloc, pod).has_containers ? alloc->pod_pool_numbers[match] : 0;
}

/* Adds each pod's requests to its workload's pool, or else to the site's shared pool. */
static void add_requests(const struct allocation *alloc, const struct object *pods, size_t count,
                         struct pool *pools, struct pool_site *site)
{
    for (const struct object *pod = pods; pod && pod < pods + count; pod++) {
        size_t match = pod_selectors_match(alloc->selectors, 0, pod);
        struct need need = need_of(alloc, pod);
        if (is_for_reclaim_pool(alloc, pod))
            continue;

        site->shared_millicpus += need.numa_millicpus;
        if (match == alloc->selectors->count) {
            site->shared_millicpus += need.millicpus;
        } else if (need.has_containers) {
            pools[match].requested_millicpus += need.millicpus;
            pools[match].least_cpus = 1;
        }
    }
}

static const struct pool_size_row *size_for(const struct rows *in, const char *workload)
{
    ROW_EACH (in, pool_size, size)
        if (text_equal(size->workload, workload))
            return size;
    return NULL;
}

static bool is_shared_profile(const struct rows *in, const char *name)
{
    ROW_EACH (in, profile, profile)
        if (profile->shared && text_equal(profile->name, name))
            return true;
    return false;
}

/* Until `reclaim` has a size for it, as after a restart, a pool wants the CPUs that it had. */
static void set_sizes(const struct allocation *alloc, const struct pod_selector_row *selector,
                      struct pool *pool)
{
    const json_t *earlier = json_object_get(alloc->pinning->earlier_pools, selector->origin.name);
    const struct pool_size_row *size = size_for(alloc->in, selector->origin.name);
    int64_t least_cpus = MAX(howmany(pool->requested_millicpus, 1000), pool->least_cpus);
    int64_t wanted_cpus = size ? size->cpus : json_integer_value(json_at(earlier, "cpus"));

    pool->most_cpus = selector->max_cpus;
    pool->least_cpus = (uint32_t)MIN(MAX(least_cpus, selector->min_cpus), pool->most_cpus);
    pool->wanted_cpus = (uint32_t)CLAMP(wanted_cpus, 0, MAX_CPUS);
    pool->is_thrifty = is_shared_profile(alloc->in, selector->profile);
    pool->earlier_cores = json_at(earlier, "cores");
}

static struct claim_row *add_claim(struct allocation *alloc, const struct origin *origin,
                                   enum claim_kind kind, const struct cpus *cpus,
                                   const char *profile)
{
    struct claim_row *claim = ROW_ADD(alloc->out, claim);

    claim->origin = *origin;
    claim->kind = kind;
    claim->cpus = *cpus;
    TEXT_COPY(claim->profile, profile);
    cpus_subtract(&alloc->sets->shared, cpus);
    return claim;
}

/* The messages hold no figure that changes with each pod, since each new text is a write. */
static void report_shortage(struct allocation *alloc, const struct origin *workload,
                            const struct pool *pool)
{
    if (cpus_empty(&pool->cpus) && pool->least_cpus > 0)
        problem_add(alloc->out, workload, SEVERITY_WARNING,
                    NO_POOL "the whole cores that other pods' requests leave%s are too few",
                    pool->most_cpus < MAX_CPUS ? ", within spec.cpus.max," : "");
    else if (!cpus_empty(&pool->cpus) &&
             pool->requested_millicpus > INT64_C(1000) * cpus_count(&pool->cpus))
        problem_add(alloc->out, workload, SEVERITY_WARNING,
                    "spec.cpus.max: the selected pods request more than the pool's %u CPUs",
                    cpus_count(&pool->cpus));
}

static void add_pod_pool(struct allocation *alloc, size_t index, const struct pool *pool,
                         json_t *stored)
{
    const struct pod_selector_row *selector = alloc->selectors->items[index].row;

    report_shortage(alloc, &selector->origin, pool);
    if (cpus_empty(&pool->cpus))
        return;

    struct pod_pool_row *row = ROW_ADD(alloc->out, pod_pool);
    row->cpus = pool->cpus;
    row->least_cpus = pool->least_cpus;
    TEXT_COPY(row->workload, selector->origin.name);
    alloc->pod_pool_numbers[index] = (uint32_t)ROW_COUNT(alloc->out, pod_pool);
    add_claim(alloc, &selector->origin, CLAIM_POD_POOL, &pool->cpus, selector->profile)
        ->shed_priority = selector->shed_priority;
    json_object_set_new(
        stored, selector->origin.name,
        json_pack("{si,sO}", "cpus", (int)cpus_count(&pool->cpus), "cores", pool->cores));
}

static struct pool_site site_of(const struct allocation *alloc)
{
    const struct machine_row *machine = ROW_FIRST(alloc->in, machine);
    const struct pool_size_row *shared = size_for(alloc->in, "");
    struct pool_site site = {
        .layout = alloc->layout,
        .machine = alloc->in,
        .free_cpus = alloc->free_cpus,
        .numa_load_cpus = alloc->numa_load_cpus,
        .shared_wanted_cpus = shared ? shared->cpus : 0,
    };

    /* The scheduler does not spread tasks over isolated CPUs, so a pool of them would starve. */
    if (machine)
        site.avoided_cpus = machine->isolated;
    ROW_EACH (alloc->in, fixed_cpus, fixed)
        cpus_merge(&site.avoided_cpus, &fixed->cpus);
    return site;
}

json_t *add_pools(struct allocation *alloc, const struct object *pods, size_t pod_count)
{
    const struct settings_row *settings = alloc->pinning->settings;
    size_t count = alloc->selectors->count;
    json_t *stored = json_object();

    if (count == 0 && !settings->reclaim)
        return stored;

    AUTO_FREE struct pool *pools = xcalloc(count + 1, sizeof *pools);
    struct pool *reclaim = &pools[count];
    struct pool_site site = site_of(alloc);
    add_requests(alloc, pods, pod_count, pools, &site);
    for (size_t i = 0; i < count; i++)
        set_sizes(alloc, alloc->selectors->items[i].row, &pools[i]);
    reclaim->is_reclaim = true;
    reclaim->wanted_cpus = reclaim->most_cpus = settings->reclaim ? alloc->pinning->pool_cpus : 0;

    pools_place(&site, pools, count + 1);
    for (size_t i = 0; i < count; i++)
        add_pod_pool(alloc, i, &pools[i], stored);
    alloc->sets->reclaim = reclaim->cpus;
    if (!cpus_empty(&reclaim->cpus))
        add_claim(alloc, &settings->origin, CLAIM_RECLAIM, &reclaim->cpus,
                  settings->reclaim_profile);
    for (size_t i = 0; i <= count; i++)
        json_decref(pools[i].cores);
    return stored;
}
