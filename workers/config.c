/* PowerConfig: whether this node is selected, and the settings that are for a node as a whole. */
#include <stdlib.h>

#include "wattle/kube/selector.h"
#include "wattle/machine/machine.h"
#include "wattle/model/settings.h"
#include "wattle/worker/reconcile.h"

#define STRATEGY_LIMIT "strategy" /* the key of the last good power limit */

static int validate_config(const struct pass *pass, const struct object *object, void *out,
                           struct decoder *decoder)
{
    (void)pass;
    return decode_config_spec(object->spec, out, decoder) < 0 ? -EINVAL : ACCEPTED;
}

/* The strategies that apply to this node, strongest first. The cluster's is always the last. */
struct layers {
    struct layer *items;
    size_t count;
};

static struct layers find_layers(const struct pass *pass, const struct config_spec *spec)
{
    struct buffer found = { 0 };

    JSON_EACH (spec->node_strategies, entry) {
        struct layer layer = { .strategy = entry };
        if (!selector_matches(json_at(entry, "nodeSelector"), pass_node_labels(pass)))
            continue;
        TEXT_PRINT(layer.source, "nodeStrategies[%s]", json_text(entry, "name"));
        TEXT_PRINT(layer.path, "spec.nodeStrategies[%zu]", entry_index);
        buffer_add(&found, &layer, sizeof layer);
    }
    struct layer cluster = { spec->cluster_strategy, "clusterStrategy", "spec.clusterStrategy" };
    buffer_add(&found, &cluster, sizeof cluster);
    return (struct layers){ (struct layer *)found.data, found.length / sizeof cluster };
}

static struct strategy strategy_of(const struct layer *layer)
{
    struct strategy strategy = { 0 };

    if (layer->strategy)
        decode_cluster_strategy(layer->strategy, &strategy, &(struct decoder){ 0 });
    return strategy;
}

static void add_turbo(struct pass *pass, const struct origin *origin, const struct layers *layers)
{
    for (const struct layer *layer = layers->items; layer < layers->items + layers->count;
         layer++) {
        struct maybe_bool enabled = strategy_of(layer).turbo;
        if (!enabled.set)
            continue;
        struct turbo_row *turbo = ROW_ADD(pass->out, turbo);
        turbo->origin = *origin;
        turbo->enabled = enabled.value;
        TEXT_COPY(turbo->source, layer->source);
        return;
    }
}

/* Whether the last good limit came from a weaker layer, which may have been edited since. */
static bool last_good_is_from_weaker_layer(struct pass *pass, enum power_term term,
                                           const struct layer *layer, const struct layers *layers)
{
    struct power_limit_row last_good = { .term = term };

    if (!pass_load_power_limit(pass, STRATEGY_LIMIT, &last_good))
        return false;
    while (++layer < layers->items + layers->count)
        if (text_equal(layer->source, last_good.source) && strategy_of(layer).limit_watts[term])
            return true;
    return false;
}

static void publish_power_limit(struct pass *pass, const struct power_limit_row *limit)
{
    struct power_limit_row *row = ROW_ADD(pass->out, power_limit);

    row->origin = limit->origin;
    row->term = limit->term;
    row->watts = limit->watts;
    TEXT_COPY(row->source, limit->source);
}

/* A refused limit falls back to the last good limit or, without one, to the next layer's. */
static void add_power_limit(struct pass *pass, const struct origin *origin, enum power_term term,
                            const struct layers *layers)
{
    for (const struct layer *layer = layers->items; layer < layers->items + layers->count;
         layer++) {
        struct power_limit_row limit = { *origin, term,
                                         .watts = strategy_of(layer).limit_watts[term] };
        if (limit.watts == 0)
            continue;
        TEXT_COPY(limit.source, layer->source);
        bool is_valid = power_limit_check(pass->in, term, limit.watts, &(struct error){ 0 }) == 0;
        const char *key = !is_valid && last_good_is_from_weaker_layer(pass, term, layer, layers)
                              ? ""
                              : STRATEGY_LIMIT;
        if (pass_accept_power_limit(pass, key, layer->path, &limit)) {
            publish_power_limit(pass, &limit);
            return;
        }
    }
}

/* Keeps the last good limits for a refused config with no last good spec, such as a new one. */
static void keep_power_limits(struct pass *pass, const struct origin *origin)
{
    for (enum power_term term = 0; term < POWER_TERMS; term++) {
        struct power_limit_row limit = { *origin, .term = term };
        if (pass_load_power_limit(pass, STRATEGY_LIMIT, &limit))
            publish_power_limit(pass, &limit);
    }
}

static unsigned features_for(const struct settings_row *settings)
{
    return (settings->publish ? FEATURE_TOPOLOGY : 0) |
           (settings_move_containers(settings) ? FEATURE_TOPOLOGY | FEATURE_RUNTIME : 0) |
           (settings->nri != NRI_OFF ? FEATURE_NRI : 0) | (settings->reclaim ? FEATURE_RECLAIM : 0);
}

static void add_settings(struct pass *pass, const struct origin *origin,
                         const struct config_spec *spec)
{
    struct layers layers = find_layers(pass, spec);
    struct strategy strategy =
        settings_resolve(pass->options, layers.items, layers.count, pass->out);
    struct settings_row *settings = ROW_ADD(pass->out, settings);

    *settings = strategy.settings;
    settings->origin = *origin;
    pass->demand = features_for(settings) | (pass->options->advisor ? FEATURE_ADVISOR : 0);
    add_turbo(pass, origin, &layers);
    for (enum power_term term = 0; term < POWER_TERMS; term++)
        add_power_limit(pass, origin, term, &layers);
    settings_report_overridden(layers.items, layers.count - 1, origin, pass->out);
    free(layers.items);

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
    const struct object *chosen = config_in_force(pass->in, pass->options->namespace);
    bool standalone = pass->options->manifests != NULL;
    struct config_spec spec;

    if (!pass_owns_node(pass))
        return;

    struct config_row *config = ROW_ADD(pass->out, config);
    config->selected = standalone;
    if (!chosen && standalone)
        add_settings(pass, &this_node, &(struct config_spec){ 0 });
    if (!chosen)
        return;

    /* As in the operator, the selector counts even while the rest of the spec is refused. */
    const struct object *node = rows_find_object(pass->in, KIND_NODE, pass->options->node_name);
    const struct release_request_row *release_request = ROW_FIRST(pass->in, release_request);
    config->selected =
        node && config_selects(chosen, node) && !(release_request && release_request->requested);
    struct origin origin = origin_of(chosen);
    bool accepted = pass_accept(pass, chosen, validate_config, &spec);
    if (config->selected && accepted)
        add_settings(pass, &origin, &spec);
    else if (config->selected)
        keep_power_limits(pass, &origin);

    if (standalone) /* in a cluster, the operator reports these */
        OBJECT_EACH (pass->in, KIND_CONFIG, object)
            config_report(object, chosen, pass->in, pass->out);
}
