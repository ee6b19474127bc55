/* The JSON that is not YAML: one value after another, or a character written as two escapes. */
#include <math.h>
#include <stdlib.h>

#include "wattle/text.h"
#include "wattle/verbatim.h"
#include "yaml_private.h"

json_t *yaml_number(double real)
{
    bool whole = fabs(real) < 1e15 && real == (double)(long long)real;
    return whole ? json_integer((long long)real) : json_real(real);
}

static json_t *plain_value(json_t *written, struct error *err)
{
    const char *number = verbatim_number(written), *key;
    json_t *member;

    if (number)
        return isfinite(strtod(number, NULL)) ? yaml_number(strtod(number, NULL))
                                              : json_string(number);
    if (!json_is_array(written) && !json_is_object(written))
        return json_incref(written);

    AUTO_JSON json_t *value = json_is_array(written) ? json_array() : json_object();
    JSON_EACH (written, item)
        if (json_array_append_new(value, plain_value(item, err)) < 0)
            return NULL;
    json_object_foreach (written, key, member) {
        if (json_object_get(value, verbatim_name(key))) {
            error_set(err, EINVAL, "line %u: " REPEATED_KEY "%.80s", verbatim_line(key),
                      verbatim_name(key));
            return NULL;
        }
        if (json_object_set_new(value, verbatim_name(key), plain_value(member, err)) < 0)
            return NULL;
    }
    return json_incref(value);
}

/* Only keys know their line. An object is where its first key is, and the rest is on `line`. */
static json_t *place_of(json_t *written, size_t line)
{
    json_t *inside = json_array_size(written)    ? json_array()
                     : json_object_size(written) ? json_object()
                                                 : NULL;
    const char *key;
    json_t *member;

    if (json_object_size(written))
        line = verbatim_line(json_object_iter_key(json_object_iter(written)));
    JSON_EACH (written, item)
        json_array_append_new(inside, place_of(item, line));
    json_object_foreach (written, key, member)
        json_object_set_new(inside, verbatim_name(key),
                            place_moved(place_of(member, verbatim_line(key)), verbatim_line(key)));
    return place_new(line, inside);
}

int yaml_parse_json(const char *text, size_t bytes, json_t *documents, json_t *places,
                    struct error *err)
{
    AUTO_JSON json_t *values = NULL;

    int result = verbatim_parse(text, bytes, &values, err);
    JSON_EACH (values, written) {
        if (json_array_append_new(documents, plain_value(written, err)) < 0)
            return -EINVAL;
        if (places)
            json_array_append_new(places, place_of(written, 1));
    }
    return result;
}
