/* Keeps a section's documents parsed, so that a change to one has only that one parsed again. */
#include <stdlib.h>

#include "row_types.h"
#include "wattle/json/json_fields.h"

struct parsed {
    XXH128_hash_t hash;    /* of its text in the section */
    uint64_t excerpt_hash; /* of the fields in its excerpt; 0 if it is skipped */
    struct object object;  /* without `json` if it is skipped, or is no JSON */
};

/* The documents of the last update by their hashes, with linear probing. */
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

/* Fills in all of a document but its `hash` and its kind. */
static void parse(struct json_cache *cache, struct excerpt excerpt, const char *text, size_t bytes,
                  struct parsed *document)
{
    static const char *const version[] = { "metadata.resourceVersion", NULL };
    AUTO_BUFFER struct buffer cut = { 0 };
    XXH128_hash_t excerpt_hash = document->hash;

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

#define PARSED_EACH(items, document)                                           \
    for (const struct parsed *document = (const struct parsed *)(items)->data; \
         (document) && (const char *)(document) < (items)->data + (items)->length; (document)++)

bool documents_update(struct documents *documents, const struct buffer *bytes,
                      const struct excerpt *excerpts)
{
    AUTO_BUFFER struct buffer earlier = documents->items;
    struct index index = { .count = 2 * earlier.length / sizeof(struct parsed) + 1 };
    struct record record;
    size_t offset = 0;
    uint64_t excerpts_hash = 0;

    index.slots = (const struct parsed **)xcalloc(index.count, sizeof(void *));
    PARSED_EACH (&earlier, document)
        *slot_of(&index, document) = document;

    documents->items = (struct buffer){ 0 };
    buffer_reserve(&documents->items, earlier.length);
    for (const char *text; (text = rows_next_record(bytes, &offset, &record));) {
        enum kind kind = record.type;
        struct parsed document = { json_text_hash(text, record.bytes), .object.kind = kind };
        const struct parsed *known = *slot_of(&index, &document);

        if (known) {
            document = *known;
            json_incref(document.object.json);
        } else {
            parse(&documents->cache, excerpt_of(excerpts, kind), text, record.bytes, &document);
        }
        excerpts_hash += document.excerpt_hash;
        buffer_add(&documents->items, &document, sizeof document);
    }
    free((void *)index.slots);

    bool differ = excerpts_hash != documents->excerpts_hash;
    documents->excerpts_hash = excerpts_hash;
    PARSED_EACH (&earlier, document)
        json_decref(document->object.json);
    json_cache_sweep(&documents->cache);
    return differ;
}

void documents_append(const struct documents *documents, row_mask types, struct rows *out)
{
    PARSED_EACH (&documents->items, document) {
        const struct object *object = &document->object;
        if (!object->json || !(types & ROW_BIT(object->kind)))
            continue;
        *(struct object *)rows_add(out, object->kind) = *object;
        json_incref(object->json);
    }
}
