#include "wattle/yaml.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <yaml.h>

#include "wattle/text.h"

#define TAG(name) "tag:yaml.org,2002:" name

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    json_t *anchors; /* name: [value, bytes, depth] */
    size_t bytes;    /* what has been read would take this much with its aliases written out */
    unsigned deepest;
    struct error *err;
};

static json_t *fail(struct reader *reader, const char *what, const char *subject)
{
    error_set(reader->err, EINVAL, "line %zu: %s%.80s", reader->event.start_mark.line + 1, what,
              subject);
    return NULL;
}

static bool advance(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;

    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return true;
    if (parser->error == YAML_READER_ERROR)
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
    /* JSON has one kind of number, so 1500.0 reaches an API server as 1500. */
    bool whole = fabs(real) < 1e15 && real == (double)(long long)real;
    return whole ? json_integer((long long)real) : json_real(real);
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

static json_t *read_sequence(struct reader *reader, unsigned depth)
{
    AUTO_JSON json_t *array = json_array();

    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return json_incref(array);
        if (json_array_append_new(array, read_value(reader, depth)) < 0)
            break;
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

static json_t *read_mapping(struct reader *reader, unsigned depth)
{
    AUTO_JSON json_t *object = json_object();
    AUTO_JSON json_t *inherited = json_object();

    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT) {
            json_object_update_missing(object, inherited);
            return json_incref(object);
        }
        AUTO_JSON json_t *key = read_value(reader, depth);
        if (!key)
            break;
        if (json_is_object(key) || json_is_array(key) || json_is_null(key))
            return fail(reader, "a key must be text or a number", "");
        AUTO_FREE char *name =
            json_is_string(key) ? text_format("%s", json_string_value(key)) : json_compact(key);
        if (json_object_get(object, name))
            return fail(reader, "a key appears twice (is a --- missing?): ", name);

        AUTO_JSON json_t *value = advance(reader) ? read_value(reader, depth) : NULL;
        if (!value)
            break;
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

/* Reads the value that starts with the current event, inside `depth` collections. */
static json_t *read_value(struct reader *reader, unsigned depth)
{
    AUTO_FREE char *anchor = copy_anchor(&reader->event);
    AUTO_JSON json_t *value = NULL;
    size_t bytes_before = reader->bytes++;
    unsigned deepest_before = reader->deepest;

    reader->deepest = depth;
    if (reader->event.type == YAML_ALIAS_EVENT)
        value = read_alias(reader, depth);
    else if (reader->event.type == YAML_SCALAR_EVENT)
        value = read_scalar(reader);
    else if (++reader->deepest <= MAX_NESTING)
        value = reader->event.type == YAML_SEQUENCE_START_EVENT ? read_sequence(reader, depth + 1)
                                                                : read_mapping(reader, depth + 1);

    if (reader->deepest > MAX_NESTING)
        return fail(reader, "nesting is deeper than the limit of 64", "");
    if (reader->bytes > MAX_DOCUMENT_BYTES)
        return fail(reader, "with aliases expanded, it is larger than the limit of 8 MiB", "");
    if (value && anchor)
        json_object_set_new(reader->anchors, anchor,
                            json_pack("[OIi]", value, (json_int_t)(reader->bytes - bytes_before),
                                      (int)(reader->deepest - depth)));
    reader->deepest = GREATER(reader->deepest, deepest_before);
    return json_incref(value);
}

static bool read_stream(struct reader *reader, json_t *documents)
{
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        json_object_clear(reader->anchors);
        AUTO_JSON json_t *document = advance(reader) ? read_value(reader, 0) : NULL;
        if (!document)
            break;
        if (!json_is_null(document))
            json_array_append(documents, document);
    }
    return false;
}

int yaml_parse(const char *text, size_t bytes, json_t **documents, struct error *err)
{
    AUTO_JSON json_t *found = json_array();
    AUTO_JSON json_t *anchors = json_object();
    struct reader reader = { .anchors = anchors, .err = err };

    if (!yaml_parser_initialize(&reader.parser))
        return error_system(err, ENOMEM, "start the YAML parser");
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, bytes);
    bool read = read_stream(&reader, found);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);

    *documents = read ? json_incref(found) : NULL;
    return read ? 0 : -EINVAL;
}

int yaml_read(int fd, json_t **documents, struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };

    int result = buffer_read(&text, fd, MAX_DOCUMENT_BYTES);
    if (result == -EFBIG)
        return error_set(err, EFBIG, "it is larger than the limit of 8 MiB");
    if (result < 0)
        return error_system(err, -result, "read");
    return yaml_parse(buffer_text(&text), text.length, documents, err);
}
