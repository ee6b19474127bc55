#include "wattle/kube/selector.h"

#include "wattle/kube/object.h"

#define LABEL_SPELLING \
    "up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"

static const struct operation operations[] = {
    { "In", true, false },
    { "NotIn", true, true },
    { "Exists", false, false },
    { "DoesNotExist", false, true },
};

const struct operation *requirement_operation(const json_t *requirement)
{
    const char *name = json_text(requirement, "operator");

    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (text_equal(operations[i].name, name))
            return &operations[i];
    return NULL;
}

static int check_label_key(const char *key, struct decoder *decoder)
{
    const char *slash = strchr(key, '/'), *name = slash ? slash + 1 : key;

    if (!decoder->findings)
        return 0;
    AUTO_FREE char *prefix = slash ? text_format("%.*s", (int)(slash - key), key) : NULL;
    if (*name && is_label_value(name) && (!prefix || is_object_name(prefix)))
        return 0;
    return decode_fail(decoder,
                       "\"%.80s\" cannot be a label's key: after an optional lower-case domain "
                       "and '/', use " LABEL_SPELLING,
                       key);
}

static int decode_label_key(json_t *value, void *out, struct decoder *decoder)
{
    return decode_text(value, out, decoder) < 0 ? -EINVAL
                                                : check_label_key(*(const char **)out, decoder);
}

static int check_label_value(json_t *value, void *out, struct decoder *decoder)
{
    const char *text;

    (void)out;
    if (decode_text(value, (void *)&text, decoder) < 0)
        return -EINVAL;
    if (!decoder->findings || is_label_value(text))
        return 0;
    return decode_fail(decoder, "\"%.80s\" cannot be a label's value: use " LABEL_SPELLING, text);
}

static int decode_label_values(json_t *value, void *out, struct decoder *decoder)
{
    *(json_t **)out = value;
    return decode_list(value, check_label_value, NULL, decoder);
}

static int check_label(const char *key, json_t *value, void *out, struct decoder *decoder)
{
    return check_label_key(key, decoder) < 0 ? -EINVAL : check_label_value(value, out, decoder);
}

int decode_labels(json_t *value, void *out, struct decoder *decoder)
{
    *(json_t **)out = value;
    return decode_map(value, check_label, NULL, decoder);
}

static int check_requirement(json_t *value, void *out, struct decoder *decoder)
{
    struct requirement {
        const char *key, *operation;
        json_t *values;
    } requirement = { "", "", NULL };
    static const struct field fields[] = {
        { "key", decode_label_key, offsetof(struct requirement, key), REQUIRED },
        { "operator", decode_text, offsetof(struct requirement, operation), REQUIRED },
        { "values", decode_label_values, offsetof(struct requirement, values), OPTIONAL },
        { 0 },
    };

    (void)out;
    if (decode_fields(value, fields, &requirement, decoder) < 0)
        return -EINVAL;
    const struct operation *operation = requirement_operation(value);
    if (!operation)
        return decode_fail_at(decoder, "operator",
                              "\"%.60s\" is not In, NotIn, Exists or DoesNotExist",
                              requirement.operation);
    if (operation->takes_values != (json_array_size(requirement.values) > 0))
        return decode_fail_at(decoder, "values", "%s takes %s", operation->name,
                              operation->takes_values ? "at least one value" : "no values");
    return 0;
}

static int check_requirements(json_t *value, void *out, struct decoder *decoder)
{
    return decode_list(value, check_requirement, out, decoder);
}

int decode_selector(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "matchLabels", decode_labels, 0, OPTIONAL },
        { "matchExpressions", check_requirements, 0, OPTIONAL },
        { 0 },
    };
    json_t *labels;

    *(json_t **)out = value;
    return decode_fields(value, fields, (void *)&labels, decoder);
}

bool label_names_node(const json_t *value, const json_t *labels, const char *node)
{
    return json_is_string(value) && (text_equal(json_string_value(value), node) ||
                                     json_equal(value, labels_get(labels, HOSTNAME_LABEL)));
}

json_t *labels_grouped(json_t *labels, const char *node)
{
    json_t *grouped = json_object(), *common = json_object(), *value;
    const char *key;

    json_object_foreach (labels, key, value)
        json_object_set(label_names_node(value, labels, node) ? grouped : common, key, value);
    json_object_set_new(grouped, "", common);
    return grouped;
}

json_t *labels_get(const json_t *labels, const char *key)
{
    json_t *value = json_object_get(json_object_get(labels, ""), key);
    return value || !*key ? value : json_object_get(labels, key);
}

bool selector_is_empty(const json_t *selector)
{
    return json_object_size(json_at(selector, "matchLabels")) == 0 &&
           json_array_size(json_at(selector, "matchExpressions")) == 0;
}

bool labels_match(json_t *wanted, const json_t *labels)
{
    const char *key;
    json_t *value;

    json_object_foreach (wanted, key, value) {
        /* As in Kubernetes, a null stands for the empty value. */
        const json_t *label = labels_get(labels, key);
        if (json_is_null(value) ? !label || json_string_length(label) : !json_equal(value, label))
            return false;
    }
    return true;
}

bool selector_matches(json_t *selector, const json_t *labels)
{
    JSON_EACH (json_at(selector, "matchExpressions"), requirement) {
        const struct operation *operation = requirement_operation(requirement);
        const char *label = json_string_value(labels_get(labels, json_text(requirement, "key")));
        if (!operation)
            return false;
        bool holds = label && (!operation->takes_values ||
                               json_has_text(json_at(requirement, "values"), label));
        if (holds == operation->negated)
            return false;
    }
    return labels_match(json_at(selector, "matchLabels"), labels);
}
