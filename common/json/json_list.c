#include "wattle/json/json_list.h"

#include <stdlib.h>

#include "json_sieve.h"

static const char *const identity_paths[] = {
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "metadata.generation",
    "metadata.resourceVersion",
    "metadata.creationTimestamp",
    "status.phase",
    NULL,
};

/* The object that is arriving. */
struct item {
    size_t depth;       /* of the collections around it; 0 while there is none */
    struct buffer text; /* until it is too large to be read whole */
    bool sifting;       /* from then on */
    struct json_sieve identity, wanted;
};

struct json_reader {
    struct json_diet diet;
    json_item_fn *each;
    void *context;

    struct json_scan scan;
    struct buffer envelope; /* the text around the objects */
    size_t key_offset;      /* within that, of the latest member of the outermost mapping */
    size_t item_depth;      /* at which that member holds objects; 0 if it holds none */
    struct item item;
};

static void item_clear(struct item *item)
{
    buffer_free(&item->text);
    buffer_free(&item->identity.kept);
    buffer_free(&item->wanted.kept);
    *item = (struct item){ 0 };
}

static void sift(struct item *item, struct json_token token)
{
    json_sieve_add(&item->identity, token);
    json_sieve_add(&item->wanted, token);
}

static void begin_sifting(struct item *item, const char *const *paths)
{
    AUTO_BUFFER struct buffer text = item->text;
    struct json_scan scan = { 0 };
    struct json_token token;

    item->text = (struct buffer){ 0 };
    item->sifting = true;
    item->identity.paths = identity_paths;
    item->wanted.paths = paths;
    for (size_t at = 0; at < text.length; at += token.bytes) {
        token = json_scan_next(&scan, text.data + at, text.data + text.length);
        sift(item, token);
    }
}

static json_t *parse(const struct buffer *text)
{
    return json_object_from_server(buffer_text(text), text->length);
}

static json_t *item_parse(const struct item *item)
{
    if (!item->sifting)
        return parse(&item->text);

    AUTO_JSON json_t *identity = parse(&item->identity.kept);
    AUTO_JSON json_t *object =
        item->wanted.overflowed ? json_pack("{ss}", "spec", TOO_LARGE) : parse(&item->wanted.kept);
    return json_object_update_recursive(object, identity) == 0 ? json_incref(object) : NULL;
}

static int add_to_item(struct json_reader *reader, struct json_token token, struct error *err)
{
    struct item *item = &reader->item;

    token.depth -= item->depth;
    if (!item->sifting && item->text.length + token.bytes > reader->diet.whole_bytes)
        begin_sifting(item, reader->diet.paths);
    if (item->sifting)
        sift(item, token);
    else
        buffer_add(&item->text, token.text, token.bytes);
    if (token.depth > 0)
        return 0;

    AUTO_JSON json_t *object = item_parse(item);
    item_clear(item);
    if (!object)
        return error_set(err, EBADMSG, "an object in the reply is not JSON");
    reader->each(object, reader->context);
    return 0;
}

/* How many collections surround the objects in the member whose key has just arrived. */
static size_t depth_of_items(const struct json_reader *reader)
{
    const char *key = reader->envelope.data + reader->key_offset;

    key += strspn(key, " \t\r\n");
    return text_after(key, "\"object\"") ? 1 : text_after(key, "\"items\"") ? 2 : 0;
}

static int add_to_envelope(struct json_reader *reader, struct json_token token, struct error *err)
{
    if (reader->envelope.length + token.bytes > MAX_DOCUMENT_BYTES)
        return error_set(err, EFBIG, "without its objects, the reply is still " TOO_LARGE);
    buffer_add(&reader->envelope, token.text, token.bytes);
    if (token.depth == 1 && (token.mark == '{' || token.mark == ',')) {
        reader->key_offset = reader->envelope.length;
        reader->item_depth = 0;
    } else if (token.depth == 1 && token.mark == ':' && !reader->item_depth) {
        reader->item_depth = depth_of_items(reader);
        reader->key_offset = reader->envelope.length;
    }
    return 0;
}

int json_reader_add(struct json_reader *reader, const char *text, size_t bytes, struct error *err)
{
    static const struct json_token placeholder = { "null", .bytes = sizeof "null" - 1 };
    struct json_token token;

    for (size_t at = 0; at < bytes; at += token.bytes) {
        token = json_scan_next(&reader->scan, text + at, text + bytes);
        if (!reader->item.depth && token.mark == '{' && reader->item_depth &&
            token.depth == reader->item_depth + 1) {
            reader->item.depth = reader->item_depth;
            if (add_to_envelope(reader, placeholder, err) < 0)
                return -err->code;
        }
        if ((reader->item.depth ? add_to_item : add_to_envelope)(reader, token, err) < 0)
            return -err->code;
    }
    return 0;
}

static void reset(struct json_reader *reader)
{
    item_clear(&reader->item);
    buffer_free(&reader->envelope);
    *reader = (struct json_reader){ reader->diet, reader->each, .context = reader->context };
}

json_t *json_reader_finish(struct json_reader *reader)
{
    json_t *envelope = parse(&reader->envelope);

    reset(reader);
    return envelope;
}

struct json_reader *json_reader_new(struct json_diet diet, json_item_fn *each, void *context)
{
    struct json_reader *reader = xcalloc(1, sizeof *reader);

    *reader = (struct json_reader){ diet, each, .context = context };
    return reader;
}

void json_reader_free(struct json_reader *reader)
{
    if (reader)
        reset(reader);
    free(reader);
}
