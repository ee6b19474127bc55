/* The objects of both groups, decoded into one form. */
#include <stdlib.h>

#include "nrt.h"
#include "wattle/json/decode.h"

static int decode_quantity(json_t *value, void *out, struct decoder *decoder)
{
    int result = quantity_from_json(value, out);
    if (result == 0)
        return 0;

    AUTO_FREE char *found = json_compact(value);
    return decode_fail(decoder, "%.80s is %s", found,
                       result == -ERANGE ? "too large" : "not a quantity such as 4, 500m or 8Gi");
}

/* Returns NULL past the limit. */
static struct nrt_resource *add_resource(struct nrt_zone *zone, const char *name)
{
    if (zone->resource_count == MAX_NRT_RESOURCES)
        return NULL;
    zone->resources = check_alloc(
        reallocarray(zone->resources, zone->resource_count + 1, sizeof *zone->resources));
    zone->resources[zone->resource_count] = (struct nrt_resource){ .name = name };
    return &zone->resources[zone->resource_count++];
}

static struct nrt_resource *ensure_resource(struct nrt_zone *zone, const char *name)
{
    const struct nrt_resource *found = nrt_find_resource(zone, name);
    return found ? &zone->resources[found - zone->resources] : add_resource(zone, name);
}

static int too_many_resources(struct decoder *decoder)
{
    return decode_fail(decoder, "more than the limit of %d resources", MAX_NRT_RESOURCES);
}

static int decode_k8s_resource(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "name", decode_text, offsetof(struct nrt_resource, name), REQUIRED },
        { "capacity", decode_quantity, offsetof(struct nrt_resource, capacity), REQUIRED },
        { "allocatable", decode_quantity, offsetof(struct nrt_resource, allocatable), REQUIRED },
        { "available", decode_quantity, offsetof(struct nrt_resource, available), REQUIRED },
        { 0 },
    };
    struct nrt_resource *resource = add_resource(out, "");

    return resource ? decode_fields(value, fields, resource, decoder) : too_many_resources(decoder);
}

static int decode_capacity(const char *key, json_t *value, void *out, struct decoder *decoder)
{
    struct nrt_resource *resource = ensure_resource(out, key);
    return resource ? decode_quantity(value, &resource->capacity, decoder)
                    : too_many_resources(decoder);
}

static int decode_allocatable(const char *key, json_t *value, void *out, struct decoder *decoder)
{
    struct nrt_resource *resource = ensure_resource(out, key);

    if (!resource)
        return too_many_resources(decoder);
    int result = decode_quantity(value, &resource->allocatable, decoder);
    resource->available = resource->allocatable;
    return result;
}

static int decode_capacities(json_t *value, void *out, struct decoder *decoder)
{
    return decode_map(value, decode_capacity, out, decoder);
}

static int decode_allocatables(json_t *value, void *out, struct decoder *decoder)
{
    return decode_map(value, decode_allocatable, out, decoder);
}

static int decode_crane_resources(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "capacity", decode_capacities, 0, OPTIONAL },
        { "allocatable", decode_allocatables, 0, OPTIONAL },
        { 0 },
    };
    return decode_fields(value, fields, out, decoder);
}

static int decode_k8s_resources(json_t *value, void *out, struct decoder *decoder)
{
    return decode_list(value, decode_k8s_resource, out, decoder);
}

static void add_to(struct quantity *sum, struct quantity part)
{
    sum->nano += part.nano;
    sum->binary |= part.binary;
}

/* Adds the zone's resource names to the total. add_to_total() sums them once zones are linked. */
static int name_in_total(struct nrt *nrt, const struct nrt_zone *zone, struct decoder *decoder)
{
    NRT_RESOURCE_EACH (zone, resource)
        if (!ensure_resource(&nrt->total, resource->name))
            return too_many_resources(decoder);
    return 0;
}

static void add_to_total(struct nrt *nrt, const struct nrt_zone *zone)
{
    NRT_RESOURCE_EACH (zone, resource) {
        if (resource->part_of)
            continue;
        struct nrt_resource *total = ensure_resource(&nrt->total, resource->name);
        add_to(&total->capacity, resource->capacity);
        add_to(&total->allocatable, resource->allocatable);
        add_to(&total->available, resource->available);
    }
}

static int decode_zone(json_t *value, void *out, struct decoder *decoder)
{
    struct nrt *nrt = out;
    struct nrt_zone *zone = &nrt->zones[nrt->zone_count++];
    bool crane = nrt->version->group == NRT_CRANE;
    const struct field fields[] = {
        { "name", decode_name, offsetof(struct nrt_zone, name), REQUIRED },
        { "type", decode_text, offsetof(struct nrt_zone, type), REQUIRED },
        { "parent", decode_text, offsetof(struct nrt_zone, parent_name), OPTIONAL },
        { "resources", crane ? decode_crane_resources : decode_k8s_resources, 0, OPTIONAL },
        { 0 },
    };

    *zone = (struct nrt_zone){
        .parent_name = "",
        .json = value,
        .resources = xcalloc(1, sizeof *zone->resources),
    };
    if (decode_fields(value, fields, zone, decoder) < 0)
        return zone->name ? error_wrap(&decoder->err, "zone %s", zone->name) : -EINVAL;
    if (nrt_find_zone(nrt, zone->name) != zone)
        return decode_fail_at(decoder, "name", "another zone is called %s too", zone->name);
    return name_in_total(nrt, zone, decoder);
}

static int decode_zones(json_t *value, void *out, struct decoder *decoder)
{
    if (json_array_size(value) > MAX_ZONES)
        return decode_fail(decoder, "more than the limit of %d", MAX_ZONES);
    return decode_list(value, decode_zone, out, decoder);
}

static int decode_k8s_attribute(json_t *value, void *out, struct decoder *decoder)
{
    struct attribute {
        const char *name, *value;
    } attribute = { "", "" };
    static const struct field fields[] = {
        { "name", decode_text, offsetof(struct attribute, name), REQUIRED },
        { "value", decode_text, offsetof(struct attribute, value), REQUIRED },
        { 0 },
    };

    if (decode_fields(value, fields, &attribute, decoder) < 0)
        return *attribute.name ? error_wrap(&decoder->err, "attribute %.80s", attribute.name)
                               : -EINVAL;
    json_object_set_new(out, attribute.name, json_string(attribute.value));
    return 0;
}

static int decode_attributes(json_t *value, void *out, struct decoder *decoder)
{
    struct nrt *nrt = out;
    json_t *map = NULL;

    if (nrt->version->group == NRT_K8S)
        return decode_list(value, decode_k8s_attribute, nrt->attributes, decoder);
    int result = decode_text_map(value, (void *)&map, decoder);
    json_object_update(nrt->attributes, map);
    return result;
}

static int decode_policy(json_t *value, void *out, struct decoder *decoder)
{
    const char *word;

    json_array_append(((struct nrt *)out)->policies, value);
    return decode_text(value, (void *)&word, decoder);
}

static int decode_k8s_policies(json_t *value, void *out, struct decoder *decoder)
{
    return decode_list(value, decode_policy, out, decoder);
}

static int decode_crane_policies(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "topologyManagerPolicy", decode_policy, 0, OPTIONAL },
        { 0 },
    };
    return decode_fields(value, fields, out, decoder);
}

static int decode_annotations(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { FINGERPRINT_ANNOTATION, decode_text, offsetof(struct nrt, fingerprint), OPTIONAL },
        { 0 },
    };
    return decode_fields(value, fields, out, decoder);
}

static int decode_metadata(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "name", decode_name, offsetof(struct nrt, name), REQUIRED },
        { "annotations", decode_annotations, 0, OPTIONAL },
        { 0 },
    };
    return decode_fields(value, fields, out, decoder);
}

int nrt_decode(json_t *json, const struct nrt_version *version, struct nrt *out, struct error *err)
{
    static const struct field k8s_fields[] = {
        { "metadata", decode_metadata, 0, REQUIRED },
        { "topologyPolicies", decode_k8s_policies, 0, OPTIONAL },
        { "attributes", decode_attributes, 0, OPTIONAL },
        { "zones", decode_zones, 0, REQUIRED },
        { 0 },
    };
    static const struct field crane_fields[] = {
        { "metadata", decode_metadata, 0, REQUIRED },
        { "craneManagerPolicy", decode_crane_policies, 0, OPTIONAL },
        { "attributes", decode_attributes, 0, OPTIONAL },
        { "zones", decode_zones, 0, OPTIONAL },
        { 0 },
    };
    size_t zones = MIN(json_array_size(json_at(json, "zones")), MAX_ZONES);
    bool crane = version->group == NRT_CRANE;
    struct decoder decoder = { 0 };

    *out = (struct nrt){
        .json = json_incref(json),
        .version = version,
        .fingerprint = "",
        .attributes = json_object(),
        .policies = json_array(),
        .zones = xcalloc(zones, sizeof *out->zones),
        .total.resources = xcalloc(1, sizeof *out->total.resources),
    };
    if (decode_fields(json, crane ? crane_fields : k8s_fields, out, &decoder) < 0 ||
        nrt_link_zones(out, &decoder.err) < 0) {
        nrt_free(out);
        *err = decoder.err;
        return -EINVAL;
    }
    NRT_ZONE_EACH (out, zone)
        add_to_total(out, zone);

    const char *fingerprint = json_label(out->attributes, "nodeTopologyPodsFingerprint");
    out->fingerprint = *fingerprint ? fingerprint : out->fingerprint;
    out->total.name = out->name;
    if (crane && json_array_size(out->policies) == 0) /* the CRD's default */
        json_array_append_new(out->policies, json_string("SingleNUMANodePodLevel"));
    return 0;
}

void nrt_free(struct nrt *nrt)
{
    NRT_ZONE_EACH (nrt, zone)
        free(zone->resources);
    free(nrt->zones);
    free(nrt->total.resources);
    json_decref(nrt->policies);
    json_decref(nrt->attributes);
    json_decref(nrt->json);
}
