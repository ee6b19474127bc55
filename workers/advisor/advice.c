/* Decodes an advisor's message into advice rows, and refuses the whole for one fault. */
#include <inttypes.h>

#include "cpu_advisor.pb-c.h"
#include "messages.h"

enum { ANY_ZONE = -1 };

/* What has been read of one message. */
struct reading {
    const struct rows *view;
    struct rows rows;
    uint64_t isolated_cpus; /* for containers that Wattle keeps in the shared pool */
};

static bool has_power_advice(const Cpuadvisor__Wish *advised)
{
    return *advised->power_profile || advised->min_khz || advised->max_khz;
}

/* Katalyst can give a busy pod of the shared pool a pool of its own for a while. */
static bool is_isolation_pool(const char *name)
{
    return text_after(name, "isolation") != NULL;
}

/*
 * Katalyst leaves an empty reclaim pool without blocks, and cuts a pool into several where the
 * reclaim pool overlaps it. Wattle's pools never overlap, so such CPUs stay with the other pool.
 */
static int read_size(const Cpuadvisor__Wish *advised, enum qos_pool pool, const struct rows *view,
                     uint32_t *cpus, struct error *err)
{
    uint32_t present = cpus_count(&ROW_FIRST(view, machine)->present);
    const Cpuadvisor__Wish__CalculationResultsByNumasEntry *result =
        advised->calculation_results_by_numas[0];
    size_t blocks = result->value ? result->value->n_blocks : 0;

    if (advised->n_calculation_results_by_numas != 1 || result->key != ANY_ZONE)
        return error_set(err, EINVAL, "calculation_results_by_numas: expected only the key -1");
    if (blocks == 0 && pool != QOS_RECLAIM)
        return error_set(err, EINVAL, "calculation_results_by_numas: expected a block");
    for (size_t i = 0; i < blocks; i++) {
        const Cpuadvisor__Block *block = result->value->blocks[i];
        if (pool == QOS_RECLAIM && block->n_overlap_targets > 0)
            continue;
        uint64_t sum = block->result > present ? block->result : *cpus + block->result;
        if (sum > present)
            return error_set(err, EINVAL, "result: %" PRIu64 " CPUs, on a node that has %u", sum,
                             present);
        *cpus = (uint32_t)sum;
    }
    return 0;
}

static int read_power(const Cpuadvisor__Wish *advised, const struct rows *view,
                      struct advice_row *row, struct error *err)
{
    if (*advised->power_profile && !effective_profile_find(view, advised->power_profile))
        return error_set(err, EINVAL,
                         "power_profile: \"%.60s\" does not exist, or cannot be used on this node",
                         advised->power_profile);
    if (advised->max_khz && advised->min_khz > advised->max_khz)
        return error_set(err, EINVAL, "min_khz: %u is above max_khz, %u", advised->min_khz,
                         advised->max_khz);
    TEXT_COPY(row->profile, advised->power_profile);
    row->min_khz = advised->min_khz;
    row->max_khz = advised->max_khz;
    return 0;
}

/*
 * The pool whose CPUs an entry's size stands for, or QOS_POOLS. Katalyst also gives a size under
 * the uid of each pod of the level dedicated_cores, beside the entries of its containers.
 */
static enum qos_pool pool_of_entry(const char *name, const Cpuadvisor__Wishes *entry)
{
    enum qos_pool pool = is_isolation_pool(name) ? QOS_SHARE : qos_pool_named(name);

    if (pool != QOS_POOLS || entry->n_entries == 1)
        return pool;
    for (size_t i = 0; i < entry->n_entries; i++) {
        const Cpuadvisor__Wish *advised = entry->entries[i]->value;
        if (advised && qos_pool_named(advised->owner_pool_name) == QOS_DEDICATED)
            return QOS_DEDICATED;
    }
    return QOS_SHARE;
}

static struct advice_row *row_of(const struct rows *rows, enum qos_pool pool)
{
    ROW_EACH (rows, advice, row)
        if (row->pool == pool)
            return (struct advice_row *)row;
    return NULL;
}

static int read_pool(const char *name, enum qos_pool pool, const Cpuadvisor__Wish *advised,
                     struct reading *reading, struct error *err)
{
    bool takes_advice = qos_pool_named(name) < QOS_RESERVE;
    bool sized = advised->n_calculation_results_by_numas > 0;
    uint32_t cpus = 0;

    if (pool == QOS_POOLS)
        return error_set(err, EINVAL, "the pools are share, reclaim and reserve");
    if (!text_equal(advised->owner_pool_name, name))
        return error_set(err, EINVAL, "owner_pool_name: expected the pool's own, found \"%.60s\"",
                         advised->owner_pool_name);
    if (!sized && !has_power_advice(advised))
        return error_set(err, EINVAL, "expected a size, a profile or a limit");
    if (!takes_advice && has_power_advice(advised))
        return error_set(err, EINVAL, "its CPUs take no advice on profiles or limits");
    if (takes_advice && row_of(&reading->rows, pool))
        return error_set(err, EINVAL, "given twice");
    if (sized && read_size(advised, pool, reading->view, &cpus, err) < 0)
        return -err->code;

    /* Katalyst also repeats the sizes of the reserve and of the dedicated CPUs, which are fixed. */
    if (!takes_advice) {
        reading->isolated_cpus += pool == QOS_SHARE ? cpus : 0;
        return 0;
    }

    struct advice_row *row = ROW_ADD(&reading->rows, advice);
    row->pool = pool;
    row->sized = sized;
    row->cpus = cpus;
    return read_power(advised, reading->view, row, err);
}

static void widen_share(struct reading *reading)
{
    uint32_t present = cpus_count(&ROW_FIRST(reading->view, machine)->present);
    struct advice_row *share = row_of(&reading->rows, QOS_SHARE);

    share = share ? share : ROW_ADD(&reading->rows, advice);
    share->pool = QOS_SHARE;
    share->sized = true;
    share->cpus = (uint32_t)MIN(share->cpus + reading->isolated_cpus, present);
}

/* A pod's annotation decides where its containers run, so advice on them is only validated. */
static int check_container(const Cpuadvisor__Wish *advised, struct error *err)
{
    const char *pool = advised->owner_pool_name; /* empty until Katalyst has seen a checkpoint */

    if (*pool && qos_pool_named(pool) == QOS_POOLS && !is_isolation_pool(pool))
        return error_set(err, EINVAL, "owner_pool_name: there is no pool \"%.60s\"", pool);
    if (advised->n_calculation_results_by_numas > 0 || has_power_advice(advised))
        return error_set(err, EINVAL, "a container takes only a pool's name");
    return 0;
}

static int read_entry(const char *name, const Cpuadvisor__Wishes *entry, struct reading *reading,
                      struct error *err)
{
    static const Cpuadvisor__Wish empty = CPUADVISOR__WISH__INIT;

    if (!entry || entry->n_entries == 0)
        return error_set(err, EINVAL, "entry \"%.60s\" is empty", name);

    enum qos_pool pool = pool_of_entry(name, entry);
    for (size_t i = 0; i < entry->n_entries; i++) {
        const char *container = entry->entries[i]->key;
        const Cpuadvisor__Wish *advised =
            entry->entries[i]->value ? entry->entries[i]->value : &empty;
        if (!*container && read_pool(name, pool, advised, reading, err) < 0)
            return error_wrap(err, "pool \"%.60s\"", name);
        if (*container && qos_pool_named(name) != QOS_POOLS)
            return error_set(err, EINVAL, "pool \"%s\": expected the key \"\", found \"%.60s\"",
                             name, container);
        if (*container && check_container(advised, err) < 0)
            return error_wrap(err, "container \"%.60s\" of pod \"%.60s\"", container, name);
    }
    return 0;
}

int advice_decode(const struct buffer *message, const struct rows *view, struct rows *out,
                  struct error *err)
{
    AUTO_MESSAGE Cpuadvisor__Advice *advice = grpc_unpack(&cpuadvisor__advice__descriptor, message);
    struct reading reading = { .view = view };
    int result = advice ? 0 : error_set(err, EBADMSG, "it does not decode as advice");

    for (size_t i = 0; advice && result == 0 && i < advice->n_entries; i++)
        result = read_entry(advice->entries[i]->key, advice->entries[i]->value, &reading, err);
    if (reading.isolated_cpus > 0)
        widen_share(&reading);
    if (result == 0)
        rows_append(out, &reading.rows, ROWS(advice));
    rows_free(&reading.rows);
    return result;
}
