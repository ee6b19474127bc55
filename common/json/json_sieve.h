/* Copies chosen fields out of JSON text that passes by in pieces, and holds nothing else of it. */
#pragma once

#include "wattle/base/text.h"

/* Where a pass over a text has got to. It finds the structure, and leaves the checks to jansson. */
struct json_scan {
    size_t depth;
    bool in_string, escaped;
};

/* One byte outside of a string, or as much of a string as has arrived. */
struct json_token {
    const char *text;
    size_t bytes;
    char mark;    /* that one byte, or '"' for a part of a string */
    size_t depth; /* of the collections that are open after it */
};

/* `at` must be before `end`. */
struct json_token json_scan_next(struct json_scan *scan, const char *at, const char *end);

enum { SIEVE_LEVELS = 16 };

struct json_sieve {
    const char *const *paths; /* as for json_project() */
    struct buffer kept;
    bool overflowed; /* the fields came to more than MAX_DOCUMENT_BYTES, and `kept` is empty */

    /* Private to json_sieve.c */
    enum { SIEVE_AT_VALUE, SIEVE_AT_KEY, SIEVE_COPYING, SIEVE_SKIPPING } state;
    char path[128]; /* of the current member */
    size_t path_bytes;
    struct sieve_level {
        size_t path_bytes;
        bool is_array;
    } levels[SIEVE_LEVELS]; /* the open collections that lead to one of the paths */
    size_t level_count;
};

/* Takes the tokens of one value, in order. */
void json_sieve_add(struct json_sieve *sieve, struct json_token token);
