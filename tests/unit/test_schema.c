/*
 * Holds the decoders against config/schema/power.yaml, both ways. A field that only a decoder has
 * would work from a file and be dropped by an API server; one that only the schema has would be
 * stored and ignored.
 */
#include <fcntl.h>

#include "manager/cli/command_line.h"
#include "unit.h"
#include "wattle/json/findings.h"
#include "wattle/json/yaml.h"
#include "wattle/model/model.h"
#include "wattle/model/settings.h"

enum { LARGE = 1000000 }; /* a number without a maximum must be able to reach this */

/* A field of the schema, and the way to it from the spec. */
struct site {
    enum kind kind;
    json_t *schema;
    const struct site *parent; /* NULL for the spec */
    const char *key;           /* in the parent; NULL for the item of a list */
    char path[256];            /* as a decoder spells it */
};

#define assert_at(site, condition, format, ...)                                        \
    ck_assert_msg(condition, "%s %s: " format, kinds[(site)->kind].name, (site)->path, \
                  ##__VA_ARGS__)

static const char *spied_path;
static const struct field *spied_fields;

__typeof__(decode_fields) __real_decode_fields, __wrap_decode_fields;

int __wrap_decode_fields(json_t *value, const struct field *fields, void *out,
                         struct decoder *decoder)
{
    if (spied_path && text_equal(decoder->path, spied_path))
        spied_fields = fields;
    return __real_decode_fields(value, fields, out, decoder);
}

static json_t *schema_kinds(void)
{
    AUTO_CLOSE int fd = open(SCHEMA_FILE, O_RDONLY | O_CLOEXEC);
    AUTO_JSON json_t *documents = NULL;
    struct error err;

    ck_assert_msg(yaml_read(fd, &documents, &err) == 0, SCHEMA_FILE ": %s", err.text);
    return json_incref(json_at(json_array_get(documents, 0), "kinds"));
}

/* A value of the schema's type, with the required fields and no others. */
static json_t *sample(const json_t *schema)
{
    const char *type = json_text(schema, "type");

    if (json_at(schema, "example"))
        return json_copy(json_at(schema, "example"));
    if (text_equal(type, "string"))
        return json_string("a");
    if (text_equal(type, "boolean"))
        return json_true();
    if (text_equal(type, "array"))
        return json_array();
    if (!text_equal(type, "object"))
        return json_integer(1);

    json_t *object = json_object();
    JSON_EACH (json_at(schema, "required"), name) {
        const char *key = json_string_value(name);
        json_object_set_new(object, key, sample(json_at(json_at(schema, "properties"), key)));
    }

    /* An object that must not be empty gets the members that are objects themselves. */
    const char *key;
    json_t *member;
    json_object_foreach (json_at(schema, "properties"), key, member)
        if (json_at(schema, "minProperties") && text_equal(json_text(member, "type"), "object"))
            json_object_set_new(object, key, sample(member));
    return object;
}

/* A whole spec that has `value`, which is stolen, at the site. */
static json_t *spec_with(const struct site *site, json_t *value)
{
    if (!site->parent)
        return value;

    json_t *container = sample(site->parent->schema);
    if (site->key)
        json_object_set_new(container, site->key, value);
    else
        json_array_append_new(container, value);
    return spec_with(site->parent, container);
}

/* Steals `value`. This decodes as admission does, which goes on after errors in other fields. */
static bool accepts(const struct site *site, json_t *value)
{
    AUTO_JSON json_t *json = json_pack("{so}", "spec", spec_with(site, value));
    AUTO_JSON json_t *findings = json_array();
    struct object object = object_wrap(site->kind, json);
    struct decoder decoder = model_decoder(&object);

    decoder.findings = findings;
    model_decode(&object, &decoder);
    JSON_EACH (findings, finding)
        if (finding_is_error(finding) && text_equal(json_text(finding, "field"), site->path))
            return false;
    return true;
}

/* The table with which the object at a site is decoded; NULL if there is none. */
static const struct field *decoder_fields(const struct site *site)
{
    spied_path = site->path;
    spied_fields = NULL;
    accepts(site, sample(site->schema));
    spied_path = NULL;
    return spied_fields;
}

static const struct field *field_named(const struct field *field, const char *key)
{
    while (field && field->key && !text_equal(field->key, key))
        field++;
    return field && field->key ? field : NULL;
}

typedef void check_fn(const struct site *site);

/* Calls `check` on a site, and on each one below it that the decoder looks into. */
static void walk(const struct site *site, check_fn *check);

static void walk_into(const struct site *parent, const char *key, json_t *schema, check_fn *check)
{
    struct site site = { parent->kind, schema, parent, key, "" };

    TEXT_PRINT(site.path, "%s%s%s", parent->path, key ? "." : "[0]", key ? key : "");
    if (schema)
        walk(&site, check);
}

static void walk(const struct site *site, check_fn *check)
{
    const struct field *fields = decoder_fields(site);
    const char *key;
    json_t *schema;

    check(site);
    walk_into(site, NULL, json_at(site->schema, "items"), check);
    walk_into(site, "0", json_at(site->schema, "additionalProperties"), check);
    json_object_foreach (json_at(site->schema, "properties"), key, schema) {
        const struct field *field = field_named(fields, key);
        if (field && field->decode)
            walk_into(site, key, schema, check);
    }
}

static void walk_kind(enum kind kind, check_fn *check)
{
    AUTO_JSON json_t *all = schema_kinds();
    struct site spec = { kind, json_at(json_at(all, kinds[kind].name), "spec"), .path = "spec" };

    assert_at(&spec, spec.schema, "not in the schema");
    walk(&spec, check);
}

TEST(the_policy_kinds_are_the_same)
{
    AUTO_JSON json_t *all = schema_kinds();
    const char *name;
    json_t *entry;
    int count = 0;

    json_object_foreach (all, name, entry) {
        enum kind kind = kind_named(name);
        ck_assert_msg(json_is_true(json_at(entry, "policy")) == (kind < POLICY_KINDS),
                      "the schema and policy_kinds.def disagree on %s", name);
        if (kind < KINDS)
            ck_assert_str_eq(json_text(entry, "plural"), kinds[kind].plural);
        count += kind < POLICY_KINDS;
    }
    ck_assert_int_eq(count, POLICY_KINDS);
}
END_TEST

static void check_fields(const struct site *site)
{
    const struct field *fields = decoder_fields(site);
    json_t *properties = json_at(site->schema, "properties"), *schema;
    const char *key;

    for (const struct field *field = fields; field && field->key; field++)
        assert_at(site, json_object_get(properties, field->key), "the schema lacks %s", field->key);
    json_object_foreach (properties, key, schema) {
        const struct field *field = field_named(fields, key);
        bool required = json_has_text(json_at(site->schema, "required"), key) &&
                        !json_at(schema, "x-optional-in-files");
        assert_at(site, field, "the decoder lacks %s", key);
        assert_at(site, required == (field->presence == REQUIRED), "only the %s requires %s",
                  required ? "schema" : "decoder", key);
    }
}

TEST_CASES(the_fields_are_the_same, POLICY_KINDS)
{
    walk_kind(_i, check_fields);
}
END_TEST

/* A number, or else a text, list or map of that size. */
static json_t *sample_of_size(const json_t *schema, json_int_t size)
{
    json_t *value = sample(schema);

    json_integer_set(value, size);
    if (json_is_string(value)) {
        AUTO_FREE char *text = text_format("%0*d", (int)size, 0);
        json_string_set(value, text);
    }
    for (json_int_t i = 0; i < size && json_is_array(value); i++)
        json_array_append_new(value, sample(json_at(schema, "items")));
    for (json_int_t i = 0; i < size && json_is_object(value); i++) {
        AUTO_FREE char *key = text_format("%d", (int)i);
        json_object_set_new(value, key, sample(json_at(schema, "additionalProperties")));
    }
    return value;
}

static void check_bound(const struct site *site, const char *keyword, int step_outside)
{
    const json_t *stated = json_at(site->schema, keyword);
    json_int_t bound = json_integer_value(stated);

    if (!stated)
        return;
    assert_at(site, accepts(site, sample_of_size(site->schema, bound)),
              "the decoder is stricter than %s", keyword);
    assert_at(site, !accepts(site, sample_of_size(site->schema, bound + step_outside)),
              "the decoder is looser than %s", keyword);
}

static void check_values(const struct site *site)
{
    const json_t *schema = site->schema;

    check_bound(site, "minimum", -1);
    check_bound(site, "maximum", 1);
    check_bound(site, "maxLength", 1);
    check_bound(site, "maxProperties", 1);
    /* A list of choices is decoded as a set, which repeats cannot overflow. */
    if (!json_at(schema, "items.enum"))
        check_bound(site, "maxItems", 1);
    if (text_equal(json_text(schema, "type"), "integer") && !json_at(schema, "maximum"))
        assert_at(site, accepts(site, json_integer(LARGE)), "only the decoder has a maximum");
    if (json_at(schema, "type") && !text_equal(json_text(schema, "type"), "string") &&
        !json_at(schema, "minimum"))
        assert_at(site, accepts(site, sample(schema)), "the decoder expects another type");

    JSON_EACH (json_at(schema, "enum"), choice)
        assert_at(site, accepts(site, json_incref(choice)), "the decoder refuses \"%s\"",
                  json_string_value(choice));
    if (json_at(schema, "enum"))
        assert_at(site, !accepts(site, json_string("other")), "the decoder ignores enum");
}

TEST_CASES(the_types_bounds_and_choices_are_the_same, POLICY_KINDS)
{
    walk_kind(_i, check_values);
}
END_TEST

/* The part of a decoded spec that has defaults. Steals `spec`. */
static void decode_with_defaults(const struct site *site, json_t *spec, struct buffer *out)
{
    AUTO_JSON json_t *owned = spec;
    AUTO_ROWS struct rows sources = { 0 };
    struct decoder decoder = { 0 };
    struct profile_spec profile;

    if (site->kind == KIND_PROFILE) {
        assert_at(site, decode_profile_spec(owned, &profile, &decoder) == 0, "%s",
                  decoder.err.text);
        buffer_add(out, &profile.row, sizeof profile.row);
        return;
    }
    if (site->kind == KIND_EXPERIMENT) {
        struct experiment_spec experiment;
        assert_at(site, decode_experiment_spec(owned, &experiment, &decoder) == 0, "%s",
                  decoder.err.text);
        buffer_add(out, &experiment.work.endpoint, sizeof experiment.work.endpoint);
        return;
    }
    assert_at(site, site->kind == KIND_CONFIG, "this test cannot read the kind's defaults yet");
    json_t *of_node = json_array_get(json_at(owned, "nodeStrategies"), 0);
    struct layer layer = { .strategy = of_node ? of_node : json_at(owned, "clusterStrategy") };
    struct command agent = { .id = COMMAND_AGENT, .name = "agent" };
    struct options options;
    ck_assert_int_eq(
        command_line_parse(&agent, 1, (char *[]){ "agent", NULL }, &options, &decoder.err), 0);
    struct strategy strategy = settings_resolve(&options, &layer, 1, &sources);
    buffer_add(out, &strategy.settings, sizeof strategy.settings);
}

static void check_default(const struct site *site)
{
    json_t *stated = json_at(site->schema, "x-default");
    AUTO_BUFFER struct buffer given = { 0 };
    AUTO_BUFFER struct buffer left_out = { 0 };

    if (!stated)
        return;
    decode_with_defaults(site, spec_with(site, json_incref(stated)), &given);
    decode_with_defaults(site, spec_with(site, json_null()), &left_out);
    assert_at(site, buffer_equal(&given, &left_out), "leaving it out does not give x-default");
}

TEST_CASES(the_defaults_are_the_same, POLICY_KINDS)
{
    walk_kind(_i, check_default);
}
END_TEST

/* settings.c has a table of its own. Two layers that set a field which it knows get a warning. */
static void check_layering(const struct site *site)
{
    AUTO_JSON json_t *spec = spec_with(site, sample(site->schema));
    AUTO_ROWS struct rows problems = { 0 };
    struct layer layer = { .strategy = json_at(spec, "clusterStrategy") };

    if (!layer.strategy || json_at(site->schema, "properties"))
        return;
    settings_report_overridden((struct layer[]){ layer, layer }, 2, &(struct origin){ 0 },
                               &problems);
    assert_at(site, ROW_COUNT(&problems, problem) == 1, "known_settings lacks it");
}

TEST(every_field_of_a_strategy_goes_through_the_layers)
{
    walk_kind(KIND_CONFIG, check_layering);
}
END_TEST
