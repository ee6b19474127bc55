#include "stock.h"

#include <endian.h>
#include <stdlib.h>
#include <xxhash.h>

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

static int compare_hashes(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* As the scheduler plugin works it out from its own list of the node's pods. */
static uint64_t fingerprint(uint64_t *hashes, size_t count)
{
    qsort(hashes, count, sizeof *hashes, compare_hashes);
    for (size_t i = 0; i < count; i++)
        hashes[i] = htole64(hashes[i]);
    return XXH64(hashes, count * sizeof *hashes, 0);
}

static int compare_stocks(const void *a, const void *b)
{
    const struct stock_row *first = a, *second = b;
    int order = COMPARE(first->zone, second->zone);
    return order ? order : strcmp(first->resource, second->resource);
}

void stock_count(const Kubelet__Allocatable *allocatable, const Kubelet__Listing *listing,
                 struct rows *out)
{
    AUTO_FREE uint64_t *all = allocate(listing->n_pods, sizeof *all);
    AUTO_FREE uint64_t *exclusive = allocate(listing->n_pods, sizeof *exclusive);
    struct census_row *census = ROW_ADD(out, census);
    size_t exclusive_count = 0;

    add_listed_cpus(&census->allocatable, allocatable->cpus, allocatable->n_cpus);
    TALLY_ALL(out, allocatable, false);
    for (size_t i = 0; i < listing->n_pods; i++) {
        const Kubelet__Pod *pod = listing->pods[i];
        bool holds_any = false;
        for (size_t k = 0; k < pod->n_containers; k++) {
            const Kubelet__Container *container = pod->containers[k];
            add_listed_cpus(&census->granted, container->cpus, container->n_cpus);
            holds_any |= TALLY_ALL(out, container, true) || container->n_cpus > 0;
        }
        all[i] = XXH64(pod->name, strlen(pod->name),
                       XXH64(pod->namespace_name, strlen(pod->namespace_name), 0));
        if (holds_any)
            exclusive[exclusive_count++] = all[i];
    }
    census->fingerprint_all = fingerprint(all, listing->n_pods);
    census->fingerprint_exclusive = fingerprint(exclusive, exclusive_count);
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
