/* libyaml's events to documents. */
#include <yaml.h>

#include "wattle/base/text.h"
#include "yaml_private.h"

#define TAG(name) "tag:yaml.org,2002:" name
#define STRAY_CHARACTER "found character that cannot start any token"

enum {
    MAX_DIRECTIVES = 64,
    MAX_DIRECTIVE_BYTES = 320,
};

struct reader {
    const char *text;
    yaml_parser_t parser;
    yaml_event_t event;
    struct sink *sink;
    json_t *anchors; /* name: [value, bytes, depth] */
    size_t bytes;    /* the size of what has been read, with aliases written out */
    unsigned deepest;
    size_t values, collections; /* counted for this object, and for the whole text */
};

static uint32_t event_line(const struct reader *reader)
{
    return (uint32_t)reader->event.start_mark.line + 1;
}

static json_t *fail(struct reader *reader, const char *what, const char *subject)
{
    error_set(reader->sink->err, EINVAL, "line %u: %s%.80s", event_line(reader), what, subject);
    return NULL;
}

/*
 * libyaml searches all the %TAG directives for each new one, and copies a prefix for each use, so
 * the directives are limited before it sees them. To cover UTF-16 and Unicode's line breaks, NULs
 * are skipped, and any other byte that is not printable ASCII starts a new line.
 */
static int check_directives(const char *text, size_t bytes, struct error *err)
{
    static const char directive[] = "%TAG";
    size_t line = 1, column = 0, count = 0;
    bool matching = true;

    for (const char *at = text; at < text + bytes; at++) {
        if (*at == '\t' || (*at >= ' ' && *at <= '~')) {
            matching &= column >= strlen(directive) || *at == directive[column];
            count += ++column == strlen(directive) && matching;
        } else if (*at) {
            line += *at == '\n';
            column = 0;
            matching = true;
        }
        if (count > MAX_DIRECTIVES || (matching && column > MAX_DIRECTIVE_BYTES))
            return error_set(err, EINVAL, "line %zu: the %%TAG directives are too many or too long",
                             line);
    }
    return 0;
}

/* The mark counts characters, so the advice is only general after text that is not ASCII. */
static const char *explain_stray(const char *text, yaml_mark_t mark)
{
    for (size_t line = 0; line < mark.line && *text; text++)
        line += *text == '\n';

    char character = text[strnlen(text, mark.column)];
    if (character == '\t')
        return "a tab cannot indent YAML; use spaces";
    if (character == '`')
        return "YAML cannot start with `; remove a Markdown fence, or put the text in quotes";
    return STRAY_CHARACTER "; put the text in quotes";
}

static bool advance(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    struct error *err = reader->sink->err;

    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return true;
    if (parser->error == YAML_READER_ERROR)
        error_set(err, EINVAL, "byte %zu: %s; save the file as UTF-8", parser->problem_offset,
                  parser->problem);
    else if (text_equal(parser->problem ? parser->problem : "", STRAY_CHARACTER))
        error_set(err, EINVAL, "line %zu: %s", parser->problem_mark.line + 1,
                  explain_stray(reader->text, parser->problem_mark));
    else if (parser->context)
        error_set(err, EINVAL, "line %zu: %s, %s from line %zu", parser->problem_mark.line + 1,
                  parser->problem, parser->context, parser->context_mark.line + 1);
    else
        error_set(err, EINVAL, "line %zu: %s", parser->problem_mark.line + 1,
                  parser->problem ? parser->problem : "unreadable");
    return false;
}

static struct place new_place(const struct reader *reader)
{
    return (struct place){ reader->sink->locating ? event_line(reader) : 0, NULL };
}

static json_t *read_scalar(struct reader *reader, struct place *place)
{
    const char *text = (const char *)reader->event.data.scalar.value;
    const char *tag = (const char *)reader->event.data.scalar.tag;
    yaml_scalar_style_t style = reader->event.data.scalar.style;

    if (strlen(text) != reader->event.data.scalar.length)
        return fail(reader, "text holds a NUL character", "");
    reader->bytes += reader->event.data.scalar.length;
    if (place->line && style == YAML_LITERAL_SCALAR_STYLE)
        place->inside = json_integer(event_line(reader) + 1 - place->line);

    bool typed = tag ? text_after(tag, TAG("")) && !text_equal(tag, TAG("str"))
                     : style == YAML_PLAIN_SCALAR_STYLE;
    return typed ? yaml_plain_scalar(text) : json_string(text);
}

/* Where a value is within its document. */
struct site {
    unsigned depth; /* in how many collections */
    bool is_items;  /* the value is a List's `items`, each an object of its own */
};

static json_t *read_value(struct reader *reader, struct site site, struct place *place);

static json_t *read_sequence(struct reader *reader, struct site site, struct place *place)
{
    AUTO_JSON json_t *array = json_array();

    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return json_incref(array);
        struct place item_place = new_place(reader);
        size_t values_before = reader->values;

        reader->values = site.is_items ? 0 : reader->values;
        json_t *item = read_value(reader, (struct site){ site.depth + 1, false }, &item_place);
        if (site.is_items)
            reader->values = values_before + 1;
        place_add(place, NULL, json_array_size(array), item_place);
        if (json_array_append_new(array, item) < 0)
            break;
        if (reader->values > MAX_OBJECT_VALUES)
            return fail(reader, "an object has " TOO_MANY_VALUES, "");
    }
    return NULL;
}

/* Merges the value of a `<<` key: one mapping, or a list in which earlier mappings win. */
static bool merge(json_t *into, json_t *value)
{
    JSON_EACH (value, item)
        if (json_object_update_missing(into, item) < 0)
            return false;
    return json_is_array(value) || json_object_update_missing(into, value) == 0;
}

/* Returns the key as a string, whatever its type. */
static json_t *read_key(struct reader *reader, struct site site)
{
    size_t values_before = reader->values;
    AUTO_JSON json_t *key = read_value(reader, site, &(struct place){ 0 });

    reader->values = values_before;
    if (!key || json_is_string(key))
        return json_incref(key);
    if (json_is_object(key) || json_is_array(key) || json_is_null(key))
        return fail(reader, "a key must be text or a number", "");
    AUTO_FREE char *text = json_compact(key);
    return json_string(text);
}

static json_t *read_mapping(struct reader *reader, struct site site, struct place *place)
{
    AUTO_JSON json_t *object = json_object();
    AUTO_JSON json_t *inherited = NULL;

    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT) {
            json_object_update_missing(object, inherited);
            reader->values += json_object_size(inherited);
            return json_incref(object);
        }
        struct site below = { site.depth + 1, false };
        struct place member_place = new_place(reader);
        AUTO_JSON json_t *key = read_key(reader, below);
        const char *name = json_string_value(key);
        if (!name)
            break;
        if (json_object_get(object, name))
            return fail(reader, "a key appears twice (is a --- missing?): ", name);

        below.is_items = site.depth == 0 && text_equal(name, "items");
        AUTO_JSON json_t *value = advance(reader) ? read_value(reader, below, &member_place) : NULL;
        place_add(place, name, 0, member_place);
        if (!value)
            break;
        if (reader->values > MAX_OBJECT_VALUES)
            return fail(reader, "an object has " TOO_MANY_VALUES, "");
        if (!text_equal(name, "<<"))
            json_object_set(object, name, value);
        else if (!merge(inherited = inherited ? inherited : json_object(), value))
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
    reader->deepest = MAX(reader->deepest, depth);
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

/* Reads the value that starts with the current event, and fills in the inside of its place. */
static json_t *read_value(struct reader *reader, struct site site, struct place *place)
{
    AUTO_FREE char *anchor = copy_anchor(&reader->event);
    AUTO_JSON json_t *value = NULL;
    yaml_event_type_t type = reader->event.type;
    bool is_collection = type != YAML_ALIAS_EVENT && type != YAML_SCALAR_EVENT;
    size_t bytes_before = reader->bytes;
    unsigned deepest_before = reader->deepest;

    reader->bytes += is_collection ? strlen("[],") : strlen(",");
    reader->values++;
    reader->collections += is_collection + (anchor != NULL);
    reader->deepest = site.depth;
    if (type == YAML_ALIAS_EVENT)
        value = read_alias(reader, site.depth);
    else if (type == YAML_SCALAR_EVENT)
        value = read_scalar(reader, place);
    else if (++reader->deepest <= MAX_NESTING)
        value =
            (type == YAML_SEQUENCE_START_EVENT ? read_sequence : read_mapping)(reader, site, place);

    if (reader->deepest > MAX_NESTING)
        return fail(reader, TOO_DEEP, "");
    if (reader->bytes > MAX_DOCUMENT_BYTES)
        return fail(reader, "with aliases expanded, it is " TOO_LARGE, "");
    if (reader->collections > MAX_FILE_COLLECTIONS)
        return fail(reader, "it has " TOO_MANY_COLLECTIONS, "");
    if (value && anchor)
        json_object_set_new(reader->anchors, anchor,
                            json_pack("[OIi]", value, (json_int_t)(reader->bytes - bytes_before),
                                      (int)(reader->deepest - site.depth)));
    reader->deepest = MAX(reader->deepest, deepest_before);
    return json_incref(value);
}

static int read_document(struct reader *reader)
{
    AUTO_JSON json_t *anchors = json_object();
    struct place place = new_place(reader);

    reader->anchors = anchors;
    reader->values = 0;
    AUTO_JSON json_t *document = read_value(reader, (struct site){ 0 }, &place);
    int result = !document                ? -EINVAL
                 : json_is_null(document) ? 0
                                          : sink_deliver(reader->sink, document, place);
    json_decref(place.inside);
    return result;
}

static int read_stream(struct reader *reader)
{
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return 0;
        if (reader->event.type == YAML_DOCUMENT_START_EVENT &&
            (!advance(reader) || read_document(reader) < 0))
            break;
    }
    return -reader->sink->err->code;
}

int yaml_parse_stream(const char *text, size_t bytes, struct sink *sink, bool *unparsed)
{
    struct reader reader = { .text = text, .sink = sink };

    if (check_directives(text, bytes, sink->err) < 0)
        return -sink->err->code;
    if (!yaml_parser_initialize(&reader.parser))
        return error_system(sink->err, ENOMEM, "start the YAML parser");
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, bytes);
    int result = read_stream(&reader);
    *unparsed = reader.parser.error != YAML_NO_ERROR;
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return result;
}
