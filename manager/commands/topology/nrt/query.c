/* Questions about one object: what fits, and what would fill it. */
#include "nrt.h"

int nrt_requests_parse(const char *text, json_t **requests, struct error *err)
{
    const char *name;
    json_t *amount;
    void *next;

    if (quantity_list_parse(text, requests, err) < 0)
        return -err->code;
    json_object_foreach_safe (*requests, next, name, amount)
        if (text_equal(name, "ephemeral-storage") ||
            text_after(name, "management.workload.openshift.io/"))
            json_object_del(*requests, name);
    return 0;
}

const struct nrt_resource *nrt_find_resource(const struct nrt_zone *zone, const char *name)
{
    NRT_RESOURCE_EACH (zone, resource)
        if (text_equal(resource->name, name))
            return resource;
    return NULL;
}

const struct nrt_zone *nrt_find_zone(const struct nrt *nrt, const char *name)
{
    NRT_ZONE_EACH (nrt, zone)
        if (text_equal(zone->name, name))
            return zone;
    return NULL;
}

/* A signed number, after `prefix` or alone. */
static bool zone_id(const char *name, const char *prefix, int64_t *id)
{
    const char *at = text_after(name, prefix) ? name + strlen(prefix) : name;
    bool minus = *at == '-';
    uint64_t size;

    at += minus || *at == '+';
    if (!text_scan_number(&at, INT64_MAX, &size) || *at)
        return false;
    *id = minus ? -(int64_t)size : (int64_t)size;
    return true;
}

const struct nrt_zone *nrt_choose_zone(const struct nrt *nrt, const char *name_or_id)
{
    const struct nrt_zone *named = nrt_find_zone(nrt, name_or_id);
    const char *prefix = nrt->version->group == NRT_CRANE ? "node" : "node-";
    int64_t wanted, id;

    if (named || !zone_id(name_or_id, "node-", &wanted))
        return named;
    NRT_ZONE_EACH (nrt, zone)
        if (zone_id(zone->name, prefix, &id) && id == wanted)
            return zone;
    return NULL;
}

json_t *nrt_available(const struct nrt_zone *zone)
{
    json_t *map = json_object();

    NRT_RESOURCE_EACH (zone, resource)
        json_object_set_new(map, resource->name, quantity_json(resource->available));
    return map;
}

struct quantity nrt_max_allocatable(const struct nrt *nrt, const char *resource)
{
    struct quantity most = { 0 };

    NRT_ZONE_EACH (nrt, zone) {
        const struct nrt_resource *found =
            zone->holds_pods ? nrt_usable_resource(zone, resource) : NULL;
        if (found && found->allocatable.nano > most.nano)
            most = found->allocatable;
    }
    return most;
}

/* What would be left of `room` once `amount` is taken, which may be negative. */
static struct quantity left_after(struct quantity room, const json_t *amount)
{
    struct quantity taken;

    quantity_from_json(amount, &taken);
    return (struct quantity){ room.nano - taken.nano, room.binary || taken.binary };
}

bool nrt_zone_fits(const struct nrt_zone *zone, json_t *requests)
{
    const char *name;
    json_t *amount;

    json_object_foreach (requests, name, amount) {
        const struct nrt_resource *resource = nrt_usable_resource(zone, name);
        if (!resource || left_after(nrt_room(resource), amount).nano < 0)
            return false;
    }
    return true;
}

bool nrt_node_fits(const struct nrt *nrt, json_t *requests)
{
    return nrt->total.resource_count > 0 && nrt_zone_fits(&nrt->total, requests);
}

int nrt_pad_zone(const struct nrt_zone *zone, json_t *leave, json_t *paddings, struct error *err)
{
    AUTO_JSON json_t *padding = json_object();
    const char *name;
    json_t *amount;

    json_object_foreach (leave, name, amount)
        if (!nrt_usable_resource(zone, name))
            return error_set(err, ENOENT, "zone %s lists no %s", zone->name, name);
    json_object_foreach (leave, name, amount) {
        const struct nrt_resource *resource = nrt_usable_resource(zone, name);
        struct quantity surplus = left_after(nrt_room(resource), amount);
        if (surplus.nano < 0)
            return error_set(err, ENOSPC, "not enough resources: zone %s has %s %s, not %s",
                             zone->name, name, quantity_text(nrt_room(resource)).text,
                             json_string_value(amount));
        if (resource == nrt_find_resource(zone, name)) /* an ancestor's is not padded */
            json_object_set_new(padding, name, quantity_json(surplus));
    }
    json_object_set(paddings, zone->name, padding);
    return 0;
}

int nrt_pad_node(const struct nrt *nrt, json_t *leave, json_t *paddings, struct error *err)
{
    AUTO_JSON json_t *nothing = json_pack("{ss,ss}", "cpu", "0", "memory", "0");
    json_t *left = nrt_count_pod_zones(nrt) > 1 ? nothing : leave;

    NRT_ZONE_EACH (nrt, zone) {
        if (!zone->holds_pods)
            continue;
        if (nrt_pad_zone(zone, left, paddings, err) < 0)
            return -err->code;
        left = leave;
    }
    return 0;
}
