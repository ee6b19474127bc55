/* Parses only some fields of a JSON text, and within limits. */
#pragma once

#include "wattle/base/error.h"
#include "wattle/base/text.h"
#include "wattle/json/json.h"

/*
 * Parses only `paths` of a value, as for json_project(), or all of it if `paths` is NULL. Returns
 * NULL with EBADMSG if the text is not JSON, and with EFBIG if it is past a limit, Wattle's or
 * jansson's.
 */
json_t *json_parse_fields(const char *text, size_t bytes, const char *const *paths,
                          struct error *err);

/* The unchecked text of only those fields and `more_paths`, if any. Empty if it passes 8 MiB. */
struct buffer json_cut_fields(const char *text, size_t bytes, const char *const *paths,
                              const char *const *more_paths);

/* The size of the first value in a text, counted without parsing or checking it. */
struct json_extent {
    size_t values, collections, depth;
};

struct json_extent json_measure(const char *text, size_t bytes);
