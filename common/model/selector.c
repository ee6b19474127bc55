#include "wattle/selector.h"

#include "wattle/text.h"

static const struct operation {
    const char *name;
    bool takes_values, negated;
} operations[] = {
    { "In", true, false },
    { "NotIn", true, true },
    { "Exists", false, false },
    { "DoesNotExist", false, true },
};

static const struct operation *operation_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (text_equal(operations[i].name, name))
            return &operations[i];
    return NULL;
}

static int check_requirement(json_t *value, void *out, struct decoder *decoder)
{
    struct requirement {
        const char *key, *operation;
        json_t *values;
    } requirement = { "", "", NULL };
    static const struct field fields[] = {
        { "key", decode_text, offsetof(struct requirement, key), REQUIRED },
        { "operator", decode_text, offsetof(struct requirement, operation), REQUIRED },
        { "values", decode_text_list, offsetof(struct requirement, values), OPTIONAL },
        { 0 },
    };

    (void)out;
    if (decode_fields(value, fields, &requirement, decoder) < 0)
        return -EINVAL;
    const struct operation *operation = operation_named(requirement.operation);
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
        { "matchLabels", decode_text_map, 0, OPTIONAL },
        { "matchExpressions", check_requirements, 0, OPTIONAL },
        { 0 },
    };
    json_t *labels;

    *(json_t **)out = value;
    return decode_fields(value, fields, (void *)&labels, decoder);
}

bool labels_match(json_t *wanted, const json_t *labels)
{
    const char *key;
    json_t *value;

    json_object_foreach (wanted, key, value)
        if (!json_equal(value, json_object_get(labels, key)))
            return false;
    return true;
}

bool selector_matches(json_t *selector, const json_t *labels)
{
    JSON_EACH (json_at(selector, "matchExpressions"), requirement) {
        const struct operation *operation = operation_named(json_text(requirement, "operator"));
        const char *label =
            json_string_value(json_object_get(labels, json_text(requirement, "key")));
        if (!operation)
            return false;
        bool holds = label && (!operation->takes_values ||
                               json_has_text(json_at(requirement, "values"), label));
        if (holds == operation->negated)
            return false;
    }
    return labels_match(json_at(selector, "matchLabels"), labels);
}
