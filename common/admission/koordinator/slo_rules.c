/* The ranges and pairs of the tables, with the paths and words of Koordinator's validator. */
#include <ctype.h>

#include "slo.h"
#include "wattle/base/text.h"

struct walk {
    json_t *findings;
    json_t *violations; /* a Go path: the rule that it breaks */
};

/* Go's name for a field: cpuBurstPercent is CPUBurstPercent. */
static char *go_name(const char *name)
{
    AUTO_FREE char *word =
        text_format("%.*s", (int)strspn(name, "abcdefghijklmnopqrstuvwxyz"), name);
    size_t capitals = text_has_word("be cat cfs cpu ls lsr mba", word) ? strlen(word) : 1;
    char *out = text_format("%s", name);

    for (size_t i = 0; i < capitals; i++)
        out[i] = (char)toupper((unsigned char)out[i]);
    return out;
}

/* The bound that a number breaks, as in "1 or greater"; else NULL. */
static char *broken_bound(const struct slo_field *field, double number)
{
    if (field->low.kind == SLO_INCLUSIVE && number < field->low.value)
        return text_format("%d or greater", field->low.value);
    if (field->low.kind == SLO_EXCLUSIVE && number <= field->low.value)
        return text_format("greater than %d", field->low.value);
    if (field->high.kind == SLO_INCLUSIVE && number > field->high.value)
        return text_format("%d or less", field->high.value);
    return NULL;
}

static bool breaks_pair(const struct slo_field *field, const json_t *value, const json_t *other)
{
    int order = COMPARE(json_integer_value(value), json_integer_value(other));
    return !other || (json_is_integer(other) && order != (field->below ? -1 : 1));
}

static void check_number(struct walk *walk, const struct slo_field *field, const json_t *parent,
                         const char *path, const char *go_path)
{
    const json_t *value = json_object_get(parent, field->name);
    const char *partner = field->below ? field->below : field->above;
    const char *relation = field->below ? "less" : "greater";
    AUTO_FREE char *rule = broken_bound(field, json_number_value(value));

    if (rule) {
        finding_fail(walk->findings, REASON_INVALID, path, "must be %s, not %.15g", rule,
                     json_number_value(value));
    } else if (partner && breaks_pair(field, value, json_object_get(parent, partner))) {
        AUTO_FREE char *go_partner = go_name(partner);
        rule = text_format("%s than %s", relation, go_partner);
        finding_fail(walk->findings, REASON_INVALID, path, "must be %s than %s%s", relation,
                     partner, json_object_get(parent, partner) ? "" : ", which must be set too");
    } else {
        return;
    }
    json_object_set_new(walk->violations, go_path,
                        json_sprintf("%s must be %s", strrchr(go_path, '.') + 1, rule));
}

static void check_struct(struct walk *walk, const struct slo_field *fields, json_t *object,
                         const char *parent_path, const char *parent_go_path)
{
    for (const struct slo_field *field = fields; field->type != SLO_END; field++) {
        json_t *value = field->name ? json_object_get(object, field->name) : object;
        if (!value)
            continue;
        AUTO_FREE char *name = go_name(field->name ? field->name : field->go_type);
        AUTO_FREE char *go_path = text_format("%s.%s", parent_go_path, name);
        AUTO_FREE char *path = field->name ? text_format("%s.%s", parent_path, field->name) : NULL;

        if (json_is_number(value))
            check_number(walk, field, object, path, go_path);
        if (!field->fields)
            continue;
        if (json_is_object(value))
            check_struct(walk, field->fields, value, path ? path : parent_path, go_path);
        JSON_EACH (value, item) {
            AUTO_FREE char *item_path = text_format("%s[%zu]", path, item_index);
            AUTO_FREE char *item_go_path = text_format("%s[%zu]", go_path, item_index);
            check_struct(walk, field->fields, item, item_path, item_go_path);
        }
    }
}

void slo_check_fields(const struct slo_key *key, json_t *config, json_t *findings)
{
    AUTO_FREE char *path = text_format("data.%s", key->name);
    AUTO_JSON json_t *violations = json_object();
    size_t from = json_array_size(findings);

    check_struct(&(struct walk){ findings, violations }, key->fields, config, path, key->go_type);
    if (json_object_size(violations) == 0)
        return;
    AUTO_FREE char *sorted = check_alloc(json_dumps(violations, JSON_SORT_KEYS));
    slo_deny(findings_first_error(findings, from), json_loads(sorted, 0, NULL));
}

void slo_deny(json_t *finding, json_t *message)
{
    static const struct {
        const char *text, *escaped;
    } unsafe_in_html[] = {
        { "<", "\\u003c" },      { ">", "\\u003e" },      { "&", "\\u0026" },
        { "\u2028", "\\u2028" }, { "\u2029", "\\u2029" },
    };
    AUTO_JSON json_t *denial =
        json_pack("{ss,so}", "reason", json_text(finding, "reason"), "message", message);
    AUTO_FREE char *compact = json_compact(denial);
    AUTO_BUFFER struct buffer out = { 0 };

    for (const char *at = compact; *at;) {
        size_t i = 0;
        while (i < COUNT_OF(unsafe_in_html) && !text_after(at, unsafe_in_html[i].text))
            i++;
        if (i == COUNT_OF(unsafe_in_html)) {
            buffer_add(&out, at++, 1);
        } else {
            buffer_printf(&out, "%s", unsafe_in_html[i].escaped);
            at += strlen(unsafe_in_html[i].text);
        }
    }
    json_object_set_new(finding, "denial", json_sprintf("___%s___", out.data));
}
