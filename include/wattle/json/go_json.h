/*
 * JSON as it was written. jansson alone keeps only the last member of a name, forgets lines, and
 * refuses numbers and escapes that Go's decoder lets through.
 */
#pragma once

#include "wattle/base/error.h"
#include "wattle/base/text.h"
#include "wattle/json/json.h"

/* The values of a text, one after another. NULs and lone surrogates become U+FFFD. */
struct go_json {
    struct buffer marked;
    const char *next;
};

#define AUTO_GO_JSON __attribute__((cleanup(go_json_close)))

int go_json_open(struct go_json *stream, const char *text, size_t bytes, struct error *err);
void go_json_close(struct go_json *stream);

/*
 * `*value` becomes NULL after the last. Read its keys and numbers with the functions below. One
 * that is past a limit fails with -EFBIG.
 */
int go_json_next(struct go_json *stream, size_t most_values, json_t **value, struct error *err);

/* `*values` becomes an array of them all; after an error, of those before it. */
int go_json_parse(const char *text, size_t bytes, json_t **values, struct error *err);

const char *go_json_name(const char *key);
uint32_t go_json_line(const char *key);

/* The spelling of a number that is not a short integer, such as 5.0 or 1e999; else NULL. */
const char *go_json_number(const json_t *value);

/* NULL unless it was written as a string. */
const char *go_json_string(const json_t *value);
