/* From a file to its visitor: which parser reads the text, and how large a document may be. */
#include "wattle/json/yaml.h"

#include "wattle/base/text.h"
#include "yaml_private.h"

#define PASTED_COLON ":\u00a0" /* from a web page; it looks right, and ends no key */

json_t *sink_share(struct sink *sink, json_t *json)
{
    return sink->pool ? json_share(sink->pool, json) : json;
}

/* As if aliases were written out. A list's item counts as one, and `*most` is the largest's. */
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
    AUTO_JSON json_t *shared = sink_share(sink, document);
    AUTO_JSON json_t *inside = sink_share(sink, place.inside);
    size_t most = 0;

    sink->documents++;
    count_values(sink, shared, json_at(shared, "items"), &most);
    if (most > MAX_OBJECT_VALUES)
        error_set(sink->err, EFBIG, "with aliases expanded, an object has " TOO_MANY_VALUES);
    else if (sink->collections > MAX_FILE_COLLECTIONS)
        error_set(sink->err, EFBIG, "with aliases expanded, the file has " TOO_MANY_COLLECTIONS);
    else if (sink->visit(shared, (struct place){ place.line, inside }, sink->context, sink->err) ==
             0)
        return 0;
    return error_wrap(sink->err, "document %zu", sink->documents);
}

static int parse(const char *text, size_t bytes, struct sink *sink)
{
    bool unparsed = false;

    int result = yaml_parse_stream(text, bytes, sink, &unparsed);
    if (!unparsed)
        return result;
    if (memmem(text, bytes, PASTED_COLON, strlen(PASTED_COLON)))
        error_set(sink->err, EINVAL, "%s; the file has a no-break space after a colon",
                  sink->err->text);
    result = yaml_retry_as_json(text, bytes, sink);
    if (result == 0) /* libyaml's complaint no longer stands */
        *sink->err = (struct error){ 0 };
    return result;
}

static int read_text(int fd, struct buffer *text, struct error *err)
{
    int result = buffer_read(text, fd, MAX_DOCUMENT_BYTES);
    if (result == -EFBIG)
        return error_set(err, EFBIG, "it is larger than the limit of 8 MiB");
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
    AUTO_JSON_POOL struct json_pool pool = { 0 };

    sink.pool = &pool;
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
