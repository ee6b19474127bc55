/*
 * jansson does the parsing, of a copy in which what it would lose is marked: a key becomes
 * "LINE.OFFSET key", and an awkward number becomes a string that starts with a NUL.
 */
#include "go_json.h"

#include <ctype.h>
#include <stdlib.h>

#include "wattle/base/text.h"
#include "wattle/json/json_fields.h"

#define BLANKS " \t\r\n"

enum {
    SHORT_INTEGER_BYTES = 18, /* always fits in 64 bits */
    ESCAPE_BYTES = 6,         /* \uXXXX */
};

/* The code unit of a \u escape, or -1. */
static long escaped_unit(const char *at)
{
    char digits[5] = "";

    if (!text_after(at, "\\u"))
        return -1;
    for (size_t i = 0; i < 4; i++)
        if (!isxdigit((unsigned char)(digits[i] = at[2 + i])))
            return -1;
    return strtol(digits, NULL, 16);
}

/* Copies a string's content, and returns where it ends. */
static const char *copy_content(const char *at, struct buffer *out)
{
    while (*at && *at != '"') {
        long unit = escaped_unit(at);
        size_t bytes = *at == '\\' ? 1 + (at[1] != '\0') : strcspn(at, "\\\"");

        if (unit >> 10 == 0xd800 >> 10 && escaped_unit(at + ESCAPE_BYTES) >> 10 == 0xdc00 >> 10) {
            bytes = 2 * ESCAPE_BYTES;
        } else if (unit == 0 || unit >> 11 == 0xd800 >> 11) {
            buffer_printf(out, "\\ufffd");
            at += ESCAPE_BYTES;
            continue;
        }
        buffer_add(out, at, bytes);
        at += bytes;
    }
    return at;
}

static bool precedes_colon(const char *at)
{
    return at[strspn(at, BLANKS)] == ':';
}

static bool is_awkward_number(const char *at, size_t bytes)
{
    json_error_t error;

    if ((bytes <= SHORT_INTEGER_BYTES && strspn(at, "-0123456789") == bytes) ||
        precedes_colon(at + bytes))
        return false;
    AUTO_JSON json_t *number =
        json_loadb(at, bytes, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &error);
    return (number || json_error_code(&error) == json_error_numeric_overflow) &&
           (size_t)error.position == bytes;
}

static void mark(const char *text, struct buffer *out)
{
    AUTO_BUFFER struct buffer content = { 0 };
    uint32_t line = 1;

    for (const char *at = text; *at;) {
        if (*at == '"') {
            buffer_clear(&content);
            at = copy_content(at + 1, &content);
            buffer_add(out, "\"", 1);
            if (*at && precedes_colon(at + 1))
                buffer_printf(out, "%u.%td ", line, at - text);
            buffer_add(out, buffer_text(&content), content.length);
            if (*at)
                buffer_add(out, at++, 1);
            continue;
        }
        bool numeric = *at == '-' || isdigit((unsigned char)*at);
        size_t bytes = numeric ? strspn(at, "+-.eE0123456789") : 1;
        if (numeric && is_awkward_number(at, bytes))
            buffer_printf(out, "\"\\u0000%.*s\"", (int)bytes, at);
        else
            buffer_add(out, at, bytes);
        line += *at == '\n';
        at += bytes;
    }
}

static int fail(int code, const char *text, const char *at, const char *cause, struct error *err)
{
    const char *quotation = strstr(cause, " near '"); /* which would show the marks */
    uint32_t line = 1;

    for (; text < at; text++)
        line += *text == '\n';
    return error_set(err, code, "line %u: %.*s", line,
                     (int)(quotation ? (size_t)(quotation - cause) : strlen(cause)), cause);
}

/* Appends the value at `at` of the marked text, and returns its length. */
static int add_value(const struct buffer *marked, const char *at, json_t *values, struct error *err)
{
    const char *start = buffer_text(marked);
    size_t bytes = marked->length - (size_t)(at - start);
    struct json_extent extent = json_measure(at, bytes);
    json_error_t error;

    if (extent.values > MAX_OBJECT_VALUES)
        return fail(EFBIG, start, at, "it has " TOO_MANY_VALUES, err);
    json_t *value =
        json_loadb(at, bytes, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &error);
    if (json_array_append_new(values, value) < 0)
        return fail(EINVAL, start, at + error.position, error.text, err);
    return extent.depth > MAX_NESTING ? fail(EFBIG, start, at, TOO_DEEP, err) : error.position;
}

int go_json_parse(const char *text, size_t bytes, json_t **values, struct error *err)
{
    AUTO_BUFFER struct buffer marked = { 0 };

    *values = json_array();
    if (strlen(text) < bytes)
        return fail(EINVAL, text, text + strlen(text), "text holds a NUL character", err);
    mark(text, &marked);
    for (const char *at = buffer_text(&marked); *(at += strspn(at, BLANKS));) {
        int length = add_value(&marked, at, *values, err);
        if (length < 0)
            return length;
        at += length;
    }
    return 0;
}

const char *go_json_name(const char *key)
{
    return key + strcspn(key, " ") + 1;
}

uint32_t go_json_line(const char *key)
{
    return (uint32_t)strtoul(key, NULL, 10);
}

const char *go_json_number(const json_t *value)
{
    const char *text = json_string_value(value);
    return text && !*text && json_string_length(value) > 0 ? text + 1 : NULL;
}

const char *go_json_string(const json_t *value)
{
    return go_json_number(value) ? NULL : json_string_value(value);
}
