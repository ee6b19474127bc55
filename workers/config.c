/* PowerConfig: whether this node is selected, and the settings that are for a node as a whole. */
#include "wattle/reconcile.h"
#include "wattle/selector.h"

static int judge_config(const struct pass *pass, const struct object *object, void *out,
                        struct decoder *decoder)
{
    (void)pass;
    return decode_config_spec(object->spec, out, decoder) < 0 ? -EINVAL : ACCEPTED;
}

/* The cluster's strategy, overlaid by the first node strategy that selects this node. */
static struct strategy strategy_in_force(struct pass *pass, const struct origin *origin,
                                         const struct config_spec *spec)
{
    struct strategy in_force = spec->cluster;
    const char *chosen = NULL;

    JSON_EACH (spec->node_strategies, entry) {
        struct strategy strategy;
        struct decoder decoder = { 0 };
        decode_node_strategy(entry, &strategy, &decoder);
        if (!selector_matches(strategy.node_selector, pass_node_labels(pass)))
            continue;
        if (chosen) {
            problem_add(pass->out, origin, SEVERITY_WARNING,
                        "spec.nodeStrategies[%zu]: not in force where the earlier strategy \"%s\" "
                        "selects the node too",
                        entry_index, chosen);
            continue;
        }
        chosen = strategy.name;
        if (strategy.turbo.set)
            in_force.turbo = strategy.turbo;
    }
    return in_force;
}

static void add_settings(struct pass *pass, const struct origin *origin,
                         const struct config_spec *spec)
{
    struct strategy strategy = strategy_in_force(pass, origin, spec);

    if (strategy.turbo.set) {
        struct turbo_row *turbo = ROW_ADD(pass->out, turbo);
        turbo->origin = *origin;
        turbo->enabled = strategy.turbo.value;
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
    if (!oldest)
        return;

    /* As for the operator, the selector counts even while the rest of the spec is refused. */
    const struct object *node = rows_find_object(pass->in, KIND_NODE, pass->options->node_name);
    config->selected =
        node && config_selects(oldest, node) &&
        !power_node_is_released(rows_find_object(pass->in, KIND_POWER_NODE, node->name));
    if (pass_accept(pass, oldest, judge_config, &spec) && config->selected) {
        struct origin origin = origin_of(oldest);
        add_settings(pass, &origin, &spec);
    }

    if (standalone) /* else the operator does */
        OBJECT_EACH (pass->in, KIND_CONFIG, object)
            config_report(object, oldest, pass->in, pass->out);
}
