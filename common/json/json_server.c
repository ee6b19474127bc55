/* JSON from a server. jansson parses it, one list item at a time and within the limits. */
#include "wattle/base/text.h"
#include "wattle/json/json.h"

enum {
    KEPT_LEVELS = 2 * MAX_NESTING,
    SHORT_TEXT_BYTES = 2 * MAX_OBJECT_VALUES, /* too short to hold too many values */
};

static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
        at++;
    return at;
}

/* What follows `mark` if that comes next, else NULL. */
static const char *after(const char *at, const char *end, const char *mark)
{
    size_t bytes = strlen(mark);

    at = at ? skip_blanks(at, end) : end;
    return (size_t)(end - at) >= bytes && memcmp(at, mark, bytes) == 0 ? at + bytes : NULL;
}

/* Of the string that starts at `at`, or else 1. */
static size_t token_bytes(const char *at, const char *end)
{
    size_t bytes = 1, left = (size_t)(end - at);

    if (*at != '"')
        return 1;
    while (bytes < left && at[bytes] != '"')
        bytes += at[bytes] == '\\' ? 2 : 1;
    return MIN(bytes + 1, left);
}

static bool opens(char mark)
{
    return mark == '[' || mark == '{';
}

static bool closes(char mark)
{
    return mark == ']' || mark == '}';
}

/* Whether a member or an item starts after this token. */
static bool precedes_value(const char *at, const char *end)
{
    const char *next = opens(*at) ? skip_blanks(at + 1, end) : end;
    return *at == ',' || (next < end && !closes(*next));
}

struct json_extent json_measure(const char *text, const char *end)
{
    struct json_extent extent = { text, .values = 1 };
    size_t depth = 0;

    while (extent.end < end && (depth > 0 || (*extent.end != ',' && !closes(*extent.end)))) {
        const char *at = extent.end;
        extent.end += token_bytes(at, end);
        extent.values += precedes_value(at, end);
        extent.collections += opens(*at);
        depth += opens(*at);
        if (closes(*at) && --depth == 0)
            break;
    }
    return extent;
}

static void replace_nuls(char *key, size_t bytes)
{
    for (char *at = key; at < key + bytes; at += *at == '\\' ? 2 : 1)
        if (text_after(at, "\\u0000"))
            memcpy(at + strlen("\\u"), (char[]){ 'f', 'f', 'f', 'd' }, 4);
}

struct span {
    char *start;
    size_t bytes, values;
};

/* A collection whose end is yet to come. */
struct level {
    struct span whole, largest_member;
};

/* Puts a complaint in place of one with too many values, or of the member that is to blame. */
static void cut_down(struct level *level)
{
    static const char complaint[] = "\"" TOO_MANY_VALUES "\"";
    struct span cut = level->largest_member;

    if (level->whole.values <= MAX_OBJECT_VALUES)
        return;
    if (level->whole.values - cut.values >= MAX_OBJECT_VALUES || cut.bytes < sizeof complaint)
        cut = level->whole;
    memset(cut.start, ' ', cut.bytes);
    memcpy(cut.start, complaint, sizeof complaint - 1);
    level->whole.values -= cut.values - 1;
}

/* `level` ends at `last`, and the one before it is its parent. */
static void close_level(struct level *level, const char *last)
{
    struct level *parent = level - 1;

    level->whole.bytes = (size_t)(last - level->whole.start) + 1;
    cut_down(level);
    parent->whole.values += level->whole.values - 1;
    if (level->whole.values > parent->largest_member.values)
        parent->largest_member = level->whole;
}

/*
 * Also turns a NUL in a key into U+FFFD, and blanks out what is nested far past the limit: what is
 * left is still too deep to pass. False if the brackets do not pair up.
 */
static bool tame(char *text, const char *end)
{
    struct level levels[KEPT_LEVELS + 1] = { 0 };
    size_t depth = 0;

    for (size_t bytes; text < end; text += bytes) {
        bool opening = opens(*text), closing = closes(*text);

        bytes = token_bytes(text, end);
        if (closing && depth == 0)
            return false;
        depth += opening;
        if (depth - (opening || closing) >= KEPT_LEVELS)
            memset(text, ' ', bytes);
        else if (opening)
            levels[depth] = (struct level){ .whole = { text, .values = 1 } };
        else if (closing)
            close_level(&levels[depth], text);
        else if (*text == '"' && after(text + bytes, end, ":"))
            replace_nuls(text, bytes);
        if (precedes_value(text, end))
            levels[depth].whole.values++;
        depth -= closing;
    }
    return depth == 0;
}

/* Returns a reference to the value, with the whole numbers within it as integers again. */
static json_t *with_integers(json_t *json)
{
    double real = json_real_value(json);
    const char *key;
    json_t *member;

    if (json_is_real(json) && real > -1e15 && real < 1e15 && real == (double)(json_int_t)real)
        return json_integer((json_int_t)real);
    JSON_EACH (json, item)
        json_array_set_new(json, item_index, with_integers(item));
    json_object_foreach (json, key, member)
        json_object_set_new(json, key, with_integers(member));
    return json_incref(json);
}

static json_t *parse_object(const char *text, size_t bytes)
{
    enum { FLAGS = JSON_ALLOW_NUL | JSON_DECODE_ANY };
    AUTO_BUFFER struct buffer copy = { 0 };
    json_error_t error;

    if (bytes <= SHORT_TEXT_BYTES || json_measure(text, text + bytes).values <= MAX_OBJECT_VALUES) {
        json_t *json = json_loadb(text, bytes, FLAGS, &error);
        enum json_error_code code = json ? json_error_unknown : json_error_code(&error);
        if (code != json_error_numeric_overflow && code != json_error_stack_overflow &&
            code != json_error_null_byte_in_key)
            return json;
    }

    buffer_add(&copy, text, bytes);
    AUTO_JSON json_t *reals =
        tame(copy.data, copy.data + bytes)
            ? json_loadb(copy.data, bytes, FLAGS | JSON_DECODE_INT_AS_REAL, NULL)
            : NULL;
    return with_integers(reals);
}

/* Where the value of a mapping's member starts, or NULL. `key` has its quotes. */
static const char *find_member(const char *text, const char *end, const char *key)
{
    for (const char *at = after(text, end, "{"); at;
         at = after(json_measure(at, end).end, end, ",")) {
        const char *value = after(after(at, end, key), end, ":");
        if (value)
            return value;
    }
    return NULL;
}

static size_t value_bytes(const char *text, const char *end)
{
    return (size_t)(json_measure(text, end).end - text);
}

static bool lost_its_name(const json_t *object)
{
    return text_equal(json_text(object, "metadata"), TOO_MANY_VALUES) ||
           (json_is_string(object) && text_equal(json_string_value(object), TOO_MANY_VALUES));
}

/* An object that is cut down past recognition could be neither refused nor deleted. */
json_t *json_object_from_server(const char *text, size_t bytes)
{
    static const char *const identity[] = { "name",        "namespace",        "uid",
                                            "generation",  "resourceVersion",  "labels",
                                            "annotations", "creationTimestamp" };
    const char *end = text + bytes;
    AUTO_JSON json_t *whole = parse_object(text, bytes);
    const char *metadata = bytes > SHORT_TEXT_BYTES && lost_its_name(whole)
                               ? find_member(text, end, "\"metadata\"")
                               : NULL;

    if (!metadata)
        return json_incref(whole);
    json_t *kept = json_object();
    for (size_t i = 0; i < COUNT_OF(identity); i++) {
        AUTO_FREE char *key = text_format("\"%s\"", identity[i]);
        const char *value = find_member(metadata, end, key);
        if (value)
            json_object_set_new(kept, identity[i], parse_object(value, value_bytes(value, end)));
    }
    return json_pack("{so,ss}", "metadata", kept, "spec", TOO_MANY_VALUES);
}

json_t *json_stream_from_server(const char *text, size_t bytes, json_item_fn *each, void *context)
{
    const char *end = text + bytes;
    const char *first = after(find_member(text, end, "\"items\""), end, "["), *last = first;
    AUTO_BUFFER struct buffer rest = { 0 };

    if (!first)
        return parse_object(text, bytes);
    for (const char *at = after(first, end, "]") ? NULL : first; at; at = after(last, end, ",")) {
        last = json_measure(at, end).end;
        AUTO_JSON json_t *item = json_object_from_server(at, (size_t)(last - at));
        if (!item)
            return NULL;
        if (each)
            each(item, context);
    }
    if (!after(last, end, "]"))
        return NULL;
    buffer_add(&rest, text, (size_t)(first - text));
    buffer_add(&rest, last, (size_t)(end - last));
    return parse_object(rest.data, rest.length);
}

static void collect(json_t *item, void *items)
{
    json_array_append(items, item);
}

json_t *json_from_server(const char *text, size_t bytes)
{
    if (bytes <= SHORT_TEXT_BYTES)
        return parse_object(text, bytes);

    AUTO_JSON json_t *items = json_array();
    json_t *json = json_stream_from_server(text, bytes, collect, items);
    json_array_extend(json_at(json, "items"), items);
    return json;
}
