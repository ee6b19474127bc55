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

/* Compact text, newly allocated. */
char *json_compact(const json_t *json);

bool json_deeper_than(json_t *json, unsigned levels);

/* A copy holding only these dotted paths (NULL-terminated). A path runs through arrays. */
json_t *json_project(json_t *json, const char *const *paths);

/* The merge patch (RFC 7386) that turns one object into another, or NULL if they are equal. */
json_t *json_merge_patch(json_t *from, json_t *to);

/*
 * Appends to a JSON Patch (RFC 6902) the operations that turn one value of the member at `pointer`
 * into another. `from` is NULL if there is no such member yet.
 */
void json_patch_add(json_t *patch, const char *pointer, json_t *from, json_t *to);

/* [0, 1, 2] and "0-2" */
json_t *json_cpu_array(const struct cpus *set);
json_t *json_cpu_list(const struct cpus *set);
