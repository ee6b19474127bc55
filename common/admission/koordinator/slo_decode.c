/*
 * Decodes as Go's encoding/json does, as far as admission depends on it: names match in any case,
 * nothing is coerced, and a repeated name is decoded over its earlier value.
 */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "go_json.h"
#include "slo.h"
#include "wattle/kube/quantity.h"

enum { MAX_TEXT_BYTES = 1 << 20 }; /* what an API server allows a whole ConfigMap */

/* Where a value is, and where its faults go. */
struct site {
    const char *path;
    uint32_t line;
    json_t *lines, *findings;
};

static void locate(json_t *finding, uint32_t line)
{
    json_object_set_new(finding, "textLine", json_integer(line));
}

static json_t *refuse(const struct site *site, const json_t *value, const char *expected)
{
    const char *found = json_is_object(value)  ? "an object"
                        : json_is_array(value) ? "a list"
                                               : go_json_number(value);
    AUTO_FREE char *written = found ? NULL : json_compact(value);

    locate(finding_fail(site->findings, REASON_UNPARSED, site->path, "expected %s, found %.60s",
                        expected, found ? found : written),
           site->line);
    return json_null();
}

/* Each of these returns a new reference to the value, or NULL if it is not of the type. */

static json_t *read_bool(json_t *value)
{
    return json_is_boolean(value) ? value : NULL;
}

static json_t *read_string(json_t *value)
{
    return go_json_string(value) ? json_incref(value) : NULL;
}

static json_t *read_int64(json_t *value)
{
    char *end;

    if (!go_json_number(value))
        return json_is_integer(value) ? json_incref(value) : NULL;
    errno = 0;
    json_int_t number = strtoll(go_json_number(value), &end, 10);
    return errno || *end ? NULL : json_integer(number);
}

static json_t *read_int32(json_t *value)
{
    json_int_t number = json_integer_value(value);
    return json_is_integer(value) && number == (int32_t)number ? json_incref(value) : NULL;
}

static json_t *read_float(json_t *value)
{
    if (!go_json_number(value))
        return json_is_integer(value) ? json_incref(value) : NULL;
    double number = strtod(go_json_number(value), NULL);
    return isfinite(number) ? json_real(number) : NULL;
}

static json_t *read_int32_or_string(json_t *value)
{
    return go_json_string(value) ? json_incref(value) : read_int32(value);
}

/* The quantity is kept as a string. */
static json_t *read_quantity(json_t *value)
{
    const char *text = go_json_number(value) ? go_json_number(value) : go_json_string(value);
    struct quantity quantity;

    if (!text)
        return json_is_integer(value) ? json_sprintf("%lld", json_integer_value(value)) : NULL;
    AUTO_FREE char *trimmed = text_format("%s", text + strspn(text, " "));
    for (size_t length = strlen(trimmed); length > 0 && trimmed[length - 1] == ' '; length--)
        trimmed[length - 1] = '\0';
    return quantity_parse(trimmed, &quantity) == -EINVAL ? NULL : json_string(trimmed);
}

static json_t *read_duration(json_t *value)
{
    int64_t ns;
    return go_json_string(value) && duration_parse(go_json_string(value), &ns) ? json_incref(value)
                                                                               : NULL;
}

/* Only a number that no float can hold is refused. The value is not kept. */
static json_t *read_anything(json_t *value)
{
    const char *key;
    json_t *member;

    JSON_EACH (value, item)
        if (!read_anything(item))
            return NULL;
    json_object_foreach (value, key, member)
        if (!read_anything(member))
            return NULL;
    return !go_json_number(value) || isfinite(strtod(go_json_number(value), NULL)) ? json_true()
                                                                                   : NULL;
}

static const struct {
    json_t *(*read)(json_t *value);
    const char *expected;
} scalars[] = {
    [SLO_BOOL] = { read_bool, "true or false" },
    [SLO_STRING] = { read_string, "a string" },
    [SLO_INT32] = { read_int32, "a 32-bit integer" },
    [SLO_INT64] = { read_int64, "a 64-bit integer" },
    [SLO_FLOAT] = { read_float, "a 64-bit number" },
    [SLO_INT32_OR_STRING] = { read_int32_or_string, "a 32-bit integer or a string" },
    [SLO_QUANTITY] = { read_quantity, "a quantity such as 50M" },
    [SLO_DURATION] = { read_duration, "a duration such as \"1h30m\"" },
    [SLO_ANYTHING] = { read_anything, "numbers that fit in 64 bits" },
};

/* Unicode folds two characters beyond ASCII to its letters: the Kelvin sign and the long s. */
static bool matches_folded(const char *written, const char *name)
{
    for (; *name; name++) {
        int letter = tolower((unsigned char)*name);
        const char *rest = letter == 'k'   ? text_after(written, "\u212a")
                           : letter == 's' ? text_after(written, "\u017f")
                                           : NULL;
        if (!rest && tolower((unsigned char)*written) != letter)
            return false;
        written = rest ? rest : written + 1;
    }
    return !*written;
}

static const struct slo_field *find_field(const struct slo_field *field, const char *written)
{
    for (; field->type != SLO_END; field++) {
        const struct slo_field *found = !field->name ? find_field(field->fields, written)
                                        : matches_folded(written, field->name) ? field
                                                                               : NULL;
        if (found)
            return found;
    }
    return NULL;
}

static void consider_fields(const struct slo_field *field, struct nearest *nearest)
{
    for (; field->type != SLO_END; field++) {
        if (field->name)
            nearest_consider(nearest, field->name);
        else
            consider_fields(field->fields, nearest);
    }
}

static void warn_of_unknown(const struct site *site, const struct slo_field *fields,
                            const char *written)
{
    struct nearest nearest = { .typed = written };

    if (!site->findings || json_array_size(site->findings) >= MAX_FINDINGS)
        return;
    consider_fields(fields, &nearest);
    locate(finding_warn(site->findings, site->path, "unknown field, which Koordinator ignores%s",
                        nearest_hint(&nearest).text),
           site->line);
}

static struct site site_below(const struct site *parent, const char *path, uint32_t line)
{
    return (struct site){ path, line, parent->lines, parent->findings };
}

/* Decodes one member of an object into `out`. `key` is as go_json_parse() left it. */
typedef void member_fn(const struct site *parent, const struct slo_field *field, const char *key,
                       json_t *member, json_t *out);

static member_fn set_field;

/* A repeated object is merged into the earlier one. */
static json_t *decode_object(const struct site *site, const struct slo_field *field, member_fn *set,
                             json_t *value, json_t *earlier)
{
    const char *key;
    json_t *member;

    if (!json_is_object(value))
        return refuse(site, value, "an object");
    json_t *out = json_is_object(earlier) ? json_incref(earlier) : json_object();
    json_object_foreach (value, key, member)
        set(site, field, key, member, out);
    return out;
}

static json_t *decode_one(const struct site *site, const struct slo_field *field, json_t *value,
                          json_t *earlier)
{
    /* Only an item of a list or a map can be null here. It keeps its earlier value, or zero. */
    if (json_is_null(value) && field->type != SLO_DURATION)
        return earlier                     ? json_incref(earlier)
               : field->type == SLO_STRUCT ? json_object()
                                           : json_string("");
    if (field->type == SLO_STRUCT)
        return decode_object(site, field->fields, set_field, value, earlier);
    json_t *read = scalars[field->type].read(value);
    return read ? read : refuse(site, value, scalars[field->type].expected);
}

/* A repeated list sets the length, and its items are decoded over the earlier ones. */
static json_t *decode_items(const struct site *site, const struct slo_field *field, json_t *value,
                            json_t *earlier)
{
    if (!json_is_array(value))
        return refuse(site, value, "a list");
    json_t *out = json_array();
    JSON_EACH (value, item) {
        const char *first_key = json_object_iter_key(json_object_iter(item));
        AUTO_FREE char *path = text_format("%s[%zu]", site->path, item_index);
        struct site below =
            site_below(site, path, first_key ? go_json_line(first_key) : site->line);
        if (first_key)
            json_object_set_new(site->lines, path, json_integer(below.line));
        json_array_append_new(out,
                              decode_one(&below, field, item, json_array_get(earlier, item_index)));
    }
    return out;
}

static void set_entry(const struct site *parent, const struct slo_field *map, const char *key,
                      json_t *member, json_t *out)
{
    AUTO_FREE char *path = text_format("%s.%s", parent->path, go_json_name(key));
    struct site site = site_below(parent, path, go_json_line(key));

    json_object_set_new(site.lines, path, json_integer(site.line));
    json_object_set_new(out, go_json_name(key), decode_one(&site, map, member, NULL));
}

static json_t *decode_field(const struct site *site, const struct slo_field *field, json_t *value,
                            json_t *earlier)
{
    if (field->shape == SLO_MAP)
        return decode_object(site, field, set_entry, value, earlier);
    return (field->shape == SLO_LIST ? decode_items : decode_one)(site, field, value, earlier);
}

static void set_field(const struct site *parent, const struct slo_field *fields, const char *key,
                      json_t *member, json_t *out)
{
    const struct slo_field *field = find_field(fields, go_json_name(key));
    const char *name = field ? field->name : go_json_name(key);
    AUTO_FREE char *path = text_format("%s.%s", parent->path, name);
    struct site site = site_below(parent, path, go_json_line(key));

    if (!field) {
        warn_of_unknown(&site, fields, name);
        return;
    }
    json_object_set_new(site.lines, path, json_integer(site.line));
    if (find_field(fields, "nodeSelector") && !text_has_word("name nodeSelector", name))
        json_object_set_new(out, SLO_HAS_SETTINGS, json_true());

    /* To Go, null means "unset" for what can be unset, and "as it is" for a plain string. */
    if (!json_is_null(member))
        json_object_set_new(out, name,
                            decode_field(&site, field, member, json_object_get(out, name)));
    else if (field->type != SLO_STRING || field->shape != SLO_ONE)
        json_object_del(out, name);
}

static int parse(const json_t *text, json_t **values, struct error *err)
{
    if (json_string_length(text) > MAX_TEXT_BYTES)
        return error_set(err, EFBIG, "larger than the 1 MiB that a ConfigMap can hold");
    if (text_after(json_string_value(text), "\ufeff"))
        return error_set(err, EINVAL, "it starts with a byte order mark");
    if (go_json_parse(json_string_value(text), json_string_length(text), values, err) < 0)
        return -err->code;
    if (json_array_size(*values) != 1)
        return error_set(err, EINVAL, "%s",
                         json_array_size(*values) ? "more follows the first value" : "it is blank");
    return 0;
}

json_t *slo_decode(const struct slo_key *key, const json_t *text, json_t *lines, json_t *findings)
{
    AUTO_FREE char *path = text_format("data.%s", key->name);
    const struct site site = { path, 1, lines, findings };
    AUTO_JSON json_t *values = NULL;
    struct error err;

    if (json_string_length(text) == 0)
        return json_object();
    if (parse(text, &values, &err) < 0) {
        locate(finding_fail(findings, REASON_UNPARSED, path, "not valid JSON: %s", err.text),
               MAX(error_line(&err, NULL), 1));
        return NULL;
    }
    json_t *config = decode_object(&site, key->fields, set_field, json_array_get(values, 0), NULL);
    return json_is_object(config) ? config : NULL;
}
