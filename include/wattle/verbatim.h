/*
 * JSON as it was written. jansson alone keeps only the last member of a name, forgets lines, and
 * refuses numbers and escapes that Go's decoder lets through.
 */
#pragma once

#include "wattle/error.h"
#include "wattle/json.h"
#include "wattle/text.h"

/* The values of a text, one after another. NULs and lone surrogates become U+FFFD. */
struct verbatim {
    struct buffer marked;
    const char *next;
};

#define AUTO_VERBATIM __attribute__((cleanup(verbatim_close)))

int verbatim_open(struct verbatim *stream, const char *text, size_t bytes, struct error *err);
void verbatim_close(struct verbatim *stream);

/*
 * `*value` becomes NULL after the last. Read its keys and numbers with the functions below. One
 * that is past a limit fails with -EFBIG.
 */
int verbatim_next(struct verbatim *stream, size_t most_values, json_t **value, struct error *err);

/* `*values` becomes an array of them all; after an error, of those before it. */
int verbatim_parse(const char *text, size_t bytes, json_t **values, struct error *err);

const char *verbatim_name(const char *key);
uint32_t verbatim_line(const char *key);

/* The spelling of a number that is not a short integer, such as 5.0 or 1e999; else NULL. */
const char *verbatim_number(const json_t *value);

/* NULL unless it was written as a string. */
const char *verbatim_string(const json_t *value);
