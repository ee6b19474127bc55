#include "wattle/yaml.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <yaml.h>

#include "wattle/text.h"
#include "yaml_private.h"

#define TAG(name) "tag:yaml.org,2002:" name
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    MAX_DIRECTIVES = 64,
    MAX_PREFIX_BYTES = 256,
};

struct reader {
    const char *unread, *end;
    yaml_parser_t parser;
    yaml_event_t event;
    json_t *anchors; /* name: [value, bytes, depth] */
    size_t bytes;    /* what has been read would take this much with its aliases written out */
    unsigned deepest;
    bool locating;
    json_t *place; /* of the value that was read last, if locating */
    struct error *err;
};

static json_t *fail(struct reader *reader, const char *what, const char *subject)
{
    error_set(reader->err, EINVAL, "line %zu: %s%.80s", reader->event.start_mark.line + 1, what,
              subject);
    return NULL;
}

/* libyaml searches all the %TAG directives for each new one, and copies a prefix for each use. */
static bool has_costly_directives(const yaml_parser_t *parser)
{
    const yaml_tag_directive_t *first = parser->tag_directives.start;

    for (const yaml_tag_directive_t *each = first; each < parser->tag_directives.top; each++)
        if (each - first >= MAX_DIRECTIVES || strlen((const char *)each->prefix) > MAX_PREFIX_BYTES)
            return true;
    return false;
}

/* It reads them all within one call, which only its source of text can end. */
static int supply(void *context, unsigned char *out, size_t room, size_t *bytes)
{
    struct reader *reader = context;

    *bytes = LESSER(room, (size_t)(reader->end - reader->unread));
    memcpy(out, reader->unread, *bytes);
    reader->unread += *bytes;
    return !has_costly_directives(&reader->parser);
}

static bool advance(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;

    yaml_event_delete(&reader->event);
    bool parsed = yaml_parser_parse(&reader->parser, &reader->event);
    if (parsed &&
        (reader->event.type != YAML_DOCUMENT_START_EVENT || !has_costly_directives(parser)))
        return true;
    if (has_costly_directives(parser))
        error_set(reader->err, EINVAL, "line %zu: the %%TAG directives are too many or too long",
                  parser->mark.line + 1);
    else if (parser->error == YAML_READER_ERROR)
        error_set(reader->err, EINVAL, "byte %zu: %s; save the file as UTF-8",
                  parser->problem_offset, parser->problem);
    else if (parser->context)
        error_set(reader->err, EINVAL, "line %zu: %s, %s from line %zu",
                  parser->problem_mark.line + 1, parser->problem, parser->context,
                  parser->context_mark.line + 1);
    else
        error_set(reader->err, EINVAL, "line %zu: %s", parser->problem_mark.line + 1,
                  parser->problem ? parser->problem : "unreadable");
    return false;
}

/* YAML 1.1 numbers without base 60, as Go reads them: 9:00 is text, and 010 is eight. */
static json_t *plain_number(const char *text)
{
    char digits[64] = "", *end;
    size_t length = 0;

    if (!strchr("+-.0123456789", text[0]) || strlen(text) >= sizeof digits)
        return NULL;
    for (; *text; text++)
        if (*text != '_')
            digits[length++] = *text;

    const char *magnitude = digits + (digits[0] == '+' || digits[0] == '-');
    int base = text_after(magnitude, "0b") ? 2 : text_after(magnitude, "0o") ? 8 : 0;
    const char *start = magnitude + (base ? 2 : 0);
    errno = 0;
    long long integer = strtoll(start, &end, base);
    if (isdigit((unsigned char)*start) && !*end && errno == 0)
        return json_integer(digits[0] == '-' ? -integer : integer);

    double real = strtod(digits, &end);
    if (*end || end == digits || digits[strspn(digits, "+-.eE0123456789")] || !isfinite(real))
        return NULL;
    return yaml_number(real);
}

static json_t *read_scalar(struct reader *reader)
{
    const char *text = (const char *)reader->event.data.scalar.value;
    const char *tag = (const char *)reader->event.data.scalar.tag;

    if (strlen(text) != reader->event.data.scalar.length)
        return fail(reader, "text holds a NUL character", "");
    reader->bytes += reader->event.data.scalar.length;

    bool typed = tag ? text_after(tag, TAG("")) && !text_equal(tag, TAG("str"))
                     : reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (!typed)
        return json_string(text);
    if (!*text || text_has_word("~ null Null NULL", text))
        return json_null();
    if (text_has_word("true True TRUE yes Yes YES y Y on On ON", text))
        return json_true();
    if (text_has_word("false False FALSE no No NO n N off Off OFF", text))
        return json_false();
    json_t *number = plain_number(text);
    return number ? number : json_string(text);
}

static json_t *read_value(struct reader *reader, unsigned depth);

static json_t *read_sequence(struct reader *reader, unsigned depth, json_t *places)
{
    AUTO_JSON json_t *array = json_array();

    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return json_incref(array);
        if (json_array_append_new(array, read_value(reader, depth)) < 0)
            break;
        json_array_append(places, reader->place);
    }
    return NULL;
}

/* The value of a `<<` key: one mapping or several, of which the first has the last word. */
static bool merge(json_t *into, json_t *value)
{
    JSON_EACH (value, item)
        if (json_object_update_missing(into, item) < 0)
            return false;
    return json_is_array(value) || json_object_update_missing(into, value) == 0;
}

static json_t *read_mapping(struct reader *reader, unsigned depth, json_t *places)
{
    AUTO_JSON json_t *object = json_object();
    AUTO_JSON json_t *inherited = json_object();

    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT) {
            json_object_update_missing(object, inherited);
            return json_incref(object);
        }
        size_t line = reader->event.start_mark.line + 1;
        AUTO_JSON json_t *key = read_value(reader, depth);
        if (!key)
            break;
        if (json_is_object(key) || json_is_array(key) || json_is_null(key))
            return fail(reader, "a key must be text or a number", "");
        AUTO_FREE char *name =
            json_is_string(key) ? text_format("%s", json_string_value(key)) : json_compact(key);
        if (json_object_get(object, name))
            return fail(reader, REPEATED_KEY, name);

        AUTO_JSON json_t *value = advance(reader) ? read_value(reader, depth) : NULL;
        if (!value)
            break;
        json_object_set(places, name, place_moved(reader->place, line));
        if (!text_equal(name, "<<"))
            json_object_set(object, name, value);
        else if (!merge(inherited, value))
            return fail(reader, "<< takes a mapping or a list of mappings", "");
    }
    return NULL;
}

/* The value is shared, not copied, but counts against the limits as if it were written out. */
static json_t *read_alias(struct reader *reader, unsigned depth)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    json_t *anchor = json_object_get(reader->anchors, name);

    if (!anchor)
        return fail(reader, "no anchor is named ", name);
    reader->bytes += (size_t)json_integer_value(json_array_get(anchor, 1));
    depth += (unsigned)json_integer_value(json_array_get(anchor, 2));
    reader->deepest = GREATER(reader->deepest, depth);
    return json_incref(json_array_get(anchor, 0));
}

static char *copy_anchor(const yaml_event_t *event)
{
    const yaml_char_t *anchor = NULL;

    if (event->type == YAML_SCALAR_EVENT)
        anchor = event->data.scalar.anchor;
    else if (event->type == YAML_SEQUENCE_START_EVENT)
        anchor = event->data.sequence_start.anchor;
    else if (event->type == YAML_MAPPING_START_EVENT)
        anchor = event->data.mapping_start.anchor;
    return anchor ? text_format("%s", (const char *)anchor) : NULL;
}

/* What the place of the value that starts with this event will have inside it, if anything. */
static json_t *new_inside(const yaml_event_t *event)
{
    if (event->type == YAML_SEQUENCE_START_EVENT)
        return json_array();
    if (event->type == YAML_MAPPING_START_EVENT)
        return json_object();
    if (event->type == YAML_SCALAR_EVENT && event->data.scalar.style == YAML_LITERAL_SCALAR_STYLE)
        return json_integer((json_int_t)event->start_mark.line + 2);
    return NULL;
}

/* Reads the value that starts with the current event, inside `depth` collections. */
static json_t *read_value(struct reader *reader, unsigned depth)
{
    AUTO_FREE char *anchor = copy_anchor(&reader->event);
    AUTO_JSON json_t *value = NULL;
    AUTO_JSON json_t *inside = reader->locating ? new_inside(&reader->event) : NULL;
    size_t bytes_before = reader->bytes++, line = reader->event.start_mark.line + 1;
    unsigned deepest_before = reader->deepest;

    if (reader->event.type != YAML_ALIAS_EVENT && reader->event.type != YAML_SCALAR_EVENT)
        reader->bytes += strlen("[]");
    reader->deepest = depth;
    if (reader->event.type == YAML_ALIAS_EVENT)
        value = read_alias(reader, depth);
    else if (reader->event.type == YAML_SCALAR_EVENT)
        value = read_scalar(reader);
    else if (++reader->deepest <= MAX_NESTING)
        value = reader->event.type == YAML_SEQUENCE_START_EVENT
                    ? read_sequence(reader, depth + 1, inside)
                    : read_mapping(reader, depth + 1, inside);

    if (reader->deepest > MAX_NESTING)
        return fail(reader, "nesting is deeper than the limit of 64", "");
    if (reader->bytes > MAX_DOCUMENT_BYTES)
        return fail(reader, "with aliases expanded, it is larger than the limit of 8 MiB", "");
    if (value && anchor)
        json_object_set_new(reader->anchors, anchor,
                            json_pack("[OIi]", value, (json_int_t)(reader->bytes - bytes_before),
                                      (int)(reader->deepest - depth)));
    reader->deepest = GREATER(reader->deepest, deepest_before);
    json_decref(reader->place);
    reader->place = reader->locating ? place_new(line, json_incref(inside)) : NULL;
    return json_incref(value);
}

static bool read_stream(struct reader *reader, json_t *documents, json_t *places)
{
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        json_decref(reader->anchors); /* clearing it would cost its largest size, every time */
        reader->anchors = json_object();
        AUTO_JSON json_t *document = advance(reader) ? read_value(reader, 0) : NULL;
        if (!document)
            break;
        if (json_is_null(document))
            continue;
        json_array_append(documents, document);
        json_array_append(places, reader->place);
    }
    return false;
}

/* For text that libyaml has refused. Its error stands, unless the text starts as a JSON stream. */
static int retry_as_json(const char *text, size_t bytes, json_t *documents, json_t *places,
                         struct error *err)
{
    AUTO_JSON json_t *found = json_array();
    AUTO_JSON json_t *found_places = places ? json_array() : NULL;
    size_t start = bytes >= strlen(BYTE_ORDER_MARK) && text_after(text, BYTE_ORDER_MARK)
                       ? strlen(BYTE_ORDER_MARK)
                       : 0;
    struct error as_json;

    if (!memchr(text, '{', bytes) || text[start + strspn(text + start, " \t\r\n")] != '{')
        return -EINVAL;
    int result = yaml_parse_json(text + start, bytes - start, found, found_places, &as_json);
    if (result < 0 && (json_array_size(found) == 0 || memmem(text, bytes, "\n---", 4)))
        return -EINVAL;
    if (result < 0)
        *err = as_json;
    json_array_clear(documents);
    json_array_extend(documents, found);
    json_array_clear(places);
    json_array_extend(places, found_places);
    return result;
}

/* `places` may be NULL. */
static int parse(const char *text, size_t bytes, json_t *documents, json_t *places,
                 struct error *err)
{
    struct reader reader = {
        .unread = text, .end = text + bytes, .locating = places != NULL, .err = err
    };

    if (!yaml_parser_initialize(&reader.parser))
        return error_system(err, ENOMEM, "start the YAML parser");
    yaml_parser_set_input(&reader.parser, supply, &reader);
    bool read = read_stream(&reader, documents, places);
    bool unparsed = reader.parser.error != YAML_NO_ERROR;
    json_decref(reader.place);
    json_decref(reader.anchors);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);

    if (unparsed)
        return retry_as_json(text, bytes, documents, places, err);
    return read ? 0 : -EINVAL;
}

static int read_text(int fd, struct buffer *text, struct error *err)
{
    int result = buffer_read(text, fd, MAX_DOCUMENT_BYTES);
    if (result == -EFBIG)
        return error_set(err, EFBIG, "it is larger than the limit of 8 MiB");
    return result < 0 ? error_system(err, -result, "read") : 0;
}

int yaml_parse(const char *text, size_t bytes, json_t **documents, struct error *err)
{
    AUTO_JSON json_t *found = json_array();

    int result = parse(text, bytes, found, NULL, err);
    *documents = result == 0 ? json_incref(found) : NULL;
    return result;
}

int yaml_read(int fd, json_t **documents, struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };

    int result = read_text(fd, &text, err);
    return result < 0 ? result : yaml_parse(buffer_text(&text), text.length, documents, err);
}

int yaml_read_located(int fd, json_t **documents, json_t **places, struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };

    *documents = json_array();
    *places = json_array();
    int result = read_text(fd, &text, err);
    return result < 0 ? result : parse(buffer_text(&text), text.length, *documents, *places, err);
}
