#include "wattle/json/decode.h"

#include "wattle/base/text.h"
#include "wattle/json/findings.h"

/* Extends the path, and returns the length to cut it back to. */
static size_t enter(struct decoder *decoder, const char *key)
{
    size_t length = strlen(decoder->path), start = length;

    if (length && *key != '[' && length + 1 < sizeof decoder->path)
        decoder->path[start++] = '.';
    text_copy(decoder->path + start, sizeof decoder->path - start, key);
    return length;
}

static int leave(struct decoder *decoder, size_t length, int result)
{
    decoder->path[length] = '\0';
    return result;
}

/* Whether to look for further faults after one. */
static bool should_continue(const struct decoder *decoder)
{
    return decoder->findings && !findings_are_full(decoder->findings);
}

static void record(struct decoder *decoder, const char *message)
{
    const json_t *last = json_array_get(decoder->findings, json_array_size(decoder->findings) - 1);

    /* A second fault in one field only follows from the first. */
    if (!finding_is_error(last) || !text_equal(json_text(last, "field"), decoder->path))
        finding_fail(decoder->findings, REASON_INVALID, decoder->path, "%s", message);
}

int decode_fail(struct decoder *decoder, const char *format, ...)
{
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    text_vprint(message, sizeof message, format, arguments);
    va_end(arguments);
    error_set(&decoder->err, EINVAL, "%s%s%s", decoder->path, *decoder->path ? ": " : "", message);
    record(decoder, message);
    return -EINVAL;
}

int decode_wrong_unit(struct decoder *decoder, const char *format, ...)
{
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    text_vprint(message, sizeof message, format, arguments);
    va_end(arguments);

    if (!decoder->findings)
        return decode_fail(decoder, "%s", message);
    finding_warn(decoder->findings, decoder->path, "no node will accept this: %s", message);
    return 0;
}

int decode_fail_at(struct decoder *decoder, const char *key, const char *format, ...)
{
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    text_vprint(message, sizeof message, format, arguments);
    va_end(arguments);

    size_t length = enter(decoder, key);
    return leave(decoder, length, decode_fail(decoder, "%s", message));
}

static int unexpected(struct decoder *decoder, const json_t *value, const char *expected)
{
    AUTO_FREE char *found = json_compact(value ? value : json_null());
    return decode_fail(decoder, "expected %s, found %.60s", expected, found);
}

int decode_member(const char *key, json_t *value, decode_fn *decode, void *out,
                  struct decoder *decoder)
{
    size_t length = enter(decoder, key);
    return leave(decoder, length, decode(value, out, decoder));
}

static int refuse_unknown_field(const char *key, const struct field *fields,
                                struct decoder *decoder)
{
    AUTO_BUFFER struct buffer known = { 0 };
    struct nearest nearest = { .typed = key };

    for (const struct field *field = fields; field->key; field++) {
        buffer_join(&known, ", ", field->key);
        nearest_consider(&nearest, field->key);
    }
    if (nearest.name && decoder->findings)
        return decode_fail_at(decoder, key, "unknown field%s", nearest_hint(&nearest).text);
    return decode_fail_at(decoder, key, "unknown field; the known ones are %s%s",
                          buffer_text(&known), nearest_hint(&nearest).text);
}

static bool is_known(const char *key, const struct field *field)
{
    while (field->key && !text_equal(field->key, key))
        field++;
    return field->key != NULL;
}

static int decode_field(json_t *object, const struct field *field, void *out,
                        struct decoder *decoder)
{
    json_t *member = json_object_get(object, field->key);

    if (!member || json_is_null(member))
        return field->presence == REQUIRED ? decode_fail_at(decoder, field->key, "missing") : 0;
    if (!field->decode)
        return 0;
    return decode_member(field->key, member, field->decode, (char *)out + field->offset, decoder);
}

/* For admission, only a required field makes this fail, so the caller can run its own checks. */
int decode_fields(json_t *value, const struct field *fields, void *out, struct decoder *decoder)
{
    const char *key;
    json_t *member;
    int result = 0;

    if (value && !json_is_null(value) && !json_is_object(value))
        return unexpected(decoder, value, "a mapping");
    json_object_foreach (value, key, member)
        if (decoder->strict && !is_known(key, fields) &&
            refuse_unknown_field(key, fields, decoder) < 0 && !should_continue(decoder))
            return -EINVAL;

    for (const struct field *field = fields; field->key; field++) {
        if (decode_field(value, field, out, decoder) >= 0)
            continue;
        if (!should_continue(decoder))
            return -EINVAL;
        if (field->presence == REQUIRED)
            result = -EINVAL;
    }
    return result;
}

int decode_list(json_t *value, decode_fn *each, void *out, struct decoder *decoder)
{
    int result = 0;

    if (value && !json_is_array(value))
        return unexpected(decoder, value, "a list");
    for (size_t i = 0; i < json_array_size(value) && (result == 0 || should_continue(decoder));
         i++) {
        char index[32];
        TEXT_PRINT(index, "[%zu]", i);
        if (decode_member(index, json_array_get(value, i), each, out, decoder) < 0)
            result = -EINVAL;
    }
    return result;
}

int decode_map(json_t *value, decode_entry_fn *each, void *out, struct decoder *decoder)
{
    const char *key;
    json_t *member;
    int result = 0;

    if (value && !json_is_object(value))
        return unexpected(decoder, value, "a mapping");
    json_object_foreach (value, key, member) {
        size_t length = enter(decoder, key);
        if (leave(decoder, length, json_is_null(member) ? 0 : each(key, member, out, decoder)) < 0)
            result = -EINVAL;
        if (result < 0 && !should_continue(decoder))
            break;
    }
    return result;
}

int decode_bool(json_t *value, void *out, struct decoder *decoder)
{
    *(bool *)out = json_is_true(value);
    return json_is_boolean(value) ? 0 : unexpected(decoder, value, "true or false");
}

int decode_maybe_bool(json_t *value, void *out, struct decoder *decoder)
{
    struct maybe_bool *maybe = out;
    maybe->set = true;
    return decode_bool(value, &maybe->value, decoder);
}

int decode_u32(json_t *value, void *out, struct decoder *decoder)
{
    json_int_t number = json_integer_value(value);
    if (!json_is_integer(value) || number < 0 || number > UINT32_MAX)
        return unexpected(decoder, value, "a whole number from 0 to 4294967295");
    *(uint32_t *)out = (uint32_t)number;
    return 0;
}

int decode_maybe_u32(json_t *value, void *out, struct decoder *decoder)
{
    struct maybe_u32 *maybe = out;
    maybe->set = true;
    return decode_u32(value, &maybe->value, decoder);
}

int decode_text(json_t *value, void *out, struct decoder *decoder)
{
    *(const char **)out = json_is_string(value) ? json_string_value(value) : "";
    if (json_is_boolean(value) || json_is_number(value))
        return unexpected(decoder, value, "text (put it in quotes)");
    return json_is_string(value) ? 0 : unexpected(decoder, value, "text");
}

int decode_name(json_t *value, void *out, struct decoder *decoder)
{
    if (json_string_length(value) >= NAME_BYTES)
        return decode_fail(decoder, "longer than %d characters", NAME_BYTES - 1);
    return decode_text(value, out, decoder);
}

int decode_text_list(json_t *value, void *out, struct decoder *decoder)
{
    const char *item;
    *(json_t **)out = value;
    return decode_list(value, decode_text, (void *)&item, decoder);
}

static int decode_text_entry(const char *key, json_t *value, void *out, struct decoder *decoder)
{
    (void)key;
    return decode_text(value, out, decoder);
}

int decode_text_map(json_t *value, void *out, struct decoder *decoder)
{
    const char *item;
    *(json_t **)out = value;
    return decode_map(value, decode_text_entry, (void *)&item, decoder);
}

int decode_cpu(json_t *value, void *out, struct decoder *decoder)
{
    if (!json_is_integer(value) || json_integer_value(value) < 0)
        return unexpected(decoder, value, "a CPU's number");

    json_int_t cpu = json_integer_value(value);
    if (cpu < MAX_CPUS)
        cpus_add(out, (uint32_t)cpu);
    else
        decoder->impossible_cpu = cpu;
    return 0;
}

int decode_cpus(json_t *value, void *out, struct decoder *decoder)
{
    return decode_list(value, decode_cpu, out, decoder);
}
