/* Keeps a section's documents parsed, so that a change to one has only that one parsed again. */
#include <stdlib.h>

#include "row_types.h"
#include "wattle/json/json_fields.h"

/* The cache is swept once this share of the text has gone, which bounds garbage and searches. */
enum { SWEEP_DIVISOR = 4 };

struct parsed {
    XXH128_hash_t hash;    /* of its text in the section */
    uint64_t excerpt_hash; /* of the fields in its excerpt; 0 if it is skipped */
    size_t bytes;          /* of that text */
    struct object object;  /* without `json` if it is skipped, or is no JSON */
};

/* Documents by their hashes, with linear probing. */
struct index {
    const struct parsed **slots;
    size_t count;
};

/* The slot that has the document, or the empty one where it belongs. */
static const struct parsed **slot_of(const struct index *index, const struct parsed *document)
{
    size_t at = document->hash.low64 % index->count;

    while (index->slots[at] && (!XXH128_isEqual(index->slots[at]->hash, document->hash) ||
                                index->slots[at]->object.kind != document->object.kind))
        at = (at + 1) % index->count;
    return &index->slots[at];
}

static struct excerpt excerpt_of(const struct excerpt *excerpts, enum kind kind)
{
    while (excerpts && excerpts->kind != kind && excerpts->kind != KINDS)
        excerpts++;
    return excerpts ? *excerpts : (struct excerpt){ .kind = kind };
}

/* Fills in all of a document but its `hash`, its `bytes` and its kind. */
static void parse(struct json_cache *cache, struct excerpt excerpt, const char *text,
                  struct parsed *document)
{
    static const char *const version[] = { "metadata.resourceVersion", NULL };
    AUTO_BUFFER struct buffer cut = { 0 };
    XXH128_hash_t excerpt_hash = document->hash;
    size_t bytes = document->bytes;

    if (excerpt.fields) {
        cut = json_cut_fields(text, bytes, excerpt.fields, version);
        text = buffer_text(&cut);
        bytes = cut.length;

        AUTO_BUFFER struct buffer unversioned = json_cut_fields(text, bytes, excerpt.fields, NULL);
        excerpt_hash = json_text_hash(unversioned.data, unversioned.length);
    }
    AUTO_JSON json_t *json = json_cache_parse(cache, text, bytes);
    struct object object = object_wrap(document->object.kind, json);

    if (!json_is_object(json) || (excerpt.skips && excerpt.skips(&object)))
        return;
    document->excerpt_hash = excerpt_hash.low64;
    document->object = object;
    json_incref(json);
}

static struct parsed *document_at(const struct documents *documents, size_t index)
{
    return index < documents->items.length / sizeof(struct parsed)
               ? (struct parsed *)documents->items.data + index
               : NULL;
}

bool documents_have_at(const struct documents *documents, size_t index, struct record record,
                       const char *text)
{
    const struct parsed *document = document_at(documents, index);

    return document && document->object.kind == record.type && document->bytes == record.bytes &&
           XXH128_isEqual(document->hash, json_text_hash(text, record.bytes));
}

/* Gives `documents` a place for each record, and returns those that lose theirs. */
static struct buffer displace(struct documents *documents, const struct buffer *bytes)
{
    struct buffer displaced = { 0 }, *items = &documents->items;
    struct record record;
    size_t offset = 0, count = 0;

    for (; rows_next_record(bytes, &offset, &record); count++) {
        const struct parsed *document = document_at(documents, count);
        if (!document)
            buffer_add(items, &(struct parsed){ 0 }, sizeof *document);
        else if (record.bytes > 0)
            buffer_add(&displaced, document, sizeof *document);
    }
    for (size_t i = count; document_at(documents, i); i++)
        buffer_add(&displaced, document_at(documents, i), sizeof(struct parsed));
    items->length = count * sizeof(struct parsed);
    return displaced;
}

bool documents_update(struct documents *documents, const struct buffer *bytes,
                      const struct excerpt *excerpts)
{
    AUTO_BUFFER struct buffer displaced = displace(documents, bytes);
    struct index index = { .count = 2 * displaced.length / sizeof(struct parsed) + 1 };
    struct record record;
    size_t offset = 0;
    uint64_t difference = 0; /* between the sums of the excerpts' hashes */

    index.slots = (const struct parsed **)xcalloc(index.count, sizeof(void *));
    BUFFER_EACH (&displaced, const struct parsed, document)
        *slot_of(&index, document) = document;

    BUFFER_EACH (&documents->items, struct parsed, place) {
        const char *text = rows_next_record(bytes, &offset, &record);
        if (record.bytes == 0)
            continue;
        *place = (struct parsed){ json_text_hash(text, record.bytes), .bytes = record.bytes,
                                  .object.kind = record.type };

        const struct parsed *moved = *slot_of(&index, place);
        if (moved) {
            *place = *moved;
            json_incref(place->object.json);
        } else {
            parse(&documents->cache, excerpt_of(excerpts, record.type), text, place);
            documents->dropped_bytes += place->object.json ? 0 : place->bytes;
        }
        difference += place->excerpt_hash;
        documents->held_bytes += place->bytes;
    }
    free((void *)index.slots);

    BUFFER_EACH (&displaced, const struct parsed, document) {
        difference -= document->excerpt_hash;
        documents->held_bytes -= document->bytes;
        documents->dropped_bytes += document->bytes;
        json_decref(document->object.json);
    }
    if (documents->dropped_bytes > documents->held_bytes / SWEEP_DIVISOR) {
        json_cache_sweep(&documents->cache);
        documents->dropped_bytes = 0;
    }
    return difference != 0;
}

void documents_append(const struct documents *documents, row_mask types, struct rows *out)
{
    BUFFER_EACH (&documents->items, const struct parsed, document) {
        const struct object *object = &document->object;
        if (!object->json || !(types & ROW_BIT(object->kind)))
            continue;
        *(struct object *)rows_add(out, object->kind) = *object;
        json_incref(object->json);
    }
}
