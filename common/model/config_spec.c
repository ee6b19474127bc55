#include "wattle/kube/selector.h"
#include "wattle/model/model.h"
#include "wattle/model/settings.h"
#include "wattle/model/targeting.h"

static int check_cluster_strategy(json_t *value, void *out, struct decoder *decoder)
{
    struct strategy strategy = { 0 };
    *(json_t **)out = value;
    return decode_cluster_strategy(value, &strategy, decoder);
}

static int decode_node_strategies(json_t *value, void *out, struct decoder *decoder)
{
    struct strategy strategy = { 0 };
    *(json_t **)out = value;
    return decode_list(value, decode_node_strategy, &strategy, decoder);
}

static int decode_names(json_t *value, void *out, struct decoder *decoder)
{
    if (json_array_size(value) > MAX_PROFILES)
        return decode_fail(decoder, "more than the limit of %d entries", MAX_PROFILES);
    return decode_text_list(value, out, decoder);
}

int decode_config_spec(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "powerNodeSelector", decode_labels, offsetof(struct config_spec, node_labels), OPTIONAL },
        { "powerProfiles", decode_names, offsetof(struct config_spec, profiles), OPTIONAL },
        { "customDevices", decode_names, offsetof(struct config_spec, custom_devices), OPTIONAL },
        { "clusterStrategy", check_cluster_strategy, offsetof(struct config_spec, cluster_strategy),
          OPTIONAL },
        { "nodeStrategies", decode_node_strategies, offsetof(struct config_spec, node_strategies),
          OPTIONAL },
        { "priority", check_priority, 0, OPTIONAL },
        { 0 },
    };

    *(struct config_spec *)out = (struct config_spec){ 0 };
    return decode_fields(value, fields, out, decoder);
}

const struct object *config_in_force(const struct rows *objects, const char *namespace)
{
    const struct object *best = NULL;

    OBJECT_EACH (objects, KIND_CONFIG, config)
        if (targeting_is_in(config, namespace) &&
            (!best || targeting_priority(config->spec) > targeting_priority(best->spec)))
            best = config;
    return best;
}

bool config_selects(const struct object *config, const struct object *node)
{
    return config && labels_match(json_at(config->spec, "powerNodeSelector"), node->labels);
}

static bool has_profile(const struct rows *objects, const struct object *config, const char *name)
{
    OBJECT_EACH (objects, KIND_PROFILE, profile)
        if ((*profile->file || text_equal(profile->namespace, config->namespace)) &&
            (text_equal(profile->name, name) || text_equal(json_text(profile->spec, "name"), name)))
            return true;
    return false;
}

void config_report(const struct object *config, const struct object *in_force,
                   const struct rows *objects, struct rows *out)
{
    struct origin origin = origin_of(config);

    if (config != in_force) {
        if (targeting_priority(config->spec) == targeting_priority(in_force->spec))
            problem_add(out, &origin, SEVERITY_ERROR,
                        NOT_IN_FORCE "a cluster has one PowerConfig, and %s " WINS_BY_AGE,
                        in_force->name);
        return;
    }
    JSON_EACH (json_at(config->spec, "powerProfiles"), entry) {
        const char *name = json_string_value(entry);
        if (name && !preset_for_base_profile(name) && !has_profile(objects, config, name))
            problem_add(
                out, &origin, SEVERITY_ERROR,
                "spec.powerProfiles[%zu]: \"%.80s\" is not performance, balance-performance, "
                "balance-power or power, and no PowerProfile has that name",
                entry_index, name);
    }
}
