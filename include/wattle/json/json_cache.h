/*
 * Parses texts that have much in common: the versions of one object, or thousands of similar ones.
 * A part whose text has been seen before is not parsed again, and its value is shared. So the
 * results must not be changed.
 */
#pragma once

#include <xxhash.h>

#include "wattle/json/json.h"

/* All zeros is an empty cache. */
struct json_cache {
    struct cached_value *values; /* each after those that it holds */
    size_t count, capacity;
    uint32_t *slots; /* by hash, with linear probing: 1 + an index into `values`, or 0 */
    size_t slot_count;
};

/* Stands for a text in comparisons. Each process has a seed that the text's author cannot know. */
XXH128_hash_t json_text_hash(const char *text, size_t bytes);

/* Returns a new reference, or NULL if the text is not JSON. */
json_t *json_cache_parse(struct json_cache *cache, const char *text, size_t bytes);

/* Frees the values that nobody else holds. It looks at every value. */
void json_cache_sweep(struct json_cache *cache);
void json_cache_free(struct json_cache *cache);
