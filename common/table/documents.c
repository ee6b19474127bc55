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

/* The documents of the last update by their hashes, with linear probing. */
struct index {
    const struct parsed **slots;
    size_t count;
};

static bool is_same(const struct parsed *a, const struct parsed *b)
{
    return a->hash == b->hash && a->object.kind == b->object.kind && a->bytes == b->bytes &&
           memcmp(a->text, b->text, a->bytes) == 0;
}

/* The slot that has the document, or the empty one where it belongs. */
static const struct parsed **slot_of(const struct index *index, const struct parsed *document)
{
    size_t at = document->hash % index->count;

    while (index->slots[at] && !is_same(index->slots[at], document))
        at = (at + 1) % index->count;
    return &index->slots[at];
}

static bool parse(struct parsed *document, const struct index *index)
{
    const struct parsed *known = *slot_of(index, document);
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
    struct index index = { .count = 2 * documents->count + 1 };

    index.slots = (const struct parsed **)xcalloc(index.count, sizeof(void *));
    for (size_t i = 0; i < documents->count; i++)
        *slot_of(&index, &documents->items[i]) = &documents->items[i];
    for (const char *text; (text = rows_next_record(bytes, &offset, &record));) {
        if (!is_document(record.type) || !(types & ROW_BIT(record.type)))
            continue;
        struct parsed document = { XXH3_64bits(text, record.bytes), text, record.bytes,
                                   .object.kind = record.type };
        if (!parse(&document, &index))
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
    free((void *)index.slots);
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
