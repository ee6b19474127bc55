#include "pools.h"

#include <stdlib.h>

#include "wattle/machine/machine.h"

enum { SLOW_CORE_PERCENT = 85 }; /* favoured cores differ by less, and kinds of core by more */

/* A core all of whose CPUs a pool may have. */
struct core {
    struct cpus cpus;
    uint32_t first_cpu, size, zone;
    uint32_t policy; /* without cpufreq, each core counts as having its own */
    bool is_slow;
    const struct pool *owner, *earlier_owner;
};

struct placement {
    const struct pool_site *site;
    struct core *cores;
    size_t core_count;
    struct core *core_of[MAX_CPUS];   /* by first CPU */
    uint32_t policy_cpus[MAX_CPUS];   /* how many CPUs each policy has */
    uint32_t policy_vacant[MAX_CPUS]; /* how many of them are in cores without an owner */
    uint32_t *zone_room;              /* how many more CPUs the pools may take in each zone */
    uint32_t shared_cpus;             /* the free CPUs that no pool has taken */
    bool large_cores_first;           /* see grant_least() */
};

/* The shared pool always keeps one free CPU. */
static uint32_t shared_cpus_for(int64_t millicpus)
{
    return (uint32_t)CLAMP(howmany(millicpus, 1000), 1, MAX_CPUS);
}

static const struct cpufreq_policy_row *policy_of(const struct rows *machine, uint32_t id)
{
    const struct cpu_row *cpu = machine_cpu(machine, id);
    return cpu ? machine_cpufreq_policy(machine, cpu->policy) : NULL;
}

/* Counts a core towards its cpufreq policy, and lists it if a pool may have all its CPUs. */
static void add_core(struct placement *placement, const struct cpus *cpus, uint32_t fastest_khz)
{
    const struct pool_site *site = placement->site;
    uint32_t first_cpu = cpus_next(cpus, 0);
    const struct cpufreq_policy_row *policy = policy_of(site->machine, first_cpu);
    const struct core core = {
        .cpus = *cpus,
        .first_cpu = first_cpu,
        .size = cpus_count(cpus),
        .zone = site->layout->unit_of[LEVEL_ZONE][first_cpu],
        .policy = policy ? policy->id : first_cpu,
        .is_slow = policy && policy->max_khz < fastest_khz / 100 * SLOW_CORE_PERCENT,
    };
    struct cpus usable = *cpus;

    placement->policy_cpus[core.policy] += core.size;
    cpus_intersect(&usable, &site->free_cpus);
    cpus_subtract(&usable, &site->avoided_cpus);
    if (!cpus_equal(&usable, cpus))
        return;
    placement->policy_vacant[core.policy] += core.size;
    placement->core_of[first_cpu] = &placement->cores[placement->core_count];
    placement->cores[placement->core_count++] = core;
}

static void find_cores(struct placement *placement)
{
    const struct pool_site *site = placement->site;
    const struct layout *layout = site->layout;
    const uint16_t *core_index = layout->unit_of[LEVEL_CORE];
    struct cpus in_zones = { 0 };
    uint32_t fastest_khz = 0, core_count = 0;

    ROW_EACH (site->machine, cpufreq_policy, policy)
        fastest_khz = MAX(fastest_khz, policy->max_khz);
    ZONES_EACH (layout, zone) {
        size_t index = (size_t)(zone - layout->zones);
        uint32_t free_count = zone_count_cpus(zone, &site->free_cpus);
        placement->zone_room[index] = free_count - MIN(free_count, site->numa_load_cpus[index]);
        cpus_merge(&in_zones, &zone->cpus);
    }
    CPUS_EACH (&in_zones, cpu)
        core_count = MAX(core_count, core_index[cpu] + 1U);

    AUTO_FREE struct cpus *cores = xcalloc(core_count, sizeof *cores);
    CPUS_EACH (&in_zones, cpu)
        cpus_add(&cores[core_index[cpu]], cpu);
    for (uint32_t i = 0; i < core_count; i++)
        if (!cpus_empty(&cores[i]))
            add_core(placement, &cores[i], fastest_khz);
}

static struct core *core_at(const struct placement *placement, const json_t *first_cpu)
{
    json_int_t cpu = json_is_integer(first_cpu) ? json_integer_value(first_cpu) : -1;
    return cpu >= 0 && cpu < MAX_CPUS ? placement->core_of[cpu] : NULL;
}

static void take(struct placement *placement, struct pool *pool, struct core *core)
{
    core->owner = pool;
    placement->policy_vacant[core->policy] -= core->size;
    placement->zone_room[core->zone] -= core->size;
    placement->shared_cpus -= core->size;
    cpus_merge(&pool->cpus, &core->cpus);
    json_array_append_new(pool->cores, json_integer(core->first_cpu));
}

static void give_all_back(struct placement *placement, struct pool *pool)
{
    JSON_EACH (pool->cores, first_cpu) {
        struct core *core = core_at(placement, first_cpu);
        core->owner = core->earlier_owner = NULL;
        placement->policy_vacant[core->policy] += core->size;
        placement->zone_room[core->zone] += core->size;
        placement->shared_cpus += core->size;
    }
    pool->cpus = (struct cpus){ 0 };
    json_array_clear(pool->cores);
}

/* The most CPUs that a pool may add while the shared pool keeps `shared_cpus`. */
static uint32_t room_for(const struct placement *placement, const struct pool *pool,
                         uint32_t shared_cpus)
{
    return MIN(pool->most_cpus - cpus_count(&pool->cpus),
               placement->shared_cpus - MIN(placement->shared_cpus, shared_cpus));
}

static bool fits(const struct placement *placement, const struct core *core, uint32_t room_cpus)
{
    return core && !core->owner && core->size <= MIN(room_cpus, placement->zone_room[core->zone]);
}

/* Where a pool's cores are so far. */
struct footprint {
    struct cpus policies;
    uint32_t *zone_cores;
};

enum { RANK_KEYS = 8 };

struct rank {
    int64_t keys[RANK_KEYS]; /* lower is better, and an earlier key decides */
};

/* Pools start from the highest CPUs, away from where pick_cpus() starts. */
static struct rank rank_of(const struct placement *placement, const struct pool *pool,
                           const struct footprint *footprint, const struct core *core)
{
    bool is_policy_vacant =
        placement->policy_vacant[core->policy] == placement->policy_cpus[core->policy];

    if (pool->is_reclaim)
        return (struct rank){ { footprint->zone_cores[core->zone], core->zone,
                                -(int64_t)core->first_cpu } };
    return (struct rank){ {
        placement->large_cores_first ? -(int64_t)core->size : 0,
        core->earlier_owner && core->earlier_owner != pool,
        !cpus_has(&footprint->policies, core->policy),
        core->is_slow != pool->is_thrifty,
        !is_policy_vacant,
        footprint->zone_cores[core->zone] == 0,
        -(int64_t)placement->zone_room[core->zone],
        -(int64_t)core->first_cpu,
    } };
}

static bool outranks(const struct rank *rank, const struct rank *other)
{
    for (size_t i = 0; i < RANK_KEYS; i++)
        if (rank->keys[i] != other->keys[i])
            return rank->keys[i] < other->keys[i];
    return false;
}

/* The first of the pool's earlier cores that fits, or else the best ranked. NULL if none fits. */
static struct core *next_core(const struct placement *placement, const struct pool *pool,
                              uint32_t room_cpus)
{
    JSON_EACH (placement->large_cores_first ? NULL : pool->earlier_cores, first_cpu)
        if (fits(placement, core_at(placement, first_cpu), room_cpus))
            return core_at(placement, first_cpu);

    AUTO_FREE uint32_t *zone_cores =
        xcalloc(placement->site->layout->zone_count, sizeof *zone_cores);
    struct footprint footprint = { .zone_cores = zone_cores };
    JSON_EACH (pool->cores, first_cpu) {
        cpus_add(&footprint.policies, core_at(placement, first_cpu)->policy);
        zone_cores[core_at(placement, first_cpu)->zone]++;
    }

    struct core *best = NULL;
    struct rank best_rank = { 0 };
    for (struct core *core = placement->cores; core < placement->cores + placement->core_count;
         core++) {
        if (!fits(placement, core, room_cpus))
            continue;
        struct rank rank = rank_of(placement, pool, &footprint, core);
        if (!best || outranks(&rank, &best_rank)) {
            best = core;
            best_rank = rank;
        }
    }
    return best;
}

/* Adds one core if the pool has fewer than `goal_cpus`. Returns whether it did. */
static bool grow(struct placement *placement, struct pool *pool, uint32_t goal_cpus,
                 uint32_t shared_cpus)
{
    struct core *core = cpus_count(&pool->cpus) < goal_cpus
                            ? next_core(placement, pool, room_for(placement, pool, shared_cpus))
                            : NULL;
    if (core)
        take(placement, pool, core);
    return core != NULL;
}

/* Whether a pool has its least, or else all the whole cores that its upper bound allows. */
static bool has_least(const struct placement *placement, const struct pool *pool)
{
    size_t cores = json_array_size(pool->cores);
    uint32_t count = cpus_count(&pool->cpus);

    return count >= pool->least_cpus ||
           (cores > 0 && count + core_at(placement, json_array_get(pool->cores, cores - 1))->size >
                             pool->most_cpus);
}

static bool take_least_or_nothing(struct placement *placement, struct pool *pool,
                                  uint32_t shared_cpus)
{
    while (grow(placement, pool, pool->least_cpus, shared_cpus))
        ;
    if (has_least(placement, pool))
        return true;
    give_all_back(placement, pool);
    return false;
}

/* Gives each pool its least or nothing. Returns the CPUs that the other pods' requests take. */
static uint32_t grant_least(struct placement *placement, struct pool *pools, size_t count)
{
    int64_t shared_millicpus = placement->site->shared_millicpus;

    for (size_t i = 0; i < count; i++)
        shared_millicpus += pools[i].requested_millicpus;
    for (struct pool *pool = pools; pool < pools + count; pool++) {
        uint32_t shared_cpus = shared_cpus_for(shared_millicpus - pool->requested_millicpus);

        /* Where cores differ in threads, the preferred ones may leave a gap that no other fits. */
        if (!take_least_or_nothing(placement, pool, shared_cpus)) {
            placement->large_cores_first = true;
            take_least_or_nothing(placement, pool, shared_cpus);
            placement->large_cores_first = false;
        }
        if (!cpus_empty(&pool->cpus))
            shared_millicpus -= pool->requested_millicpus;
    }
    return shared_cpus_for(shared_millicpus);
}

/* The pod pools and the shared pool take turns, a core each, until none can or wants to grow. */
static void grant_wanted(struct placement *placement, struct pool *pools, size_t count,
                         uint32_t shared_cpus)
{
    uint32_t shared_wanted_cpus = MAX(placement->site->shared_wanted_cpus, shared_cpus);

    for (uint32_t turn_cpus = 1; turn_cpus > 0;) {
        turn_cpus = 0;
        for (struct pool *pool = pools; pool < pools + count; pool++) {
            uint32_t before = placement->shared_cpus;
            bool exists = !cpus_empty(&pool->cpus) || pool->least_cpus == 0;
            if (!pool->is_reclaim && exists &&
                grow(placement, pool, pool->wanted_cpus, shared_cpus))
                turn_cpus = MAX(turn_cpus, before - placement->shared_cpus);
        }
        shared_cpus = MIN(shared_cpus + turn_cpus, shared_wanted_cpus);
    }
}

/* CPUs of one cpufreq policy run alike, so a pool takes the rest of its last one if it may. */
static void complete_policy(struct placement *placement, struct pool *pool, uint32_t shared_cpus)
{
    size_t cores = json_array_size(pool->cores);
    const struct core *last =
        cores ? core_at(placement, json_array_get(pool->cores, cores - 1)) : NULL;

    if (!last || placement->policy_vacant[last->policy] > room_for(placement, pool, shared_cpus))
        return;
    for (size_t i = placement->core_count; i-- > 0;)
        if (placement->cores[i].policy == last->policy &&
            fits(placement, &placement->cores[i], MAX_CPUS))
            take(placement, pool, &placement->cores[i]);
}

void pools_place(const struct pool_site *site, struct pool *pools, size_t count)
{
    uint32_t free_count = cpus_count(&site->free_cpus);
    AUTO_FREE struct placement *placement = xcalloc(1, sizeof *placement);
    AUTO_FREE struct core *cores = xcalloc(free_count, sizeof *cores);
    AUTO_FREE uint32_t *zone_room = xcalloc(site->layout->zone_count, sizeof *zone_room);

    placement->site = site;
    placement->cores = cores;
    placement->zone_room = zone_room;
    placement->shared_cpus = free_count;
    find_cores(placement);
    for (struct pool *pool = pools; pool < pools + count; pool++) {
        pool->cpus = (struct cpus){ 0 };
        pool->cores = json_array();
        JSON_EACH (pool->earlier_cores, first_cpu)
            if (core_at(placement, first_cpu))
                core_at(placement, first_cpu)->earlier_owner = pool;
    }

    uint32_t shared_cpus = grant_least(placement, pools, count);
    grant_wanted(placement, pools, count, shared_cpus);
    for (struct pool *pool = pools; pool < pools + count; pool++)
        complete_policy(placement, pool, MAX(shared_cpus, site->shared_wanted_cpus));

    /* The reclaim pool's size already leaves the other pods what they use. */
    for (struct pool *pool = pools; pool < pools + count; pool++)
        while (pool->is_reclaim && grow(placement, pool, pool->wanted_cpus, 1))
            ;
}
