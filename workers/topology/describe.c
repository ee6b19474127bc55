#include "describe.h"

#include "wattle/kube/quantity.h"

json_t *describe_zone(const struct layout *layout, const struct zone *zone, const char *prefix)
{
    const uint32_t *distance =
        &layout->distances[(size_t)(zone - layout->zones) * layout->zone_count];
    json_t *described =
        json_pack("{so,ss}", "name", json_sprintf("%s%u", prefix, zone->id), "type", "Node");
    json_t *costs = json_array();

    for (size_t i = 0; i < layout->zone_count; i++)
        if (distance[i])
            json_array_append_new(costs,
                                  json_pack("{so,sI}", "name",
                                            json_sprintf("%s%u", prefix, layout->zones[i].id),
                                            "value", (json_int_t)distance[i]));
    json_set_unless_empty(described, "costs", costs);
    return described;
}

int64_t zone_memory_bytes(const struct layout *layout, const struct zone *zone,
                          const struct object *node)
{
    struct quantity whole;

    if (zone->memory_bytes || layout->zone_count > 1 ||
        quantity_from_json(json_at(node->status, "capacity.memory"), &whole) < 0)
        return zone->memory_bytes;
    return quantity_units(whole);
}
