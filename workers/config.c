/* PowerConfig: whether this node is selected, and the settings that are for a node as a whole. */
#include "wattle/reconcile.h"
#include "wattle/selector.h"
#include "wattle/settings.h"

static int judge_config(const struct pass *pass, const struct object *object, void *out,
                        struct decoder *decoder)
{
    (void)pass;
    return decode_config_spec(object->spec, out, decoder) < 0 ? -EINVAL : ACCEPTED;
}

/* The first that selects this node, or NULL. */
static json_t *node_strategy(struct pass *pass, const struct origin *origin,
                             const struct config_spec *spec)
{
    json_t *chosen = NULL;

    JSON_EACH (spec->node_strategies, entry) {
        if (!selector_matches(json_at(entry, "nodeSelector"), pass_node_labels(pass)))
            continue;
        if (chosen)
            problem_add(pass->out, origin, SEVERITY_WARNING,
                        "spec.nodeStrategies[%zu]: not in force where the earlier strategy \"%s\" "
                        "selects the node too",
                        entry_index, json_text(chosen, "name"));
        else
            chosen = entry;
    }
    return chosen;
}

static unsigned features_for(const struct settings_row *settings)
{
    return (settings->publish ? FEATURE_TOPOLOGY : 0) |
           (settings->pinning ? FEATURE_TOPOLOGY | FEATURE_RUNTIME : 0) |
           (settings->reclaim ? FEATURE_RECLAIM : 0);
}

static void add_settings(struct pass *pass, const struct origin *origin,
                         const struct config_spec *spec)
{
    struct strategy strategy = settings_resolve(pass->options, spec->cluster_strategy,
                                                node_strategy(pass, origin, spec), pass->out);
    struct settings_row *settings = ROW_ADD(pass->out, settings);

    *settings = strategy.settings;
    settings->origin = *origin;
    pass->demand = features_for(settings) | (pass->options->advisor ? FEATURE_ADVISOR : 0);
    if (strategy.turbo.set) {
        struct turbo_row *turbo = ROW_ADD(pass->out, turbo);
        turbo->origin = *origin;
        turbo->enabled = strategy.turbo.value;
    }
    if (strategy.power_limit_watts) {
        struct power_limit_row *limit = ROW_ADD(pass->out, power_limit);
        limit->origin = *origin;
        limit->watts = strategy.power_limit_watts;
    }
    JSON_EACH (spec->profiles, name) {
        if (preset_for_base_profile(json_string_value(name))) {
            struct base_profile_row *row = ROW_ADD(pass->out, base_profile);
            TEXT_COPY(row->name, json_string_value(name));
        }
    }
    JSON_EACH (spec->custom_devices, name) {
        struct custom_device_row *row = ROW_ADD(pass->out, custom_device);
        TEXT_COPY(row->name, json_string_value(name));
    }
}

void config_reconcile(struct pass *pass)
{
    const struct object *oldest = config_in_force(pass->in, pass->options->namespace);
    bool standalone = pass->options->manifests != NULL;
    struct config_spec spec;

    if (!pass_owns_node(pass))
        return;

    struct config_row *config = ROW_ADD(pass->out, config);
    config->selected = standalone;
    if (!oldest && standalone)
        add_settings(pass, &this_node, &(struct config_spec){ 0 });
    if (!oldest)
        return;

    /* As for the operator, the selector counts even while the rest of the spec is refused. */
    const struct object *node = rows_find_object(pass->in, KIND_NODE, pass->options->node_name);
    const struct dismissal_row *dismissal = ROW_FIRST(pass->in, dismissal);
    config->selected = node && config_selects(oldest, node) && !(dismissal && dismissal->dismissed);
    if (pass_accept(pass, oldest, judge_config, &spec) && config->selected) {
        struct origin origin = origin_of(oldest);
        add_settings(pass, &origin, &spec);
    }

    if (standalone) /* else the operator does */
        OBJECT_EACH (pass->in, KIND_CONFIG, object)
            config_report(object, oldest, pass->in, pass->out);
}
