/* Kubernetes objects repeat each other, and jansson takes 10 to 30 times the size of their text. */
#include <stdlib.h>
#include <xxhash.h>

#include "wattle/base/text.h"
#include "wattle/json/json.h"

enum { SLOTS = 8192 };

/* Holds the latest of the values whose hash leads here. */
struct json_pool_slot {
    uint64_t hash;
    json_t *json;
};

static uint64_t mix(uint64_t hash, uint64_t part)
{
    return XXH3_64bits_withSeed(&part, sizeof part, hash);
}

/* Returns a reference to the pool's value, and mixes its hash into the parent's. */
static json_t *share(struct json_pool *pool, json_t *json, uint64_t *parent_hash)
{
    /* Another holder may have borrowed its parts, which must then not be replaced. */
    if ((json_is_object(json) || json_is_array(json)) && json->refcount > 1) {
        *parent_hash = mix(*parent_hash, (uintptr_t)json);
        return json_incref(json);
    }

    uint64_t hash = json_is_string(json)
                        ? text_hash(json_string_value(json))
                        : mix(json_typeof(json), (uint64_t)json_integer_value(json));

    JSON_EACH (json, item)
        json_array_set_new(json, item_index, share(pool, item, &hash));
    for (void *member = json_object_iter(json); member;
         member = json_object_iter_next(json, member)) {
        hash = mix(hash, text_hash(json_object_iter_key(member)));
        json_object_iter_set_new(json, member, share(pool, json_object_iter_value(member), &hash));
    }
    *parent_hash = mix(*parent_hash, hash);

    /* The hashes tell apart two orders of the same keys, which json_equal() does not. */
    struct json_pool_slot *slot = &pool->slots[hash % SLOTS];
    if (slot->hash != hash || !json_equal(slot->json, json)) {
        json_decref(slot->json);
        *slot = (struct json_pool_slot){ hash, json_incref(json) };
    }
    return json_incref(slot->json);
}

json_t *json_share(struct json_pool *pool, json_t *json)
{
    AUTO_JSON json_t *stolen = json;
    uint64_t hash = 0;

    if (!pool->slots)
        pool->slots = xcalloc(SLOTS, sizeof *pool->slots);
    return stolen ? share(pool, stolen, &hash) : NULL;
}

void json_pool_free(struct json_pool *pool)
{
    for (size_t i = 0; pool->slots && i < SLOTS; i++)
        json_decref(pool->slots[i].json);
    free(pool->slots);
}
