/* The JSON that is not YAML: one value after another, or a character written as two escapes. */
#include <math.h>
#include <stdlib.h>

#include "wattle/base/text.h"
#include "wattle/json/go_json.h"
#include "yaml_private.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { MAX_LIST_VALUES = 4 * MAX_OBJECT_VALUES }; /* a list is parsed whole here */

/* Only keys know their line. An object is where its first key is, and the rest is on `line`. */
static struct place new_place(const struct sink *sink, json_t *written, uint32_t line)
{
    const char *first_key = json_object_iter_key(json_object_iter(written));
    return (struct place){ !sink->locating ? 0 : first_key ? go_json_line(first_key) : line, NULL };
}

static json_t *plain_value(struct sink *sink, json_t *written, struct place *place);

/* Empties `written` as it goes, so that a long list is not held twice. */
static json_t *plain_array(struct sink *sink, json_t *written, struct place *place)
{
    AUTO_JSON json_t *array = json_array();

    JSON_EACH (written, item) {
        struct place item_place = new_place(sink, item, place->line);
        json_t *value = plain_value(sink, item, &item_place);
        place_add(place, NULL, item_index, item_place);
        if (json_array_append_new(array, value) < 0)
            return NULL;
        json_array_set(written, item_index, json_null());
    }
    return json_incref(array);
}

static json_t *plain_object(struct sink *sink, json_t *written, struct place *place)
{
    AUTO_JSON json_t *object = json_object();
    const char *key;
    json_t *member;

    json_object_foreach (written, key, member) {
        const char *name = go_json_name(key);
        if (json_object_get(object, name)) {
            error_set(sink->err, EINVAL, "line %u: " REPEATED_KEY "%.80s", go_json_line(key), name);
            return NULL;
        }
        struct place member_place = new_place(sink, NULL, go_json_line(key));
        json_t *value = plain_value(sink, member, &member_place);
        place_add(place, name, 0, member_place);
        if (json_object_set_new(object, name, value) < 0)
            return NULL;
    }
    return json_incref(object);
}

static json_t *plain_value(struct sink *sink, json_t *written, struct place *place)
{
    const char *number = go_json_number(written);

    if (json_is_array(written))
        return plain_array(sink, written, place);
    if (json_is_object(written))
        return plain_object(sink, written, place);
    if (!number)
        return json_incref(written);
    return isfinite(strtod(number, NULL)) ? yaml_number(strtod(number, NULL)) : json_string(number);
}

static int deliver(struct sink *sink, json_t *written)
{
    struct place place = new_place(sink, written, 1);
    json_t *document = plain_value(sink, written, &place);

    if (document)
        return sink_deliver(sink, document, place);
    json_decref(place.inside);
    return -EINVAL;
}

int yaml_retry_as_json(const char *text, size_t bytes, struct sink *sink)
{
    size_t start = bytes >= strlen(BYTE_ORDER_MARK) && text_after(text, BYTE_ORDER_MARK)
                       ? strlen(BYTE_ORDER_MARK)
                       : 0;
    AUTO_GO_JSON struct go_json stream = { 0 };
    struct error err;

    if (!memchr(text, '{', bytes) || text[start + strspn(text + start, " \t\r\n")] != '{' ||
        memmem(text, bytes, "\n---", 4) ||
        go_json_open(&stream, text + start, bytes - start, &err) < 0)
        return -EINVAL;

    for (size_t index = 0;; index++) {
        AUTO_JSON json_t *written = NULL;
        int result = go_json_next(&stream, MAX_LIST_VALUES, &written, &err);
        if (result < 0 && (index > 0 || result == -EFBIG))
            *sink->err = err;
        if (!written)
            return result;
        if (index >= sink->documents && deliver(sink, written) < 0)
            return -sink->err->code;
    }
}
