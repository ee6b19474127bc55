/* From a file to its visitor: which parser reads the text, and how large a document may be. */
#include "wattle/json/yaml.h"

#include "wattle/base/text.h"
#include "wattle/json/json_fields.h"
#include "yaml_private.h"

#define PASTED_COLON ":\u00a0" /* from a web page; it looks right, and ends no key */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define JSON_BLANKS " \t\r\n"

enum { MAX_LIST_VALUES = 4 * MAX_OBJECT_VALUES }; /* jansson parses a list whole */

/*
 * Counts as if aliases were written out. Each of a List's `items` is an object of its own, which
 * adds only one to the List's count. `*most` becomes the count of the largest object.
 */
static size_t count_values(struct sink *sink, json_t *json, const json_t *items, size_t *most)
{
    size_t values = 1;
    const char *key;
    json_t *member;

    sink->collections += json_is_array(json) || json_is_object(json);
    JSON_EACH (json, item) {
        size_t in_item = count_values(sink, item, items, most);
        values += json == items ? 1 : in_item;
    }
    json_object_foreach (json, key, member)
        values += count_values(sink, member, items, most);
    *most = MAX(*most, values);
    return values;
}

int sink_deliver(struct sink *sink, json_t *document, struct place place)
{
    size_t most = 0;

    sink->documents++;
    count_values(sink, document, json_at(document, "items"), &most);
    if (most > MAX_OBJECT_VALUES)
        error_set(sink->err, EFBIG, "with aliases expanded, an object has " TOO_MANY_VALUES);
    else if (sink->collections > MAX_FILE_COLLECTIONS)
        error_set(sink->err, EFBIG, "with aliases expanded, the file has " TOO_MANY_COLLECTIONS);
    else if (sink->visit(document, place, sink->context, sink->err) == 0)
        return 0;
    return error_wrap(sink->err, "document %zu", sink->documents);
}

static uint32_t line_at(const char *text, const char *at)
{
    uint32_t line = 1;

    for (; text < at; text++)
        line += *text == '\n';
    return line;
}

/*
 * Reads the JSON that is not YAML: one value after another, or a character written as two escapes.
 * The values that libyaml has already delivered are skipped. If not even the first value is JSON,
 * libyaml's error stands.
 */
static int parse_json(const char *text, const char *at, const char *end, struct sink *sink)
{
    for (size_t index = 0; at < end; index++) {
        struct json_extent extent = json_measure(at, (size_t)(end - at));
        const char *excess =
            extent.values > MAX_LIST_VALUES ? "it has more than the limit of 1000000 values"
            : extent.collections > MAX_FILE_COLLECTIONS ? "it has " TOO_MANY_COLLECTIONS
            : extent.depth > MAX_NESTING                ? TOO_DEEP
                                                        : NULL;
        json_error_t error;

        if (excess)
            return error_set(sink->err, EFBIG, "line %u: %s", line_at(text, at), excess);
        AUTO_JSON json_t *document = json_loadb(
            at, (size_t)(end - at), JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &error);
        at += error.position;
        if (!document && index == 0 && json_error_code(&error) == json_error_invalid_syntax)
            return -EINVAL;
        if (!document)
            return error_set(sink->err, EINVAL, "line %u: %s", line_at(text, at), error.text);
        if (index >= sink->documents && sink_deliver(sink, document, (struct place){ 0 }) < 0)
            return -sink->err->code;
        at += strspn(at, JSON_BLANKS);
    }
    *sink->err = (struct error){ 0 };
    return 0;
}

static int parse(const char *text, size_t bytes, struct sink *sink)
{
    const char *start = text_after(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text;
    bool unparsed = false;

    int result = yaml_parse_stream(text, bytes, sink, &unparsed);
    if (!unparsed)
        return result;
    if (memmem(text, bytes, PASTED_COLON, strlen(PASTED_COLON)))
        error_set(sink->err, EINVAL, "%s; the file has a no-break space after a colon",
                  sink->err->text);
    start += strspn(start, JSON_BLANKS);
    if (*start != '{' || strstr(start, "\n---"))
        return result;
    return parse_json(text, start, text + bytes, sink);
}

static int read_text(int fd, struct buffer *text, struct error *err)
{
    int result = buffer_read(text, fd, MAX_DOCUMENT_BYTES);
    if (result == -EFBIG)
        return error_set(err, EFBIG, "it is " TOO_LARGE);
    return result < 0 ? error_system(err, -result, "read") : 0;
}

static int collect(json_t *document, struct place place, void *documents, struct error *err)
{
    (void)place, (void)err;
    return json_array_append(documents, document);
}

int yaml_parse(const char *text, size_t bytes, json_t **documents, struct error *err)
{
    AUTO_JSON json_t *found = json_array();

    int result = parse(text, bytes, &(struct sink){ collect, found, .err = err });
    *documents = result == 0 ? json_incref(found) : NULL;
    return result;
}

int yaml_read(int fd, json_t **documents, struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };

    int result = read_text(fd, &text, err);
    return result < 0 ? result : yaml_parse(buffer_text(&text), text.length, documents, err);
}

static int visit_file(int fd, struct sink sink)
{
    AUTO_BUFFER struct buffer text = { 0 };

    int result = read_text(fd, &text, sink.err);
    return result < 0 ? result : parse(buffer_text(&text), text.length, &sink);
}

int yaml_visit(int fd, yaml_visit_fn *visit, void *context, struct error *err)
{
    return visit_file(fd, (struct sink){ visit, context, .err = err });
}

int yaml_visit_located(int fd, yaml_visit_fn *visit, void *context, struct error *err)
{
    return visit_file(fd, (struct sink){ visit, context, .locating = true, .err = err });
}
