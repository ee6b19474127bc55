#include "pool_size.h"

#include "wattle/model/qos.h"

enum {
    MAX_RISE_CPUS = 10,
    MAX_FALL_CPUS = 2,
    HOLD_PERIODS = 6,
    POD_POOL_BUSY_PERCENT = 80, /* how busy a pod pool should be at its peak */
};

bool load_saturates(struct load load, uint32_t pool_cpus)
{
    return pool_cpus && load.busy_millicpus * 100 >= INT64_C(1000) * pool_cpus * SATURATED_PERCENT;
}

int64_t pool_size_step(const struct pool_size *size, int64_t wanted_cpus, uint64_t period,
                       bool may_fall)
{
    int64_t last = size->cpus;
    bool falls = may_fall && period >= size->held_from_period + HOLD_PERIODS;

    return CLAMP(wanted_cpus, falls ? last - MAX_FALL_CPUS : last, last + MAX_RISE_CPUS);
}

/* A pool that is new to this process starts from the CPUs that it has, and so stays as it is. */
static struct pool_size size_so_far(const struct pod_pool_sizes *sizes, const char *workload,
                                    uint32_t first_cpus)
{
    for (size_t i = 0; i < sizes->count; i++)
        if (text_equal(sizes->items[i].workload, workload))
            return sizes->items[i].size;
    return (struct pool_size){ first_cpus, sizes->periods };
}

static int64_t cpus_for_load(struct load load, uint32_t pool_cpus)
{
    int64_t cpus = howmany(load.peak_millicpus * 100 / POD_POOL_BUSY_PERCENT, 1000);
    return load_saturates(load, pool_cpus) ? MAX(cpus, INT64_C(2) * pool_cpus) : cpus;
}

/* Each period in which a pool needs all its CPUs starts the hold again, and so does each fall. */
static void add_size(struct pod_pool_sizes *sizes, const char *workload, struct pool_size size,
                     int64_t load_cpus, uint32_t least_cpus, bool period_ended)
{
    struct pod_pool_size *item = &sizes->items[sizes->count++];
    int64_t wanted_cpus = MAX(period_ended ? load_cpus : 0, least_cpus);
    int64_t cpus = pool_size_step(&size, wanted_cpus, sizes->periods, period_ended);

    item->size.cpus = (uint32_t)CLAMP(cpus, least_cpus, MAX_CPUS);
    item->size.held_from_period = wanted_cpus >= size.cpus || item->size.cpus != size.cpus
                                      ? sizes->periods
                                      : size.held_from_period;
    TEXT_COPY(item->workload, workload);
}

void pod_pool_sizes_update(struct pod_pool_sizes *sizes, const struct rows *rows,
                           const struct usage *usage, bool period_ended, struct rows *out)
{
    AUTO_FREE struct pod_pool_sizes *next = xcalloc(1, sizeof *next);
    size_t count = MIN(ROW_COUNT(rows, pod_pool), MAX_POD_SELECTORS);

    next->periods = sizes->periods += period_ended;
    if (count > 0) {
        struct qos_split split = qos_split(rows);
        add_size(next, "", size_so_far(sizes, "", 0),
                 cpus_for_load(usage->loads[0], cpus_count(&split.of[QOS_SHARE])), 0, period_ended);
    }
    for (size_t i = 0; i < count; i++) {
        const struct pod_pool_row *pool = ROW_AT(rows, pod_pool, i);
        uint32_t cpus = cpus_count(&pool->cpus);
        add_size(next, pool->workload, size_so_far(sizes, pool->workload, cpus),
                 cpus_for_load(usage->loads[i + 1], cpus), MIN(pool->least_cpus, MAX_CPUS),
                 period_ended);
    }
    *sizes = *next;

    for (size_t i = 0; i < sizes->count; i++) {
        struct pool_size_row *row = ROW_ADD(out, pool_size);
        row->cpus = sizes->items[i].size.cpus;
        TEXT_COPY(row->workload, sizes->items[i].workload);
    }
}
