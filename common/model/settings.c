#include "wattle/model/settings.h"

#include "wattle/kube/quantity.h"

#define FLAG(name, member, as) \
    .flag = (name), .option_offset = offsetof(struct options, member), .type = (as)

/* The fields of a strategy, each with the default and the flag that apply if no layer sets it. */
static const struct known_setting {
    const char *group, *key;  /* where it is in a strategy; the group may be NULL */
    const char *default_json; /* the default as JSON, for a setting that has no flag */
    const char *flag;
    size_t option_offset;
    enum { AS_BOOLEAN, AS_STRING, AS_RESERVE } type; /* of the flag's value in a strategy */
    bool is_noted_by_planner;
} known_settings[] = {
    { .key = "turbo", .is_noted_by_planner = true },
    { .key = "packagePowerLimitWatts", .is_noted_by_planner = true },
    { .key = "packageBurstLimitWatts", .is_noted_by_planner = true },
    { "topology", "publish", .default_json = "[]" },
    { "topology", "pinning", .default_json = "false" },
    { "topology", "defaultCPUPolicy", FLAG("default-cpu-policy", default_cpu_policy, AS_STRING) },
    { "topology", "nri", .default_json = "\"off\"" },
    { "reclaim", "enableReclaim", FLAG("enable-reclaim", enable_reclaim, AS_BOOLEAN) },
    { "reclaim", .key = "powerProfile" },
    { "reclaim", "reservedResourceForReport",
      FLAG("reserved-resource-for-report", reserved_for_report, AS_RESERVE) },
    { "reclaim", "minReclaimedResourceForReport",
      FLAG("min-reclaimed-resource-for-report", min_for_report, AS_RESERVE) },
    { "reclaim", "reservedResourceForAllocate",
      FLAG("reserved-resource-for-allocate", reserved_for_allocate, AS_RESERVE) },
    { "reclaim", "minReclaimedResourceForAllocate",
      FLAG("min-reclaimed-resource-for-allocate", min_for_allocate, AS_RESERVE) },
};

#define SETTINGS_EACH(setting)                                 \
    for (const struct known_setting *setting = known_settings; \
         (setting) < known_settings + COUNT_OF(known_settings); (setting)++)

static struct flag_text flag_of(const struct options *options, const struct known_setting *setting)
{
    return setting->flag
               ? *(const struct flag_text *)((const char *)options + setting->option_offset)
               : (struct flag_text){ 0 };
}

/* The flag's value, or else the default. A flag's list is merged into the default by key. */
static int base_value(const struct options *options, const struct known_setting *setting,
                      json_t **out, struct error *err)
{
    struct flag_text flag = flag_of(options, setting);
    const char *text = flag_in_force(flag);
    struct decoder decoder = { .strict = true };
    struct reserve reserve;

    if (!text) {
        *out =
            setting->default_json ? json_loads(setting->default_json, JSON_DECODE_ANY, NULL) : NULL;
    } else if (setting->type == AS_BOOLEAN) {
        *out = json_boolean(text_equal(text, "true"));
    } else if (setting->type == AS_STRING) {
        *out = json_string(text);
    } else {
        AUTO_JSON json_t *preset = NULL;
        if (quantity_list_parse(text, out, err) < 0 ||
            quantity_list_parse(flag.preset, &preset, err) < 0)
            return -err->code;
        if (decode_reserve(*out, &reserve, &decoder) < 0)
            return error_set(err, EINVAL, "%s", decoder.err.text);
        json_object_update_missing(*out, preset);
    }
    return 0;
}

int settings_check_flags(const struct options *options, struct error *err)
{
    SETTINGS_EACH (setting) {
        AUTO_JSON json_t *value = NULL;
        if (base_value(options, setting, &value, err) < 0)
            return error_wrap(err, "--%s", setting->flag);
    }
    return 0;
}

static json_t *value_in(const json_t *strategy, const struct known_setting *setting)
{
    json_t *value = json_object_get(
        setting->group ? json_object_get(strategy, setting->group) : strategy, setting->key);
    return json_is_null(value) ? NULL : value;
}

/* Prints a value as it would be typed after a flag. */
static void print_value(json_t *value, struct buffer *out)
{
    AUTO_FREE char *compact = json_compact(value);
    const char *key;
    json_t *member;

    JSON_EACH (value, item) {
        buffer_printf(out, "%s", item_index ? "," : "");
        print_value(item, out);
    }
    json_object_foreach (value, key, member) {
        buffer_printf(out, "%s%s=", out->length ? "," : "", key);
        print_value(member, out);
    }
    if (!json_is_array(value) && !json_is_object(value))
        buffer_printf(out, "%s", json_is_string(value) ? json_string_value(value) : compact);
}

static char *setting_name(const struct known_setting *setting)
{
    return setting->group ? text_format("%s.%s", setting->group, setting->key)
                          : text_format("%s", setting->key);
}

static void add_source(const struct known_setting *setting, json_t *value, const char *source,
                       struct rows *out)
{
    AUTO_BUFFER struct buffer text = { 0 };
    AUTO_FREE char *name = setting_name(setting);
    struct source_row *row = ROW_ADD(out, source);

    print_value(value, &text);
    TEXT_COPY(row->setting, name);
    TEXT_COPY(row->value, buffer_text(&text));
    TEXT_COPY(row->source, source);
}

/* The first layer from `layer` on that has the setting, or NULL. */
static const struct layer *layer_with(const struct known_setting *setting,
                                      const struct layer *layer, const struct layer *end)
{
    while (layer < end && !value_in(layer->strategy, setting))
        layer++;
    return layer < end ? layer : NULL;
}

struct strategy settings_resolve(const struct options *options, const struct layer *layers,
                                 size_t layer_count, struct rows *out)
{
    AUTO_JSON json_t *merged = json_object();
    struct decoder decoder = { 0 };
    struct strategy in_force;

    SETTINGS_EACH (setting) {
        const struct layer *layer = layer_with(setting, layers, layers + layer_count);
        const char *source = layer                             ? layer->source
                             : flag_of(options, setting).given ? "flag"
                                                               : "default";
        AUTO_JSON json_t *value = layer ? json_incref(value_in(layer->strategy, setting)) : NULL;

        if (!layer)
            base_value(options, setting, &value, &decoder.err);
        if (!value)
            continue;
        json_object_set(setting->group ? json_ensure(merged, setting->group, json_object) : merged,
                        setting->key, value);
        if (!setting->is_noted_by_planner)
            add_source(setting, value, source, out);
    }
    memset(&in_force, 0, sizeof in_force); /* padding too: rows are compared as bytes */
    decode_cluster_strategy(merged, &in_force, &decoder);
    return in_force;
}

void settings_report_overridden(const struct layer *layers, size_t layer_count,
                                const struct origin *config, struct rows *out)
{
    const struct layer *end = layers + layer_count;

    SETTINGS_EACH (setting) {
        const struct layer *first = layer_with(setting, layers, end), *later = first;
        AUTO_FREE char *name = setting_name(setting);
        while (later && (later = layer_with(setting, later + 1, end)))
            problem_add(
                out, config, SEVERITY_WARNING,
                "%s.%s: not in force where the earlier strategy \"%s\" selects the node too",
                later->path, name, json_text(first->strategy, "name"));
    }
}

bool settings_move_containers(const struct settings_row *settings)
{
    return settings && (settings->pinning || settings->nri == NRI_PLACE);
}
