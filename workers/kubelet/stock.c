#include "stock.h"

#include <stdlib.h>

#include "fingerprint.h"
#include "listing.h"

/* NULL for what is granted but was never allocatable. */
static struct stock_row *stock_of(struct rows *out, uint32_t zone, const char *resource, bool add)
{
    ROW_EACH (out, stock, stock)
        if (stock->zone == zone && text_equal(stock->resource, resource))
            return (struct stock_row *)stock;
    if (!add || ROW_COUNT(out, stock) == MAX_STOCKS)
        return NULL;

    struct stock_row *stock = ROW_ADD(out, stock);
    stock->zone = zone;
    TEXT_COPY(stock->resource, resource);
    return stock;
}

/* What spans zones counts in full in each. Returns whether it is in any. */
static bool tally(struct rows *out, const char *resource, const Kubelet__Zones *zones,
                  uint64_t amount, bool granted)
{
    if (!zones || amount == 0)
        return false;
    for (size_t i = 0; i < zones->n_zones; i++) {
        int64_t id = zones->zones[i]->id;
        struct stock_row *stock =
            id >= 0 && id < MAX_ZONES ? stock_of(out, (uint32_t)id, resource, !granted) : NULL;
        if (stock)
            *(granted ? &stock->granted : &stock->allocatable) += amount;
    }
    return zones->n_zones > 0;
}

/* A container and the allocatable resources have these lists alike. */
#define TALLY_ALL(out, holder, granted)                                                          \
    tally_all(out, (holder)->devices, (holder)->n_devices, (holder)->memory, (holder)->n_memory, \
              granted)

static bool tally_all(struct rows *out, Kubelet__Devices *const *devices, size_t device_count,
                      Kubelet__Memory *const *memory, size_t memory_count, bool granted)
{
    bool any = false;

    for (size_t i = 0; i < device_count; i++)
        any |= tally(out, devices[i]->resource, devices[i]->zones, devices[i]->n_ids, granted);
    for (size_t i = 0; i < memory_count; i++)
        any |= tally(out, memory[i]->resource, memory[i]->zones, memory[i]->size_bytes, granted);
    return any;
}

/* Returns whether the pod holds anything in a zone. */
static bool tally_pod(struct rows *out, struct census_row *census, const Kubelet__Pod *pod)
{
    bool any = false;

    for (size_t i = 0; i < pod->n_containers; i++) {
        const Kubelet__Container *container = pod->containers[i];
        add_listed_cpus(&census->granted, container->cpus, container->n_cpus);
        any |= TALLY_ALL(out, container, true) || container->n_cpus > 0;
    }
    return any;
}

static int compare_stocks(const void *a, const void *b)
{
    const struct stock_row *first = a, *second = b;
    int order = COMPARE(first->zone, second->zone);
    return order ? order : strcmp(first->resource, second->resource);
}

void stock_count(const Kubelet__Allocatable *allocatable, const Kubelet__Listing *listing,
                 const struct roster *roster, struct rows *out)
{
    AUTO_FREE uint64_t *hashes = allocate(2 * listing->n_pods, sizeof *hashes);
    struct fingerprint all = { hashes, 0 }, exclusive = { hashes + listing->n_pods, 0 };
    struct census_row *census = ROW_ADD(out, census);
    AUTO_JSON json_t *zoned = json_object();

    add_listed_cpus(&census->allocatable, allocatable->cpus, allocatable->n_cpus);
    TALLY_ALL(out, allocatable, false);
    ROW_EACH (out, stock, stock)
        json_object_set_new(zoned, stock->resource, json_true());

    for (size_t i = 0; i < listing->n_pods; i++) {
        const Kubelet__Pod *pod = listing->pods[i];
        const json_t *tenant;
        enum standing standing = roster_standing(roster, pod, &tenant);
        if (standing == STANDING_FINISHED)
            continue;

        bool holds_any = tally_pod(out, census, pod);
        if (standing == STANDING_STATIC || (tenant && !scheduler_counts(tenant)))
            continue;
        fingerprint_add(&all, pod);
        if (tenant ? scheduler_calls_exclusive(tenant, zoned, holds_any) : holds_any)
            fingerprint_add(&exclusive, pod);
    }
    census->fingerprint_all = fingerprint_finish(&all);
    census->fingerprint_exclusive = fingerprint_finish(&exclusive);
    if (ROW_COUNT(out, stock) > 1)
        qsort(out->of[ROW_stock].items, ROW_COUNT(out, stock), sizeof(struct stock_row),
              compare_stocks);
}

bool stock_omits_tenants(const Kubelet__Listing *listing, const struct rows *tenants)
{
    AUTO_JSON json_t *index = listing_index(listing);

    OBJECT_EACH (tenants, KIND_TENANT, pod)
        if (text_equal(json_text(pod->status, "phase"), "Running") &&
            !listing_find(listing, index, pod))
            return true;
    return false;
}
