/* Keeps a section's documents parsed, so that a change to one has only that one parsed again. */
#include <stdlib.h>
#include <xxhash.h>

#include "row_types.h"

struct parsed {
    uint64_t hash;
    const char *text; /* within the section's bytes */
    size_t bytes;
    struct object object;
};

static int compare_parsed(const void *a, const void *b)
{
    const struct parsed *first = a, *second = b;
    int order = COMPARE(first->hash, second->hash);

    order = order ? order : COMPARE(first->object.kind, second->object.kind);
    order = order ? order : COMPARE(first->bytes, second->bytes);
    return order ? order : memcmp(first->text, second->text, first->bytes);
}

static bool parse(struct parsed *document, const struct documents *sorted)
{
    const struct parsed *known = sorted->count ? bsearch(document, sorted->items, sorted->count,
                                                         sizeof *document, compare_parsed)
                                               : NULL;
    json_t *json = known ? json_incref(known->object.json)
                         : json_loadb(document->text, document->bytes, JSON_ALLOW_NUL, NULL);

    if (json)
        document->object = known ? known->object : object_wrap(document->object.kind, json);
    return json != NULL;
}

void documents_update(struct documents *documents, const struct buffer *bytes, row_mask types)
{
    struct documents fresh = { 0 };
    struct record record;
    size_t offset = 0, capacity = 0;

    if (documents->count > 1)
        qsort(documents->items, documents->count, sizeof *documents->items, compare_parsed);
    for (const char *text; (text = rows_next_record(bytes, &offset, &record));) {
        if (!is_document(record.type) || !(types & ROW_BIT(record.type)))
            continue;
        struct parsed document = { XXH3_64bits(text, record.bytes), text, record.bytes,
                                   .object.kind = record.type };
        if (!parse(&document, documents))
            continue;
        if (fresh.count == capacity) {
            capacity = MAX(documents->count + 1, capacity + capacity / 2 + 1);
            fresh.items = check_alloc(reallocarray(fresh.items, capacity, sizeof document));
        }
        fresh.items[fresh.count++] = document;
    }

    for (size_t i = 0; i < documents->count; i++)
        json_decref(documents->items[i].object.json);
    free(documents->items);
    *documents = fresh;
}

void documents_append(const struct documents *documents, row_mask types, struct rows *out)
{
    for (size_t i = 0; i < documents->count; i++) {
        const struct object *object = &documents->items[i].object;
        if (!(types & ROW_BIT(object->kind)))
            continue;
        *(struct object *)rows_add(out, object->kind) = *object;
        json_incref(object->json);
    }
}
