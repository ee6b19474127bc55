/* Copies the chosen fields out of the text of one value, and holds nothing else of it. */
#pragma once

#include "scanner.h"
#include "wattle/json/json_fields.h"

struct filter {
    const char *const *paths;      /* NULL for all */
    const char *const *more_paths; /* NULL for none */
    struct buffer kept;
    bool overflowed; /* the fields came to more than MAX_DOCUMENT_BYTES, and `kept` is empty */

    /* Private */
    struct scanner scanner;
    enum { AT_VALUE, AT_KEY, COPYING, SKIPPING } state;
    char path[128]; /* of the current member */
    size_t path_bytes;
    struct level {
        size_t path_bytes;
        bool is_array;
    } levels[16]; /* the open collections that lead to one of the paths */
    size_t level_count;
};

/* Takes the next part of the text. */
void filter_add(struct filter *filter, const char *text, size_t bytes);

/* Fails as json_parse_fields() does. */
json_t *filter_parse(const struct filter *filter, struct error *err);
