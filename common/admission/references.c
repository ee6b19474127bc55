#include "references.h"

#include "node_set.h"
#include "secrecy.h"
#include "wattle/kube/selector.h"
#include "wattle/model/model.h"
#include "wattle/model/targeting.h"

enum { SLOWEST_CPU_KHZ = 100000 }; /* a figure up to this was meant as a percentage */

struct check_context {
    const struct cluster_view *cluster_view;
    json_t *machines; /* the facts of each model among the nodes that the object selects */
    json_t *findings;
};

/* `key` is the key of `value` in its mapping, or "" in a list. */
typedef void reference_check_fn(const struct check_context *context, const char *key, json_t *value,
                                const char *field);

static bool name_matches(const char *existing, const char *name, struct nearest *nearest)
{
    if (nearest)
        nearest_consider(nearest, existing);
    return text_equal(existing, name);
}

/* `nearest` collects a spelling hint. It may be NULL, which is far cheaper. */
static bool has_profile(const struct cluster_view *cluster_view, const char *name,
                        struct nearest *nearest)
{
    const struct object *config =
        config_in_force(&cluster_view->objects, cluster_view->options->namespace);
    size_t count = 0;

    OBJECT_EACH (&cluster_view->objects, KIND_PROFILE, profile) {
        const char *existing = json_label(profile->spec, "name");
        if (!targeting_is_in(profile, cluster_view->options->namespace))
            continue;
        if (++count > MAX_PROFILES) /* no node takes the rest */
            break;
        if (name_matches(*existing ? existing : profile->name, name, nearest))
            return true;
    }
    JSON_EACH (config ? json_at(config->spec, "powerProfiles") : NULL, listed) {
        const char *existing = json_string_value(listed);
        if (existing && preset_for_base_profile(existing) && name_matches(existing, name, nearest))
            return true;
    }
    return false;
}

void check_profile_name(const struct cluster_view *cluster_view, const char *name,
                        const char *field, json_t *findings)
{
    struct nearest nearest = { .typed = name };

    if (!*name || has_profile(cluster_view, name, NULL))
        return;
    has_profile(cluster_view, name, &nearest);
    if (nearest.name && secrecy_bars_name(cluster_view, nearest.name))
        nearest.name = NULL;
    finding_warn(findings, field, "PowerProfile \"%.80s\" does not exist yet%s", name,
                 nearest_hint(&nearest).text);
}

static void on_profile(const struct check_context *context, const char *key, json_t *value,
                       const char *field)
{
    (void)key;
    if (json_is_string(value))
        check_profile_name(context->cluster_view, json_string_value(value), field,
                           context->findings);
}

static void on_listed_profile(const struct check_context *context, const char *key, json_t *value,
                              const char *field)
{
    if (json_is_string(value) && !preset_for_base_profile(json_string_value(value)))
        on_profile(context, key, value, field);
}

static void on_profile_key(const struct check_context *context, const char *key, json_t *value,
                           const char *field)
{
    (void)value;
    check_profile_name(context->cluster_view, key, field, context->findings);
}

/* A workload's name may hold a node's, so where nodes are hidden, so is its existence. */
static void on_workload(const struct check_context *context, const char *key, json_t *value,
                        const char *field)
{
    const struct cluster_view *cluster_view = context->cluster_view;
    const char *name = json_string_value(value);

    (void)key;
    if (name && !cluster_view->hides_nodes &&
        !rows_find_object(&cluster_view->objects, KIND_WORKLOAD, name))
        finding_warn(context->findings, field, "PowerWorkload \"%.80s\" does not exist yet", name);
}

static void on_idle_state(const struct check_context *context, const char *key, json_t *value,
                          const char *field)
{
    AUTO_JSON json_t *known = json_array();
    AUTO_BUFFER struct buffer list = { 0 };

    (void)value;
    JSON_EACH (context->machines, facts) {
        JSON_EACH (json_at(facts, "idleStates"), state) {
            if (!json_is_string(state) || json_has_text(known, json_string_value(state)))
                continue;
            json_array_append(known, state);
            buffer_join(&list, ", ", json_string_value(state));
        }
    }
    if (json_array_size(context->machines) && !json_has_text(known, key))
        finding_warn(context->findings, field,
                     "no selected node has the idle state %.60s; they have %s", key,
                     list.length ? list.data : "none");
}

/* `range` names a {minKHz, maxKHz} among the facts. An agent allows `slack_khz` at either end. */
static void check_frequency(const struct check_context *context, uint32_t khz, const char *range,
                            uint32_t slack_khz, const char *field)
{
    AUTO_JSON json_t *ranges = json_array();
    AUTO_BUFFER struct buffer list = { 0 };

    JSON_EACH (context->machines, facts) {
        json_int_t low_khz = json_integer_value(json_at(json_at(facts, range), "minKHz"));
        json_int_t high_khz = json_integer_value(json_at(json_at(facts, range), "maxKHz"));
        if ((json_int_t)khz + slack_khz >= low_khz && (json_int_t)khz - slack_khz <= high_khz)
            return;
        AUTO_FREE char *text = text_format("%s-%s MHz", text_mhz((uint32_t)low_khz).text,
                                           text_mhz((uint32_t)high_khz).text);
        if (high_khz && !json_has_text(ranges, text)) {
            json_array_append_new(ranges, json_string(text));
            buffer_join(&list, ", ", text);
        }
    }
    if (json_array_size(context->machines))
        finding_warn(context->findings, field, "no selected node can run at %s MHz; they have %s",
                     text_mhz(khz).text, list.length ? list.data : "no driver for this clock");
}

/* Decodes a spec that has only this field, so that the model's rules on units apply. */
static bool decode_alone(decode_fn *decode, const char *key, json_t *value, void *spec)
{
    AUTO_JSON json_t *alone = json_pack("{sO}", key, value);
    struct decoder decoder = { 0 };
    return decode(alone, spec, &decoder) == 0;
}

static void on_core_frequency(const struct check_context *context, const char *key, json_t *value,
                              const char *field)
{
    struct profile_spec spec;

    (void)key;
    if (!decode_alone(decode_profile_spec, "max", value, &spec) ||
        spec.row.max.unit != AMOUNT_ABSOLUTE)
        return;
    if (spec.row.max.value <= SLOWEST_CPU_KHZ)
        finding_warn(context->findings, field,
                     "%s MHz is below any CPU; for a percentage, write \"%s%%\"",
                     text_mhz(spec.row.max.value).text, text_mhz(spec.row.max.value).text);
    else
        check_frequency(context, spec.row.max.value, "core", 999, field);
}

static void on_uncore_frequency(const struct check_context *context, const char *key, json_t *value,
                                const char *field)
{
    struct uncore_spec spec;

    (void)key;
    if (decode_alone(decode_uncore_spec, "sysMax", value, &spec) && spec.max_khz)
        check_frequency(context, spec.max_khz, "uncore", 0, field);
}

/* clang-format off */
#define CSTATES_AT(kind, prefix)                                   \
    { kind, prefix "sharedPoolCStates.*", on_idle_state },         \
    { kind, prefix "exclusivePoolCStates.*", on_profile_key },     \
    { kind, prefix "exclusivePoolCStates.*.*", on_idle_state },    \
    { kind, prefix "individualCoreCStates.*.*", on_idle_state }
/* clang-format on */

/* In a path, * stands for each member of a mapping or a list. */
static const struct reference {
    enum kind kind;
    const char *path;
    reference_check_fn *check;
} references[] = {
    { KIND_CONFIG, "powerProfiles.*", on_listed_profile },
    { KIND_CONFIG, "clusterStrategy.reclaim.powerProfile", on_profile },
    { KIND_CONFIG, "nodeStrategies.*.reclaim.powerProfile", on_profile },
    { KIND_PROFILE, "min", on_core_frequency },
    { KIND_PROFILE, "max", on_core_frequency },
    { KIND_PROFILE, "cstates.names.*", on_idle_state },
    { KIND_WORKLOAD, "powerProfile", on_profile },
    { KIND_WORKLOAD, "reservedCPUs.*.powerProfile", on_profile },
    CSTATES_AT(KIND_CSTATES, ""),
    { KIND_UNCORE, "sysMin", on_uncore_frequency },
    { KIND_UNCORE, "sysMax", on_uncore_frequency },
    { KIND_UNCORE, "dieSelector.*.min", on_uncore_frequency },
    { KIND_UNCORE, "dieSelector.*.max", on_uncore_frequency },
    { KIND_TIME_OF_DAY, "schedule.*.powerProfile", on_profile },
    { KIND_TIME_OF_DAY, "schedule.*.pods.*.target", on_profile },
    CSTATES_AT(KIND_TIME_OF_DAY, "schedule.*.cState."),
    { KIND_CRON_JOB, "profile", on_profile },
    { KIND_CRON_JOB, "pods.*.target", on_profile },
    CSTATES_AT(KIND_CRON_JOB, "cState."),
    { KIND_EXPERIMENT, "workload", on_workload },
    { KIND_EXPERIMENT, "baseline", on_profile },
    { KIND_EXPERIMENT, "candidate", on_profile },
};

/* Runs `check` on each value that `path` leads to from `value`. */
static void follow(const struct check_context *context, reference_check_fn *check, const char *path,
                   const char *key, json_t *value, const char *field)
{
    size_t length = strcspn(path, ".");
    const char *rest = path + length + (path[length] == '.'), *name;
    json_t *member;

    if (json_array_size(context->findings) >= MAX_FINDINGS)
        return;
    if (!*path) {
        check(context, key, value, field);
        return;
    }
    JSON_EACH (*path == '*' ? value : NULL, item) {
        AUTO_FREE char *below = text_format("%s[%zu]", field, item_index);
        follow(context, check, rest, "", item, below);
    }
    json_object_foreach (value, name, member) {
        if (*path != '*' && (strncmp(name, path, length) != 0 || name[length]))
            continue;
        AUTO_FREE char *below = text_format("%s.%s", field, name);
        follow(context, check, rest, name, member, below);
    }
}

/* Where nodes are hidden, any name may be a node's, so a name selects all nodes. */
static struct node_set selected_nodes(const struct cluster_view *cluster_view, json_t *selector,
                                      const char *name)
{
    if (!cluster_view->hides_nodes)
        return node_set_select(cluster_view, selector, name);
    if (!selector || secrecy_bars_selector(cluster_view, selector))
        return node_set_all(cluster_view);
    return node_set_select(cluster_view, selector, "");
}

static json_t *selected_machines(const struct cluster_view *cluster_view,
                                 const struct object *object)
{
    AUTO_JSON json_t *selector = targeting_selector(object);
    json_t *machines = json_array(), *model;
    struct decoder decoder = { 0 };
    const char *key;

    if (json_object_size(cluster_view->hardware) == 0 ||
        decode_selector(selector, (void *)&model, &decoder) < 0)
        return machines;
    AUTO_NODE_SET struct node_set nodes = selected_nodes(cluster_view, selector, object->name);
    json_object_foreach (cluster_view->hardware, key, model)
        if (node_set_has_any(&nodes, json_at(model, "nodes")))
            json_array_append(machines, json_at(model, "facts"));
    return machines;
}

void check_references(const struct cluster_view *cluster_view, const struct object *object,
                      json_t *findings)
{
    AUTO_JSON json_t *machines = selected_machines(cluster_view, object);
    const struct check_context context = { cluster_view, machines, findings };

    for (const struct reference *reference = references;
         reference < references + COUNT_OF(references); reference++)
        if (reference->kind == object->kind)
            follow(&context, reference->check, reference->path, "", object->spec, "spec");
}
