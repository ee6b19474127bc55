#include "overlap.h"

#include <stdlib.h>

#include "wattle/base/text.h"
#include "wattle/kube/selector.h"

#define UNLISTED_VALUE UINT32_MAX /* stands for any that no selector mentions */

struct symbols symbols_new(void)
{
    return (struct symbols){ json_object(), json_pack("[n]") };
}

void symbols_free(struct symbols *symbols)
{
    json_decref(symbols->numbers);
    json_decref(symbols->texts);
}

uint32_t symbol_for(struct symbols *symbols, const char *text)
{
    uint32_t symbol = (uint32_t)json_integer_value(json_object_get(symbols->numbers, text));

    if (symbol != NO_SYMBOL)
        return symbol;
    symbol = (uint32_t)json_array_size(symbols->texts);
    json_object_set_new(symbols->numbers, text, json_integer(symbol));
    json_array_append_new(symbols->texts, json_string(text));
    return symbol;
}

const char *symbol_text(const struct symbols *symbols, uint32_t symbol)
{
    return json_string_value(json_array_get(symbols->texts, symbol));
}

/* A requirement has one occurrence of its key with NO_SYMBOL, and one with each of its values. */
struct occurrence {
    uint32_t key, value, requirement;
    bool negated;
    bool confining; /* only the listed values match: In and DoesNotExist */
};

static int compare_occurrences(const void *first, const void *second)
{
    const struct occurrence *a = first, *b = second;
    int order = COMPARE(a->key, b->key);
    order = order ? order : COMPARE(a->value, b->value);
    return order ? order : COMPARE(a->requirement, b->requirement);
}

static void add_occurrence(struct buffer *out, struct occurrence occurrence, uint32_t value)
{
    occurrence.value = value;
    buffer_add(out, &occurrence, sizeof occurrence);
}

static void list_occurrences(json_t *selector, struct symbols *symbols, struct buffer *out)
{
    json_t *labels = json_at(selector, "matchLabels"), *value;
    const char *key;

    json_object_foreach (labels, key, value) {
        struct occurrence occurrence = { symbol_for(symbols, key), .confining = true };
        add_occurrence(out, occurrence, NO_SYMBOL);
        add_occurrence(out, occurrence, symbol_for(symbols, json_label(labels, key)));
    }
    JSON_EACH (json_at(selector, "matchExpressions"), requirement) {
        const struct operation *operation = requirement_operation(requirement);
        struct occurrence occurrence = {
            .key = symbol_for(symbols, json_text(requirement, "key")),
            .requirement = (uint32_t)requirement_index + 1,
            .negated = operation->negated,
            .confining = operation->negated != operation->takes_values,
        };
        add_occurrence(out, occurrence, NO_SYMBOL);
        JSON_EACH (json_at(requirement, "values"), listed)
            add_occurrence(out, occurrence, symbol_for(symbols, json_string_value(listed)));
    }
}

/* Folds the sorted occurrences of one key into a term, and returns where they end. */
static const struct occurrence *fold(const struct occurrence *at, const struct occurrence *end,
                                     uint32_t *values, struct term *term)
{
    size_t confining = 0;

    *term = (struct term){ .key = at->key, .may_lack = true, .values = values };
    for (; at < end && at->key == term->key && at->value == NO_SYMBOL; at++) {
        term->may_lack &= at->negated;
        confining += at->confining;
    }
    term->excluding = confining == 0;

    while (at < end && at->key == term->key) {
        const struct occurrence *first = at;
        size_t listing = 0;
        bool excluded = false;
        for (; at < end && at->key == first->key && at->value == first->value; at++) {
            excluded |= at->negated;
            listing += at == first || at->requirement != at[-1].requirement;
        }
        if (term->excluding || (!excluded && listing == confining))
            values[term->count++] = first->value;
    }
    return at;
}

struct region region_of(json_t *selector, struct symbols *symbols)
{
    AUTO_BUFFER struct buffer list = { 0 };

    list_occurrences(selector, symbols, &list);
    size_t count = list.length / sizeof(struct occurrence);
    if (count == 0)
        return (struct region){ .empty = !selector };
    qsort(list.data, count, sizeof(struct occurrence), compare_occurrences);

    struct region region = { .terms = xcalloc(count, sizeof(struct term)),
                             .storage = xcalloc(count, sizeof(uint32_t)) };
    const struct occurrence *first = (const struct occurrence *)list.data;
    for (const struct occurrence *at = first; at < first + count;) {
        struct term *term = &region.terms[region.count++];
        at = fold(at, first + count, region.storage + (at - first), term);
        region.empty |= !term->may_lack && !term->excluding && term->count == 0;
    }
    return region;
}

void region_free(struct region *region)
{
    free(region->terms);
    free(region->storage);
}

bool term_allows(const struct term *term, uint32_t value)
{
    size_t low = 0, high = term->count;

    if (value == NO_SYMBOL)
        return term->may_lack;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (term->values[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return (low < term->count && term->values[low] == value) != term->excluding;
}

/* Looks for a value that both terms allow. An absent label is preferred. */
static bool find_common_value(const struct term *a, const struct term *b, uint32_t *value)
{
    if (a->may_lack && b->may_lack) {
        *value = NO_SYMBOL;
        return true;
    }
    if (a->excluding && b->excluding) {
        *value = UNLISTED_VALUE;
        return true;
    }

    const struct term *fewer = a->excluding || (!b->excluding && b->count < a->count) ? b : a;
    for (size_t i = 0; i < fewer->count; i++) {
        *value = fewer->values[i];
        if (term_allows(fewer == a ? b : a, *value))
            return true;
    }
    return false;
}

bool regions_overlap(const struct region *a, const struct region *b)
{
    uint32_t value;

    if (a->empty || b->empty)
        return false;
    for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
        int order = COMPARE(a->terms[i].key, b->terms[j].key);
        if (order == 0 && !find_common_value(&a->terms[i], &b->terms[j], &value))
            return false;
        i += order <= 0;
        j += order >= 0;
    }
    return true;
}

static json_t *unlisted_text(const struct symbols *symbols)
{
    char text[32] = "any";

    for (unsigned serial = 2; json_object_get(symbols->numbers, text); serial++)
        TEXT_PRINT(text, "any-%u", serial);
    return json_string(text);
}

json_t *regions_example(const struct region *a, const struct region *b,
                        const struct symbols *symbols)
{
    AUTO_JSON json_t *unlisted = unlisted_text(symbols);
    json_t *labels = json_object();

    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        int order = i == a->count   ? 1
                    : j == b->count ? -1
                                    : COMPARE(a->terms[i].key, b->terms[j].key);
        const struct term *one = order <= 0 ? &a->terms[i] : &b->terms[j];
        uint32_t value = NO_SYMBOL;
        find_common_value(one, order == 0 ? &b->terms[j] : one, &value);
        if (value != NO_SYMBOL)
            json_object_set(labels, symbol_text(symbols, one->key),
                            value == UNLISTED_VALUE ? unlisted
                                                    : json_array_get(symbols->texts, value));
        i += order <= 0;
        j += order >= 0;
    }
    return labels;
}
