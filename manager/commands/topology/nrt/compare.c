/* Questions about two states of one node. */
#include "nrt.h"

static int zone_has_gone(const struct nrt_zone *zone, struct error *err)
{
    return error_set(err, ENOENT, "zone %s is missing", zone->name);
}

static int diff_zone(const char *node, const struct nrt_zone *before, const struct nrt_zone *after,
                     json_t *changes, struct error *err)
{
    NRT_RESOURCE_EACH (before, old) {
        const struct nrt_resource *new = nrt_find_resource(after, old->name);
        if (!new)
            return error_set(err, ENOENT, "zone %s: %s is missing", before->name, old->name);
        if (old != nrt_find_resource(before, old->name) ||
            old->available.nano == new->available.nano)
            continue;
        json_array_append_new(changes, json_pack("{ss,ss,ss,so,so}", "node", node, "zone",
                                                 before->name, "resource", old->name, "before",
                                                 quantity_json(old->available), "after",
                                                 quantity_json(new->available)));
    }
    return 0;
}

int nrt_diff(const struct nrt *before, const struct nrt *after, json_t *changes, struct error *err)
{
    NRT_ZONE_EACH (before, old) {
        const struct nrt_zone *new = nrt_find_zone(after, old->name);
        if (!new)
            return zone_has_gone(old, err);
        if (diff_zone(before->name, old, new, changes, err) < 0)
            return -err->code;
    }
    return 0;
}

/* Returns 1 if the zone lost at least the requests, and 0 if not or if it never listed one. */
static int has_paid(const struct nrt_zone *before, const struct nrt_zone *after,
                    const struct nrt_consumption *consumed, struct error *err)
{
    bool paid = true;
    const char *name;
    json_t *amount;

    json_object_foreach (consumed->requests, name, amount) {
        const struct nrt_resource *old = nrt_usable_resource(before, name);
        const struct nrt_resource *new = nrt_usable_resource(after, name);
        struct quantity requested;

        if (!nrt_is_charged(consumed, name))
            continue;
        if (old && !new)
            return error_set(err, ENOENT, "%s is missing", name);
        quantity_from_json(amount, &requested);
        paid &= old && new->available.nano <= old->available.nano - requested.nano;
    }
    return paid;
}

bool nrt_is_charged(const struct nrt_consumption *consumed, const char *resource)
{
    return consumed->guaranteed || !(text_equal(resource, "cpu") || text_equal(resource, "memory"));
}

int nrt_find_payer(const struct nrt *before, const struct nrt *after,
                   const struct nrt_consumption *consumed, const struct nrt_zone **payer,
                   struct error *err)
{
    *payer = NULL;
    NRT_ZONE_EACH (before, old) {
        const struct nrt_zone *new = nrt_find_zone(after, old->name);
        if (!new) /* also with --scope node, where a lost zone would look like consumption */
            return zone_has_gone(old, err);
        int paid = has_paid(old, new, consumed, err);
        if (paid < 0)
            return error_wrap(err, "zone %s", old->name);
        if (paid && old->holds_pods && !*payer)
            *payer = old;
    }
    if (consumed->whole_node) {
        bool paid = before->total.resource_count > 0 &&
                    has_paid(&before->total, &after->total, consumed, err) > 0;
        *payer = paid ? &before->total : NULL;
    }
    return 0;
}

static bool is_empty(const json_t *json)
{
    return !json_is_number(json) && !json_string_length(json) && !json_array_size(json) &&
           !json_object_size(json);
}

static bool same_at(const json_t *a, const json_t *b, const char *path)
{
    const json_t *first = json_at(a, path), *second = json_at(b, path);
    return json_equal(first, second) || (is_empty(first) && is_empty(second));
}

/* Whether `b` has each of the resources of `a`, with the same figures. */
static bool has_resources_of(const struct nrt_zone *a, const struct nrt_zone *b)
{
    NRT_RESOURCE_EACH (a, listed) {
        const struct nrt_resource *mine = nrt_find_resource(a, listed->name);
        const struct nrt_resource *other = nrt_find_resource(b, listed->name);
        if (!other || mine->capacity.nano != other->capacity.nano ||
            mine->allocatable.nano != other->allocatable.nano ||
            mine->available.nano != other->available.nano)
            return false;
    }
    return true;
}

static bool same_zone(const struct nrt_zone *a, const struct nrt_zone *b)
{
    static const char *const paths[] = { "type", "parent", "costs", "attributes",
                                         "resources.reservedCPUNums" };

    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (!same_at(a->json, b->json, paths[i]))
            return false;
    return has_resources_of(a, b) && has_resources_of(b, a);
}

bool nrt_same(const struct nrt *a, const struct nrt *b)
{
    bool attributes = a->version->has_attributes && b->version->has_attributes;

    if (a->zone_count != b->zone_count || !json_equal(a->policies, b->policies) ||
        (attributes && !json_equal(a->attributes, b->attributes)) ||
        !same_at(a->json, b->json, "craneManagerPolicy.cpuManagerPolicy"))
        return false;
    NRT_ZONE_EACH (a, zone) {
        const struct nrt_zone *other = nrt_find_zone(b, zone->name);
        if (!other || !same_zone(zone, other))
            return false;
    }
    return true;
}
