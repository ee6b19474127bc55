/* Checks what an advisor says. */
#include <inttypes.h>

#include "cpu_advisor.pb-c.h"
#include "messages.h"

enum { ANY_ZONE = -1 };

static bool speaks_of_power(const Cpuadvisor__Wish *wish)
{
    return *wish->power_profile || wish->min_khz || wish->max_khz;
}

static int read_size(const Cpuadvisor__Wish *wish, const struct rows *view, struct advice_row *row,
                     struct error *err)
{
    uint32_t present = cpus_count(&ROW_FIRST(view, machine)->present);
    const Cpuadvisor__Wish__CalculationResultsByNumasEntry *result =
        wish->calculation_results_by_numas[0];

    if (wish->n_calculation_results_by_numas != 1 || result->key != ANY_ZONE || !result->value ||
        result->value->n_blocks != 1)
        return error_set(err, EINVAL, "calculation_results_by_numas: expected one block, under -1");

    const Cpuadvisor__Block *block = result->value->blocks[0];
    if (block->n_overlap_targets > 0)
        return error_set(err, EINVAL, "overlap_targets: pools cannot overlap");
    if (block->result > present)
        return error_set(err, EINVAL, "result: %" PRIu64 " CPUs, on a node that has %u",
                         block->result, present);
    row->sized = true;
    row->cpus = (uint32_t)block->result;
    return 0;
}

static int read_power(const Cpuadvisor__Wish *wish, const struct rows *view, struct advice_row *row,
                      struct error *err)
{
    if (*wish->power_profile && !offer_named(view, wish->power_profile))
        return error_set(err, EINVAL,
                         "power_profile: \"%.60s\" does not exist, or cannot be used on this node",
                         wish->power_profile);
    if (wish->max_khz && wish->min_khz > wish->max_khz)
        return error_set(err, EINVAL, "min_khz: %u is above max_khz, %u", wish->min_khz,
                         wish->max_khz);
    TEXT_COPY(row->profile, wish->power_profile);
    row->min_khz = wish->min_khz;
    row->max_khz = wish->max_khz;
    return 0;
}

static int read_pool(const char *name, const Cpuadvisor__Wish *wish, const struct rows *view,
                     struct rows *out, struct error *err)
{
    enum qos_pool pool = qos_pool_named(name);

    if (pool > QOS_RESERVE)
        return error_set(err, EINVAL, "the pools are share, reclaim and reserve");
    if (!text_equal(wish->owner_pool_name, name))
        return error_set(err, EINVAL, "owner_pool_name: expected the pool's own, found \"%.60s\"",
                         wish->owner_pool_name);
    if (wish->n_calculation_results_by_numas == 0 && !speaks_of_power(wish))
        return error_set(err, EINVAL, "expected a size, a profile or a limit");
    if (pool == QOS_RESERVE && speaks_of_power(wish))
        return error_set(err, EINVAL, "the system's CPUs take no advice");
    ROW_EACH (out, advice, earlier)
        if (earlier->pool == pool)
            return error_set(err, EINVAL, "given twice");

    /* Katalyst's advisor repeats the reserve's size, which is fixed. */
    struct advice_row unused = { 0 }, *row = pool == QOS_RESERVE ? &unused : ROW_ADD(out, advice);
    row->pool = pool;
    if (wish->n_calculation_results_by_numas > 0 && read_size(wish, view, row, err) < 0)
        return -err->code;
    return read_power(wish, view, row, err);
}

/* Its pod's annotation settles where a container runs, so this is only checked. */
static int check_container(const Cpuadvisor__Wish *wish, struct error *err)
{
    if (qos_pool_named(wish->owner_pool_name) == QOS_POOLS)
        return error_set(err, EINVAL, "owner_pool_name: there is no pool \"%.60s\"",
                         wish->owner_pool_name);
    if (wish->n_calculation_results_by_numas > 0 || speaks_of_power(wish))
        return error_set(err, EINVAL, "a container takes only a pool's name");
    return 0;
}

static int read_entry(const char *name, const Cpuadvisor__Wishes *wishes, const struct rows *view,
                      struct rows *out, struct error *err)
{
    static const Cpuadvisor__Wish empty = CPUADVISOR__WISH__INIT;

    if (!wishes || wishes->n_entries == 0)
        return error_set(err, EINVAL, "entry \"%.60s\" is empty", name);
    for (size_t i = 0; i < wishes->n_entries; i++) {
        const char *container = wishes->entries[i]->key;
        const Cpuadvisor__Wish *wish =
            wishes->entries[i]->value ? wishes->entries[i]->value : &empty;
        if (!*container && read_pool(name, wish, view, out, err) < 0)
            return error_wrap(err, "pool \"%.60s\"", name);
        if (*container && qos_pool_named(name) != QOS_POOLS)
            return error_set(err, EINVAL, "pool \"%s\": expected the key \"\", found \"%.60s\"",
                             name, container);
        if (*container && check_container(wish, err) < 0)
            return error_wrap(err, "container \"%.60s\" of pod \"%.60s\"", container, name);
    }
    return 0;
}

int advice_decode(const struct buffer *message, const struct rows *view, struct rows *out,
                  struct error *err)
{
    AUTO_MESSAGE Cpuadvisor__Advice *advice = grpc_unpack(&cpuadvisor__advice__descriptor, message);
    AUTO_ROWS struct rows rows = { 0 };

    if (!advice)
        return error_set(err, EBADMSG, "it does not decode as advice");
    for (size_t i = 0; i < advice->n_entries; i++)
        if (read_entry(advice->entries[i]->key, advice->entries[i]->value, view, &rows, err) < 0)
            return -err->code;
    rows_append(out, &rows, ROWS(advice));
    return 0;
}
