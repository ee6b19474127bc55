/*
 * Decides whether any set of labels can match two selectors. A selector is a conjunction of tests
 * on single keys, so the answer is found key by key, in linear time once the tests are sorted.
 */
#pragma once

#include "wattle/json/json.h"

/* Numbers for the keys and values of a group of selectors. */
struct symbols {
    json_t *numbers, *texts;
};

enum { NO_SYMBOL = 0 }; /* as a value: the label is absent */

#define AUTO_SYMBOLS __attribute__((cleanup(symbols_free)))

struct symbols symbols_new(void);
void symbols_free(struct symbols *symbols);
uint32_t symbol_for(struct symbols *symbols, const char *text);
const char *symbol_text(const struct symbols *symbols, uint32_t symbol);

/* All that a selector asks of one key. */
struct term {
    uint32_t key;
    bool may_lack;
    bool excluding;         /* true: any value but `values` matches; false: only `values` */
    const uint32_t *values; /* ascending */
    size_t count;
};

/* The sets of labels that a selector matches. */
struct region {
    struct term *terms; /* by ascending key */
    size_t count;
    bool empty; /* the selector contradicts itself */
    uint32_t *storage;
};

/* The selector must be valid. NULL matches nothing. */
struct region region_of(json_t *selector, struct symbols *symbols);
void region_free(struct region *region);

bool term_allows(const struct term *term, uint32_t value);
bool regions_overlap(const struct region *a, const struct region *b);

/* The fewest labels that lie in two regions which overlap. */
json_t *regions_example(const struct region *a, const struct region *b,
                        const struct symbols *symbols);
