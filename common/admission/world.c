#include "node_set.h"

static void index_hardware(struct world *world)
{
    world->hardware = json_object();
    OBJECT_EACH (&world->objects, KIND_POWER_NODE, power_node) {
        json_t *facts = json_at(power_node->status, "hardware");
        json_t *number = node_number(world, power_node->name);
        if (!facts || !number)
            continue;
        AUTO_FREE char *text = json_compact(facts);
        json_t *model = json_ensure(world->hardware, text, json_object);
        json_object_set(model, "facts", facts);
        json_array_append(json_ensure(model, "nodes", json_array), number);
    }
}

struct world world_make(const struct options *options, const struct rows *objects,
                        const struct world *same_nodes)
{
    struct world world = { .options = options };

    rows_append(&world.objects, objects, WORLD_OBJECTS);
    world.nodes = same_nodes ? node_index_share(same_nodes->nodes) : node_index_make(objects);
    index_hardware(&world);
    return world;
}

void world_free(struct world *world)
{
    rows_free(&world->objects);
    node_index_release(world->nodes);
    json_decref(world->hardware);
}
