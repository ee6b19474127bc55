/* Small conveniences over jansson. Like it, they treat NULL as an absent value. */
#pragma once

#include <jansson.h>

#include "wattle/base/cpus.h"

#define AUTO_JSON __attribute__((cleanup(json_decrefp)))

#define JSON_EACH(array, item)                                                        \
    for (json_t * item, **item##_once = &(item); item##_once; item##_once = NULL)     \
        for (size_t item##_index = 0; ((item) = json_array_get(array, item##_index)); \
             item##_index++)

/* Follows a dotted path of keys, such as "metadata.name". */
json_t *json_at(const json_t *json, const char *path);

/* The string at that path, or "". */
const char *json_text(const json_t *json, const char *path);

/* The string under a key that may itself hold dots, or "". */
const char *json_label(const json_t *map, const char *key);

/* The member `key`, which is first made with `create` if it is missing. */
json_t *json_ensure(json_t *object, const char *key, json_t *(*create)(void));

bool json_has_text(const json_t *array, const char *text);

/* Sets a member, unless the value is an empty string, array or object. Steals the value. */
void json_set_unless_empty(json_t *object, const char *key, json_t *value);

/*
 * Parses what an API server sends, which may hold numbers too large for jansson, NULs in keys,
 * nesting too deep for it, or more values than an object may have. Each becomes something that a
 * decoder can refuse by name: one bad field must not stop a whole list.
 */
json_t *json_from_server(const char *text, size_t bytes);

/* The same for one object, which keeps its name whatever else it loses, as a list's items do. */
json_t *json_object_from_server(const char *text, size_t bytes);

typedef void json_item_fn(json_t *item, void *context);

/*
 * The same, but a list's items are parsed one at a time, lent to `each` (which may be NULL) and
 * left out of the result. If that is NULL, the items so far are of a broken list.
 */
json_t *json_stream_from_server(const char *text, size_t bytes, json_item_fn *each, void *context);

/* What the value at the start of a text would hold, found without parsing or checking it. */
struct json_extent {
    const char *end;
    size_t values, collections;
};

struct json_extent json_measure(const char *text, const char *end);

/* Remembers recent values, so that those which come again can share their memory. */
struct json_pool {
    struct json_pool_slot *slots;
};

#define AUTO_JSON_POOL __attribute__((cleanup(json_pool_free)))

/* Steals a value and returns an equal one. No part of either may be changed from then on. */
json_t *json_share(struct json_pool *pool, json_t *json);
void json_pool_free(struct json_pool *pool);

/* Compact text, newly allocated. */
char *json_compact(const json_t *json);

bool json_deeper_than(json_t *json, unsigned levels);

/* A copy holding only these dotted paths (NULL-terminated). A path runs through arrays. */
json_t *json_project(json_t *json, const char *const *paths);

/* The merge patch (RFC 7386) that turns one object into another, or NULL if they are equal. */
json_t *json_merge_patch(json_t *from, json_t *to);

/* [0, 1, 2] and "0-2" */
json_t *json_cpu_array(const struct cpus *set);
json_t *json_cpu_list(const struct cpus *set);
