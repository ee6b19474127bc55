/* Koordinator's SLO ConfigMap: the order of the checks, which decides what a denial says. */
#include "slo.h"

#include "common/admission/selector_group.h"
#include "wattle/kube/selector.h"
#include "wattle/model/targeting.h"

struct check {
    const struct cluster_view *cluster_view;
    const struct object *config_map;
    json_t *findings;
    json_t *lines; /* a path: its line within its key's text */
    struct decoded {
        bool tried, valid;
        json_t *config;
    } keys[SLO_KEYS];
};

#define AUTO_CHECK __attribute__((cleanup(check_free)))

static void check_free(struct check *check)
{
    json_decref(check->lines);
    for (enum slo_key_id id = 0; id < SLO_KEYS; id++)
        json_decref(check->keys[id].config);
}

static json_t *text_of(const struct object *config_map, enum slo_key_id id)
{
    return config_map ? json_object_get(json_at(config_map->json, "data"), slo_keys[id].name)
                      : NULL;
}

/* Gives the first error since `from`, if there is one, a denial that says what it is about. */
static bool deny_first(struct check *check, size_t from, const char *subject)
{
    json_t *error = findings_first_error(check->findings, from);

    if (error) {
        AUTO_FREE char *text = finding_text(error);
        slo_deny(error, json_sprintf("%s: %s", subject, text));
    }
    return error != NULL;
}

/* Decodes each key only once, though resource-qos-config needs system-config too. */
static const struct decoded *decode(struct check *check, enum slo_key_id id)
{
    struct decoded *key = &check->keys[id];
    size_t from = json_array_size(check->findings);

    if (key->tried)
        return key;
    AUTO_FREE char *subject =
        text_format("cannot parse %s in ConfigMap %s/%s", slo_keys[id].name,
                    check->cluster_view->options->slo_namespace, check->config_map->name);
    key->tried = true;
    key->config =
        slo_decode(&slo_keys[id], text_of(check->config_map, id), check->lines, check->findings);
    key->valid = !deny_first(check, from, subject) && key->config;
    return key;
}

static char *strategies_path(enum slo_key_id id)
{
    return text_format("data.%s.%s", slo_keys[id].name, slo_keys[id].strategies);
}

static json_t *strategies_of(const struct check *check, enum slo_key_id id)
{
    return json_at(check->keys[id].config, slo_keys[id].strategies);
}

static void check_selector(struct check *check, enum slo_key_id id, json_t *strategy, size_t index)
{
    struct decoder decoder = { .findings = check->findings };
    json_t *selector = json_at(strategy, "nodeSelector");
    size_t from = json_array_size(check->findings);

    TEXT_PRINT(decoder.path, "data.%s.%s[%zu].nodeSelector", slo_keys[id].name,
               slo_keys[id].strategies, index);
    strategy_check_selector(selector, decoder.path, check->findings);
    decode_selector(selector, (void *)&selector, &decoder);
    AUTO_FREE char *subject =
        text_format("strategy \"%s\" of %s", json_text(strategy, "name"), slo_keys[id].name);
    deny_first(check, from, subject);
}

static void check_selectors(struct check *check, enum slo_key_id id)
{
    AUTO_FREE char *path = strategies_path(id);
    size_t from = json_array_size(check->findings);

    strategies_check_count(strategies_of(check, id), path, check->findings);
    if (deny_first(check, from, slo_keys[id].name))
        return;
    JSON_EACH (strategies_of(check, id), strategy)
        check_selector(check, id, strategy, strategy_index);
}

static void check_key(struct check *check, enum slo_key_id id, json_t *node_findings)
{
    const struct decoded *key = decode(check, id);
    json_t *system = id == SLO_QOS ? decode(check, SLO_SYSTEM)->config : NULL;
    AUTO_SELECTOR_GROUP struct selector_group group = { check->cluster_view,
                                                        .slo_key = slo_keys[id].name };
    AUTO_FREE char *path = strategies_path(id);

    /* After a type error, the checks that do not depend on that value still run. */
    if (key->valid)
        check_selectors(check, id);
    slo_check_fields(&slo_keys[id], key->config, check->findings);
    if (key->valid && system)
        slo_check_network(key->config, system, check->findings);

    size_t from = json_array_size(check->findings);
    if (key->valid && check->cluster_view->options->check_strategy_names)
        strategies_check_names(strategies_of(check, id), path, check->findings);
    deny_first(check, from, slo_keys[id].name);

    selector_group_add_strategies(&group, strategies_of(check, id), path);
    selector_group_check(&group, check->findings, node_findings);
    if (group.count > 1 && check->cluster_view->nodes_unknown)
        finding_fail(node_findings, NULL, path,
                     "cannot be checked, because the nodes could not be listed");
}

/* The ConfigMap has other keys too, so only near misses are mentioned. */
static void warn_of_misspelt_keys(const struct object *config_map, json_t *findings)
{
    const char *name;
    json_t *text;

    json_object_foreach (json_at(config_map->json, "data"), name, text) {
        struct nearest nearest = { .typed = name };
        AUTO_FREE char *path = text_format("data.%s", name);
        for (enum slo_key_id id = 0; id < SLO_KEYS; id++)
            nearest_consider(&nearest, slo_keys[id].name);
        if (nearest.name && nearest.edits <= 2 && !text_equal(nearest.name, name))
            finding_warn(findings, path, "unknown key, which Koordinator ignores%s",
                         nearest_hint(&nearest).text);
    }
}

/* Adds the line of the finding's field, or of its nearest parent. */
static void locate(json_t *finding, const json_t *lines)
{
    AUTO_FREE char *path = text_format("%s", json_text(finding, "field"));

    for (size_t length = strlen(path); length > 0 && !json_at(finding, "textLine"); length--) {
        if (!strchr(".[", path[length]))
            continue;
        path[length] = '\0';
        json_object_set(finding, "textLine", json_object_get(lines, path));
    }
}

bool is_slo_config(const struct object *config_map, const struct options *options)
{
    return text_equal(config_map->name, options->slo_name) &&
           targeting_is_in(config_map, options->slo_namespace);
}

void admit_slo_config(const struct cluster_view *cluster_view, const struct object *config_map,
                      const struct object *old, json_t *findings)
{
    AUTO_CHECK struct check check = { cluster_view, config_map, findings, .lines = json_object() };
    AUTO_JSON json_t *node_findings = json_array();

    for (enum slo_key_id id = 0; id < SLO_KEYS; id++) {
        json_t *text = text_of(config_map, id);
        if (json_string_length(text) > 0 && !json_equal(text, text_of(old, id)))
            check_key(&check, id, node_findings);
        if (id != SLO_SYSTEM) { /* resource-qos-config needs system-config */
            json_decref(check.keys[id].config);
            check.keys[id].config = NULL;
        }
    }
    json_array_extend(findings, node_findings);
    warn_of_misspelt_keys(config_map, findings);
    JSON_EACH (findings, finding)
        locate(finding, check.lines);
}

/* A key that cannot be decoded, or has a bad selector, is skipped. */
static void check_node(const struct cluster_view *cluster_view, const struct object *config_map,
                       enum slo_key_id id, const struct object *node, json_t *findings)
{
    AUTO_JSON json_t *faults = json_array();
    AUTO_CHECK struct check check = { cluster_view, config_map, .findings = faults };
    AUTO_SELECTOR_GROUP struct selector_group group = { cluster_view,
                                                        .slo_key = slo_keys[id].name };
    AUTO_FREE char *path = strategies_path(id);

    if (decode(&check, id)->valid && (id != SLO_QOS || decode(&check, SLO_SYSTEM)->valid))
        check_selectors(&check, id);
    if (findings_first_error(faults, 0))
        return;
    selector_group_add_strategies(&group, strategies_of(&check, id), path);
    selector_group_check_node(&group, node, NULL, findings);
}

void admit_node_for_slo(const struct cluster_view *cluster_view, const struct object *node,
                        json_t *findings)
{
    OBJECT_EACH (&cluster_view->objects, KIND_CONFIG_MAP, config_map)
        for (enum slo_key_id id = 0; id < SLO_KEYS; id++)
            check_node(cluster_view, config_map, id, node, findings);
}
