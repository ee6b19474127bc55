/* The objects that exist, with the nodes indexed by label and by hardware. */
#include <stdlib.h>

#include "node_set.h"
#include "wattle/selector.h"

enum { WORD_BITS = 64 };

static void index_nodes(struct world *world)
{
    const char *key;
    json_t *value;
    json_int_t count = 0;

    world->numbers = json_object();
    world->by_label = json_object();
    OBJECT_EACH (&world->objects, KIND_NODE, node) {
        json_t *number = json_integer(count++);
        json_object_foreach (node->labels, key, value)
            json_array_append(json_ensure(json_ensure(world->by_label, key, json_object),
                                          json_label(node->labels, key), json_array),
                              number);
        json_object_set_new(world->numbers, node->name, number);
    }
}

static void index_hardware(struct world *world)
{
    world->hardware = json_object();
    OBJECT_EACH (&world->objects, KIND_POWER_NODE, power_node) {
        json_t *facts = json_at(power_node->status, "hardware");
        json_t *number = json_object_get(world->numbers, power_node->name);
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
    if (same_nodes) {
        world.numbers = json_incref(same_nodes->numbers);
        world.by_label = json_incref(same_nodes->by_label);
    } else {
        index_nodes(&world);
    }
    index_hardware(&world);
    return world;
}

void world_free(struct world *world)
{
    rows_free(&world->objects);
    json_decref(world->numbers);
    json_decref(world->by_label);
    json_decref(world->hardware);
}

struct node_set node_set_new(const struct world *world)
{
    size_t word_count = world->objects.of[KIND_NODE].count / WORD_BITS + 1;
    return (struct node_set){ allocate(word_count, sizeof(uint64_t)), word_count };
}

void node_set_free(struct node_set *set)
{
    free(set->words);
}

static void add(struct node_set *set, const json_t *number)
{
    size_t at = (size_t)json_integer_value(number);
    set->words[at / WORD_BITS] |= UINT64_C(1) << at % WORD_BITS;
}

static void add_all(struct node_set *set, const json_t *numbers)
{
    JSON_EACH (numbers, number)
        add(set, number);
}

static void narrow(struct node_set *set, const struct node_set *having, bool negated)
{
    for (size_t i = 0; i < set->word_count; i++)
        set->words[i] &= negated ? ~having->words[i] : having->words[i];
}

static void narrow_by_requirement(const struct world *world, json_t *requirement,
                                  struct node_set *set)
{
    const struct operation *operation = requirement_operation(requirement);
    json_t *by_value = json_object_get(world->by_label, json_text(requirement, "key")), *numbers;
    AUTO_NODE_SET struct node_set having = node_set_new(world);
    const char *value;

    JSON_EACH (json_at(requirement, "values"), listed)
        add_all(&having, json_object_get(by_value, json_string_value(listed)));
    if (!operation->takes_values)
        json_object_foreach (by_value, value, numbers)
            add_all(&having, numbers);
    narrow(set, &having, operation->negated);
}

struct node_set node_set_select(const struct world *world, json_t *selector, const char *name)
{
    json_t *labels = json_at(selector, "matchLabels"), *value;
    size_t count = world->objects.of[KIND_NODE].count;
    struct node_set set = node_set_new(world);
    const char *key;

    if (selector) {
        memset(set.words, 0xff, set.word_count * sizeof *set.words);
        set.words[count / WORD_BITS] = (UINT64_C(1) << count % WORD_BITS) - 1;
    }
    json_object_foreach (labels, key, value) {
        AUTO_NODE_SET struct node_set having = node_set_new(world);
        add_all(&having,
                json_object_get(json_object_get(world->by_label, key), json_string_value(value)));
        narrow(&set, &having, false);
    }
    JSON_EACH (json_at(selector, "matchExpressions"), requirement)
        narrow_by_requirement(world, requirement, &set);
    if (json_object_get(world->numbers, name))
        add(&set, json_object_get(world->numbers, name));
    return set;
}

void node_set_merge(struct node_set *set, const struct node_set *other)
{
    for (size_t i = 0; i < set->word_count; i++)
        set->words[i] |= other->words[i];
}

size_t node_set_first_common(const struct node_set *a, const struct node_set *b)
{
    for (size_t i = 0; i < a->word_count; i++)
        if (a->words[i] & b->words[i])
            return i * WORD_BITS + (size_t)__builtin_ctzll(a->words[i] & b->words[i]);
    return NO_NODE;
}

bool node_set_has_any(const struct node_set *set, const json_t *numbers)
{
    JSON_EACH (numbers, number) {
        size_t at = (size_t)json_integer_value(number);
        if (set->words[at / WORD_BITS] >> at % WORD_BITS & 1)
            return true;
    }
    return false;
}
