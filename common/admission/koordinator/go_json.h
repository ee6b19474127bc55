/*
 * JSON as it was written. jansson alone keeps only the last member of a name, forgets lines, and
 * refuses numbers and escapes that Go's decoder lets through.
 */
#pragma once

#include "wattle/base/error.h"
#include "wattle/json/json.h"

/*
 * `*values` becomes an array of the values in `text`, which has a NUL after its `bytes`. Read their
 * keys and numbers with the functions below. Escaped NULs and lone surrogates become U+FFFD.
 */
int go_json_parse(const char *text, size_t bytes, json_t **values, struct error *err);

const char *go_json_name(const char *key);
uint32_t go_json_line(const char *key);

/* The spelling of a number that is not a short integer, such as 5.0 or 1e999; else NULL. */
const char *go_json_number(const json_t *value);

/* NULL unless the value was written as a string. */
const char *go_json_string(const json_t *value);
