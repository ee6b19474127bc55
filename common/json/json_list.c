/* jansson cannot stream. This file finds the objects in a text, and jansson parses them. */
#include "wattle/json/json_list.h"

#include <stdlib.h>

#include "filter.h"

/* An object becomes its IDENTITY plus the first other part that parses. */
enum part { IN_USE, ALL_BUT_SPEC, LABELS, IDENTITY, PARTS };

static const char *const *const part_paths[PARTS] = {
    [ALL_BUT_SPEC] = (const char *const[]){ "metadata", "status", NULL },
    [LABELS] = (const char *const[]){ "metadata.labels", "metadata.annotations", NULL },
    [IDENTITY] =
        (const char *const[]){ "apiVersion", "kind", "metadata.name", "metadata.namespace",
                               "metadata.uid", "metadata.generation", "metadata.resourceVersion",
                               "metadata.creationTimestamp", "status.phase", "message", NULL },
};

struct json_reader {
    struct json_read_limit limit;
    json_item_fn *each;
    void *context;

    struct scanner scanner;
    struct buffer envelope; /* the text around the objects */
    size_t key_offset;      /* where in `envelope` the latest top-level key starts */
    size_t item_depth;      /* the depth at which that key's value holds objects; 0 if nowhere */

    bool in_item;
    struct buffer item; /* the object that is arriving, until it passes `whole_bytes` */
    bool filtering;     /* from then on, the object goes to `filters` */
    struct filter filters[PARTS];
};

static void start_filters(struct json_reader *reader, const struct buffer *text)
{
    reader->filtering = true;
    for (enum part part = 0; part < PARTS; part++) {
        reader->filters[part] = (struct filter){
            .paths = part == IN_USE ? reader->limit.paths : part_paths[part],
            .more_paths = part_paths[IDENTITY],
        };
        filter_add(&reader->filters[part], text->data, text->length);
    }
}

static void clear_item(struct json_reader *reader)
{
    reader->in_item = reader->filtering = false;
    buffer_free(&reader->item);
    for (enum part part = 0; part < PARTS; part++)
        buffer_free(&reader->filters[part].kept);
}

/* Returns NULL only if the object is not JSON. */
static json_t *parse_object(struct json_reader *reader, const struct buffer *text,
                            const char *const *paths)
{
    struct error reason, ignored;

    if (!reader->filtering) {
        struct filter in_use = { .paths = paths, .more_paths = part_paths[IDENTITY] };
        filter_add(&in_use, text->data, text->length);
        json_t *object = filter_parse(&in_use, &reason);
        buffer_free(&in_use.kept);
        if (object || reason.code == EBADMSG)
            return object;
        start_filters(reader, text);
    }

    json_t *object = filter_parse(&reader->filters[IN_USE], &reason);
    for (enum part part = ALL_BUT_SPEC; !object && part < PARTS; part++) {
        object = filter_parse(&reader->filters[part], &ignored);
        json_object_set_new(object, "spec", json_string(reason.text));
    }
    return object;
}

static void add_unparsed(const struct json_reader *reader, json_t *object)
{
    AUTO_BUFFER struct buffer text =
        json_cut_fields(reader->item.data, reader->item.length, reader->limit.unparsed_paths, NULL);

    if (text.length > 0)
        json_object_set_new(object, JSON_UNPARSED, json_stringn_nocheck(text.data, text.length));
}

static int add_to_item(struct json_reader *reader, struct token token, struct error *err)
{
    if (!reader->filtering && reader->item.length + token.bytes > reader->limit.whole_bytes) {
        start_filters(reader, &reader->item);
        buffer_free(&reader->item);
    }
    if (reader->filtering)
        for (enum part part = 0; part < PARTS; part++)
            filter_add(&reader->filters[part], token.text, token.bytes);
    else
        buffer_add(&reader->item, token.text, token.bytes);
    if (token.depth > reader->item_depth)
        return 0;

    AUTO_JSON json_t *object = parse_object(reader, &reader->item, reader->limit.paths);
    if (reader->limit.unparsed_paths && !reader->filtering)
        add_unparsed(reader, object);
    clear_item(reader);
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

static int add_to_envelope(struct json_reader *reader, struct token token, struct error *err)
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
    static const struct token placeholder = { "null", .bytes = sizeof "null" - 1 };
    struct token token;

    for (size_t at = 0; at < bytes; at += token.bytes) {
        token = reader->in_item
                    ? skip_to_depth(&reader->scanner, text + at, text + bytes, reader->item_depth)
                    : next_token(&reader->scanner, text + at, text + bytes);
        if (!reader->in_item && token.mark == '{' && reader->item_depth &&
            token.depth == reader->item_depth + 1) {
            reader->in_item = true;
            if (add_to_envelope(reader, placeholder, err) < 0)
                return -err->code;
        }
        if ((reader->in_item ? add_to_item : add_to_envelope)(reader, token, err) < 0)
            return -err->code;
    }
    return 0;
}

static void reset(struct json_reader *reader)
{
    clear_item(reader);
    buffer_free(&reader->envelope);
    *reader = (struct json_reader){ reader->limit, reader->each, .context = reader->context };
}

json_t *json_reader_finish(struct json_reader *reader)
{
    json_t *envelope = reader->in_item ? NULL : parse_object(reader, &reader->envelope, NULL);

    reset(reader);
    return envelope;
}

struct json_reader *json_reader_new(struct json_read_limit limit, json_item_fn *each, void *context)
{
    struct json_reader *reader = xcalloc(1, sizeof *reader);

    *reader = (struct json_reader){ limit, each, .context = context };
    return reader;
}

void json_reader_free(struct json_reader *reader)
{
    if (reader)
        reset(reader);
    free(reader);
}

static void collect(json_t *item, void *items)
{
    json_array_append(items, item);
}

json_t *json_from_server(const char *text, size_t bytes)
{
    AUTO_JSON json_t *items = json_array();
    struct json_reader reader = { { .whole_bytes = MAX_DOCUMENT_BYTES },
                                  collect,
                                  .context = items };
    struct error err;

    int result = json_reader_add(&reader, text, bytes, &err);
    AUTO_JSON json_t *reply = json_reader_finish(&reader);
    if (json_is_array(json_at(reply, "items")))
        json_object_set(reply, "items", items);
    return result < 0 ? NULL : json_incref(reply);
}
