/* jansson cannot stream. This file finds the objects and fields in a text; jansson parses them. */
#include "wattle/json/json_list.h"

#include <stdlib.h>

#include "wattle/base/text.h"

struct scanner {
    size_t depth;
    bool in_string, escaped;
};

/* One byte outside of a string, or as much of a string as has arrived. */
struct token {
    const char *text;
    size_t bytes;
    char mark;    /* that one byte, or '"' for a part of a string */
    size_t depth; /* how many collections are open after the token */
};

static bool opens(char mark)
{
    return mark == '[' || mark == '{';
}

static bool closes(char mark)
{
    return mark == ']' || mark == '}';
}

static bool is_blank(char mark)
{
    return mark == ' ' || mark == '\n' || mark == '\r' || mark == '\t';
}

static struct token next_token(struct scanner *scanner, const char *at, const char *end)
{
    const char *next = at;

    if (!scanner->in_string) {
        scanner->in_string = *at == '"';
        scanner->depth += opens(*at);
        scanner->depth -= closes(*at) && scanner->depth > 0;
        return (struct token){ at, 1, *at, scanner->depth };
    }

    bool escaped = scanner->escaped;
    for (; next < end && (escaped || *next != '"'); next++)
        escaped = !escaped && *next == '\\';
    scanner->escaped = escaped;
    scanner->in_string = next == end;
    return (struct token){ at, (size_t)(next - at) + !scanner->in_string, '"', scanner->depth };
}

struct json_extent json_measure(const char *text, size_t bytes)
{
    struct json_extent extent = { .values = 1 };
    struct scanner scanner = { 0 };
    struct token token;
    char previous = ' ';

    for (size_t at = 0; at < bytes && (scanner.depth || previous == ' '); at += token.bytes) {
        token = next_token(&scanner, text + at, text + bytes);
        if (is_blank(token.mark))
            continue;
        extent.values += previous == ',' || (opens(previous) && !closes(token.mark));
        extent.collections += opens(token.mark);
        extent.depth = MAX(extent.depth, token.depth);
        previous = token.mark;
    }
    return extent;
}

static json_t *parse(const char *text, size_t bytes, struct error *err)
{
    json_error_t error;

    /* A value takes at least two bytes, so most texts need no counting. */
    if (bytes > 2 * MAX_OBJECT_VALUES && json_measure(text, bytes).values > MAX_OBJECT_VALUES) {
        error_set(err, EFBIG, TOO_MANY_VALUES);
        return NULL;
    }
    json_t *json = json_loadb(text, bytes, JSON_ALLOW_NUL, &error);
    if (json)
        return json;

    enum json_error_code code = json_error_code(&error);
    bool malformed = code == json_error_invalid_syntax ||
                     code == json_error_premature_end_of_input ||
                     code == json_error_end_of_input_expected;
    error_set(err, malformed ? EBADMSG : EFBIG, "%s",
              code == json_error_stack_overflow ? TOO_DEEP : error.text);
    return NULL;
}

/* Copies the chosen fields out of the tokens of one value, and holds nothing else of it. */
struct filter {
    const char *const *paths; /* NULL for all */
    struct buffer kept;
    bool overflowed; /* the fields came to more than MAX_DOCUMENT_BYTES, and `kept` is empty */

    enum { AT_VALUE, AT_KEY, COPYING, SKIPPING } state;
    char path[128]; /* of the current member */
    size_t path_bytes;
    struct level {
        size_t path_bytes;
        bool is_array;
    } levels[16]; /* the open collections that lead to one of the paths */
    size_t level_count;
};

static void keep(struct filter *filter, const char *text, size_t bytes)
{
    filter->overflowed |= filter->kept.length + bytes > MAX_DOCUMENT_BYTES;
    if (filter->overflowed)
        buffer_free(&filter->kept);
    else
        buffer_add(&filter->kept, text, bytes);
}

/* A key that does not fit is cut short, and is then still longer than any of the paths. */
static void extend_path(struct filter *filter, const char *text, size_t bytes)
{
    for (size_t i = 0; i < bytes && filter->path_bytes < sizeof filter->path - 1; i++)
        if (text[i] != '"')
            filter->path[filter->path_bytes++] = text[i];
    filter->path[filter->path_bytes] = '\0';
}

/* Follows the start of the innermost collection, or a comma in it. */
static void await_member(struct filter *filter)
{
    const struct level *level = &filter->levels[filter->level_count - 1];

    filter->path_bytes = level->path_bytes;
    filter->state = level->is_array ? AT_VALUE : AT_KEY;
    extend_path(filter, ".", !level->is_array && level->path_bytes > 0);
}

/* A member is copied if a path ends at it, entered if a path runs through it, and else skipped. */
static void begin_member(struct filter *filter)
{
    size_t parent_bytes = filter->levels[filter->level_count - 1].path_bytes;
    const char *key = filter->path + MIN(parent_bytes + (parent_bytes > 0), filter->path_bytes);

    filter->state = SKIPPING;
    for (const char *const *path = filter->paths; *path && filter->state != COPYING; path++) {
        const char *rest = text_after(*path, filter->path);
        if (rest && (*rest == '\0' || *rest == '.'))
            filter->state = *rest ? AT_VALUE : COPYING;
    }
    if (filter->state == SKIPPING)
        return;

    bool is_first = filter->kept.data[filter->kept.length - 1] == '{';
    AUTO_FREE char *start = text_format("%s\"%s\":", is_first ? "" : ",", key);
    keep(filter, start, strlen(start));
}

static void begin_value(struct filter *filter, struct token token)
{
    keep(filter, token.text, token.bytes);
    if (opens(token.mark) && filter->level_count < COUNT_OF(filter->levels)) {
        filter->levels[filter->level_count++] =
            (struct level){ filter->path_bytes, .is_array = token.mark == '[' };
        await_member(filter);
    } else {
        filter->state = COPYING;
    }
}

static void filter_add(struct filter *filter, struct token token)
{
    if (filter->overflowed || is_blank(token.mark))
        return;

    if (token.depth < filter->level_count) {
        keep(filter, token.text, token.bytes);
        filter->level_count--;
        filter->state = SKIPPING;
    } else if (token.mark == ',' && token.depth == filter->level_count && token.depth > 0) {
        keep(filter, ",", filter->levels[filter->level_count - 1].is_array);
        await_member(filter);
    } else if (filter->state == AT_VALUE) {
        begin_value(filter, token);
    } else if (filter->state == AT_KEY && token.mark == ':') {
        begin_member(filter);
    } else if (filter->state == AT_KEY) {
        extend_path(filter, token.text, token.bytes);
    } else if (filter->state == COPYING) {
        keep(filter, token.text, token.bytes);
    }
}

static struct filter filter_start(const char *const *paths, const char *text, size_t bytes)
{
    struct filter filter = { .paths = paths, .state = paths ? AT_VALUE : COPYING };
    struct scanner scanner = { 0 };
    struct token token;

    for (size_t at = 0; at < bytes; at += token.bytes) {
        token = next_token(&scanner, text + at, text + bytes);
        filter_add(&filter, token);
    }
    return filter;
}

static json_t *filter_parse(const struct filter *filter, struct error *err)
{
    if (!filter->overflowed)
        return parse(buffer_text(&filter->kept), filter->kept.length, err);
    error_set(err, EFBIG, TOO_LARGE);
    return NULL;
}

json_t *json_parse_fields(const char *text, size_t bytes, const char *const *paths,
                          struct error *err)
{
    if (!paths)
        return parse(text, bytes, err);

    struct filter filter = filter_start(paths, text, bytes);
    json_t *json = filter_parse(&filter, err);
    buffer_free(&filter.kept);
    return json;
}

/* An object that is not parsed whole becomes its IDENTITY plus the first other part that parses. */
enum part { IN_USE, ALL_BUT_SPEC, LABELS, IDENTITY, PARTS };

static const char *const *const part_paths[PARTS] = {
    [ALL_BUT_SPEC] = (const char *const[]){ "metadata", "status", NULL },
    [LABELS] = (const char *const[]){ "metadata.labels", "metadata.annotations", NULL },
    [IDENTITY] =
        (const char *const[]){ "apiVersion", "kind", "metadata.name", "metadata.namespace",
                               "metadata.uid", "metadata.generation", "metadata.resourceVersion",
                               "metadata.creationTimestamp", "status.phase", NULL },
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
    for (enum part part = 0; part < PARTS; part++)
        reader->filters[part] =
            filter_start(part == IN_USE ? reader->limit.paths : part_paths[part], buffer_text(text),
                         text->length);
}

static void clear_item(struct json_reader *reader)
{
    reader->in_item = reader->filtering = false;
    buffer_free(&reader->item);
    for (enum part part = 0; part < PARTS; part++)
        buffer_free(&reader->filters[part].kept);
}

/* Returns NULL only if the object is not JSON. */
static json_t *parse_object(struct json_reader *reader, const struct buffer *text)
{
    struct error reason, ignored;

    if (!reader->filtering) {
        json_t *whole = parse(buffer_text(text), text->length, &reason);
        if (whole || reason.code == EBADMSG)
            return whole;
        start_filters(reader, text);
    }

    AUTO_JSON json_t *object = filter_parse(&reader->filters[IN_USE], &reason);
    for (enum part part = ALL_BUT_SPEC; !object && part < PARTS; part++) {
        object = filter_parse(&reader->filters[part], &ignored);
        json_object_set_new(object, "spec", json_string(reason.text));
    }
    AUTO_JSON json_t *identity = filter_parse(&reader->filters[IDENTITY], &ignored);
    return json_object_update_recursive(object, identity) == 0 ? json_incref(object) : NULL;
}

static int add_to_item(struct json_reader *reader, struct token token, struct error *err)
{
    token.depth -= reader->item_depth;
    if (!reader->filtering && reader->item.length + token.bytes > reader->limit.whole_bytes) {
        start_filters(reader, &reader->item);
        buffer_free(&reader->item);
    }
    if (reader->filtering)
        for (enum part part = 0; part < PARTS; part++)
            filter_add(&reader->filters[part], token);
    else
        buffer_add(&reader->item, token.text, token.bytes);
    if (token.depth > 0)
        return 0;

    AUTO_JSON json_t *object = parse_object(reader, &reader->item);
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
        token = next_token(&reader->scanner, text + at, text + bytes);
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
    json_t *envelope = reader->in_item ? NULL : parse_object(reader, &reader->envelope);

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
    struct json_reader reader = { { MAX_DOCUMENT_BYTES, NULL }, collect, .context = items };
    struct error err;

    int result = json_reader_add(&reader, text, bytes, &err);
    AUTO_JSON json_t *reply = json_reader_finish(&reader);
    if (json_is_array(json_at(reply, "items")))
        json_object_set(reply, "items", items);
    return result < 0 ? NULL : json_incref(reply);
}
