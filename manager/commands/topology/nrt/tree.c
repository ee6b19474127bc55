/* Zones within zones. A parent's figures include those of its children. */
#include "nrt.h"

#define ANCESTORS_EACH(zone, above) \
    for (struct nrt_zone *above = (zone)->parent; above; (above) = (above)->parent)

static bool is_numa_node(const struct nrt_zone *zone)
{
    return text_equal(zone->type, "Node");
}

static int check_depth(const struct nrt_zone *zone, struct error *err)
{
    unsigned depth = 0;

    ANCESTORS_EACH (zone, above) {
        if (above == zone)
            return error_set(err, EINVAL, "zone %s: parent: the zone lies within itself",
                             zone->name);
        if (++depth > MAX_NRT_ANCESTORS)
            return error_set(
                err, EINVAL,
                "zone %s: parent: a cycle, or more than the limit of %d zones above it", zone->name,
                MAX_NRT_ANCESTORS);
    }
    return 0;
}

/* The entry for a resource in the nearest ancestor that lists it, or NULL. */
static struct nrt_resource *find_above(const struct nrt_zone *zone, const char *name)
{
    ANCESTORS_EACH (zone, above) {
        const struct nrt_resource *found = nrt_find_resource(above, name);
        if (found)
            return &above->resources[found - above->resources];
    }
    return NULL;
}

static void link_resources(struct nrt_zone *zone)
{
    for (size_t i = 0; i < zone->resource_count; i++) {
        struct nrt_resource *whole = find_above(zone, zone->resources[i].name);
        zone->resources[i].part_of = whole;
        if (whole)
            whole->divided = true;
    }
}

/* A NUMA node stays whole although it lists its cores. Any other parent only groups zones. */
static void mark_pod_zones(struct nrt *nrt)
{
    struct nrt_zone *end = nrt->zones + nrt->zone_count;

    for (struct nrt_zone *zone = nrt->zones; zone < end; zone++)
        zone->holds_pods = true;
    for (struct nrt_zone *zone = nrt->zones; zone < end; zone++)
        ANCESTORS_EACH (zone, above)
            if (zone->resource_count > 0 && (is_numa_node(zone) || !is_numa_node(above)))
                above->holds_pods = false;
    for (struct nrt_zone *zone = nrt->zones; zone < end; zone++)
        ANCESTORS_EACH (zone, above)
            zone->holds_pods &= !above->holds_pods;
}

int nrt_link_zones(struct nrt *nrt, struct error *err)
{
    for (struct nrt_zone *zone = nrt->zones; zone < nrt->zones + nrt->zone_count; zone++) {
        const struct nrt_zone *parent =
            *zone->parent_name ? nrt_find_zone(nrt, zone->parent_name) : NULL;
        zone->parent = parent ? &nrt->zones[parent - nrt->zones] : NULL;
    }
    NRT_ZONE_EACH (nrt, zone)
        if (check_depth(zone, err) < 0)
            return -err->code;
    for (size_t i = 0; i < nrt->zone_count; i++)
        link_resources(&nrt->zones[i]);
    mark_pod_zones(nrt);
    return 0;
}

size_t nrt_count_pod_zones(const struct nrt *nrt)
{
    size_t count = 0;

    NRT_ZONE_EACH (nrt, zone)
        count += zone->holds_pods;
    return count;
}

const struct nrt_resource *nrt_usable_resource(const struct nrt_zone *zone, const char *name)
{
    const struct nrt_resource *own = nrt_find_resource(zone, name);
    const struct nrt_resource *common = own ? NULL : find_above(zone, name);

    return common && !common->divided ? common : own;
}

struct quantity nrt_room(const struct nrt_resource *resource)
{
    struct quantity least = resource->available;

    for (const struct nrt_resource *whole = resource->part_of; whole; whole = whole->part_of)
        if (whole->available.nano < least.nano)
            least = whole->available;
    return least;
}
