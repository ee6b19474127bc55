/* Splits a collection into its members, so that jansson has to parse only those that are new. */
#include "wattle/json/json_cache.h"

#include <stdlib.h>

#include "scanner.h"

enum {
    SPLIT_LEVELS = 6, /* each level scans the text again */
    KEY_BYTES = 320,  /* enough for a label's */
};

struct cached_value {
    XXH128_hash_t hash;
    json_t *json;
};

XXH128_hash_t json_text_hash(const char *text, size_t bytes)
{
    static uint64_t seed;

    if (!seed)
        seed = random_u64() | 1;
    return XXH3_128bits_withSeed(text, bytes, seed);
}

/* The slot that has the hash, or the empty one where it belongs. */
static uint32_t *slot_of(const struct json_cache *cache, XXH128_hash_t hash)
{
    size_t at = hash.low64 % cache->slot_count;

    while (cache->slots[at] && !XXH128_isEqual(cache->values[cache->slots[at] - 1].hash, hash))
        at = (at + 1) % cache->slot_count;
    return &cache->slots[at];
}

static void make_room(struct json_cache *cache)
{
    cache->capacity = cache->count + cache->count / 2 + 16;
    cache->values =
        check_alloc(reallocarray(cache->values, cache->capacity, sizeof *cache->values));
    free(cache->slots);
    cache->slot_count = cache->capacity + cache->capacity / 3;
    cache->slots = xcalloc(cache->slot_count, sizeof *cache->slots);
    for (size_t i = 0; i < cache->count; i++)
        *slot_of(cache, cache->values[i].hash) = (uint32_t)i + 1;
}

/* The comma or the bracket that ends the member which starts at `at`, or else `end`. */
static const char *end_of_member(const char *at, const char *end)
{
    struct scanner scanner = { 0 };

    while (at < end && (scanner.in_string || (*at != ',' && !closes(*at)))) {
        at += next_token(&scanner, at, end).bytes;
        at += skip_to_depth(&scanner, at, end, 0).bytes;
    }
    return at;
}

/* Returns the text after `"key":`, or NULL unless the key is of plain ASCII, without escapes. */
static const char *read_key(const char *at, const char *end, char key[KEY_BYTES])
{
    size_t length = 0;

    if (at == end || *at++ != '"')
        return NULL;
    while (at < end && *at >= ' ' && *at <= '~' && *at != '"' && *at != '\\' &&
           length < KEY_BYTES - 1)
        key[length++] = *at++;
    key[length] = '\0';
    return end - at >= 2 && at[0] == '"' && at[1] == ':' ? at + 2 : NULL;
}

static json_t *parse(struct json_cache *cache, const char *text, size_t bytes, unsigned levels);

/* NULL unless the text is a compact collection with members. Anything else is left to jansson. */
static json_t *parse_members(struct json_cache *cache, const char *text, size_t bytes,
                             unsigned levels)
{
    bool is_object = *text == '{';
    const char *last = text + bytes - 1;
    AUTO_JSON json_t *collection = is_object ? json_object() : json_array();

    if (*last != (is_object ? '}' : ']'))
        return NULL;
    for (const char *at = text, *end; at < last; at = end) {
        char key[KEY_BYTES];
        const char *value = is_object ? read_key(at + 1, last, key) : at + 1;
        if (!value)
            return NULL;
        end = end_of_member(value, last);
        if (end < last && *end != ',')
            return NULL;

        json_t *member = parse(cache, value, (size_t)(end - value), levels - 1);
        if ((is_object ? json_object_set_new_nocheck(collection, key, member)
                       : json_array_append_new(collection, member)) < 0)
            return NULL;
    }
    return json_incref(collection);
}

static json_t *parse(struct json_cache *cache, const char *text, size_t bytes, unsigned levels)
{
    XXH128_hash_t hash = json_text_hash(text, bytes);
    uint32_t known = cache->slots ? *slot_of(cache, hash) : 0;

    if (known)
        return json_incref(cache->values[known - 1].json);

    json_t *json =
        levels > 0 && bytes > 0 && opens(*text) ? parse_members(cache, text, bytes, levels) : NULL;
    if (!json)
        json = json_loadb(text, bytes, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    if (!json)
        return NULL;

    if (cache->count == cache->capacity)
        make_room(cache);
    cache->values[cache->count++] = (struct cached_value){ hash, json_incref(json) };
    *slot_of(cache, hash) = (uint32_t)cache->count;
    return json;
}

json_t *json_cache_parse(struct json_cache *cache, const char *text, size_t bytes)
{
    return parse(cache, text, bytes, SPLIT_LEVELS);
}

void json_cache_sweep(struct json_cache *cache)
{
    size_t kept = 0;

    /* Backwards, so that a collection lets go of its members before they are looked at. */
    for (size_t i = cache->count; i-- > 0;)
        if (cache->values[i].json->refcount == 1)
            json_decrefp(&cache->values[i].json);
    for (size_t i = 0; i < cache->count; i++)
        if (cache->values[i].json)
            cache->values[kept++] = cache->values[i];
    cache->count = kept;
    make_room(cache);
}

void json_cache_free(struct json_cache *cache)
{
    for (size_t i = 0; i < cache->count; i++)
        json_decref(cache->values[i].json);
    free(cache->values);
    free(cache->slots);
    *cache = (struct json_cache){ 0 };
}
