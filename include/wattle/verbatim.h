/*
 * JSON as it was written. jansson alone keeps only the last member of a name, forgets lines, and
 * refuses numbers and escapes that Go's decoder lets through.
 */
#pragma once

#include "wattle/error.h"
#include "wattle/json.h"

/*
 * `*values` becomes an array of the values in the text; after an error, of those before it. Read
 * their keys and numbers with the functions below. NULs and lone surrogates become U+FFFD.
 */
int verbatim_parse(const char *text, size_t bytes, json_t **values, struct error *err);

const char *verbatim_name(const char *key);
uint32_t verbatim_line(const char *key);

/* The spelling of a number that is not a short integer, such as 5.0 or 1e999; else NULL. */
const char *verbatim_number(const json_t *value);

/* NULL unless it was written as a string. */
const char *verbatim_string(const json_t *value);
