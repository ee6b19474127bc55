/* Conflicts among a PowerConfig's strategies, and among objects of a one-per-node kind. */
#include "selector_group.h"
#include "wattle/kube/selector.h"
#include "wattle/model/model.h"
#include "wattle/model/targeting.h"

static void add_workload(struct selector_group *group, const struct object *workload)
{
    const char *node = targeting_named_node(workload).name;
    AUTO_JSON json_t *selector = targeting_selector(workload);
    const char *field = !selector                                 ? "spec.workloadNodes.name"
                        : json_at(workload->spec, "nodeSelector") ? "spec.nodeSelector"
                                                                  : "spec.powerNodeSelector";

    if (!json_is_true(json_at(workload->spec, "allCores")) || workload_is_generated(workload))
        return;
    /* With a selector, two workloads that name a node conflict even before it joins. */
    if (!selector)
        selector = json_pack("{s{ss}}", "matchLabels", HOSTNAME_LABEL, node);
    selector_group_add(group, workload->name, field, selector, node);
}

/* An object that is named after a node overrides those with selectors, so it is left out. */
static void add_object(struct selector_group *group, const struct object *object)
{
    json_t *selector = json_at(object->spec, "nodeSelector");

    if (!targeting_is_in(object, group->cluster_view->options->namespace) ||
        json_is_string(json_at(object->json, "metadata.deletionTimestamp")))
        return;
    if (object->kind == KIND_WORKLOAD)
        add_workload(group, object);
    else if (selector)
        selector_group_add(group, object->name, "spec.nodeSelector", selector, "");
}

/*
 * Objects conflict only if they have the same priority, and TimeOfDays only if they also name the
 * same setting. Returns a new {a key that rivals share: that setting, or null}.
 */
static json_t *rivalries_of(const struct object *object)
{
    static const char *const settings[] = { "powerProfile", "cState", "turbo",
                                            "packagePowerLimitWatts" };
    AUTO_FREE char *priority = text_format("%d", targeting_priority(object->spec));

    if (object->kind != KIND_TIME_OF_DAY)
        return json_pack("{sn}", priority);

    json_t *rivalries = json_object();
    JSON_EACH (json_at(object->spec, "schedule"), entry) {
        for (size_t i = 0; i < COUNT_OF(settings); i++) {
            const json_t *value = json_at(entry, settings[i]);
            AUTO_FREE char *key = text_format("%s %s", priority, settings[i]);
            if (value && !json_is_null(value) &&
                (!json_is_string(value) || json_string_length(value)))
                json_object_set_new(rivalries, key, json_string(settings[i]));
        }
        /* Which pods two different selectors share is known only on a node. */
        JSON_EACH (json_at(entry, "pods"), retarget) {
            AUTO_FREE char *labels = json_compact(json_at(retarget, "labels"));
            AUTO_FREE char *key = text_format("%s pods %s", priority, labels);
            json_object_set_new(rivalries, key, json_string("the same pods"));
        }
    }
    return rivalries;
}

/* A new {key: {"setting", "members": the indexes of the stored objects}}. */
static json_t *stored_rivalries(const struct cluster_view *cluster_view, enum kind kind)
{
    json_t *all = json_object(), *setting;
    const char *key;

    for (size_t i = 0; kinds[kind].one_per_node && i < cluster_view->objects.of[kind].count; i++) {
        AUTO_JSON json_t *rivalries = rivalries_of(rows_at(&cluster_view->objects, kind, i));
        json_object_foreach (rivalries, key, setting) {
            json_t *rivalry = json_ensure(all, key, json_object);
            json_object_set(rivalry, "setting", setting);
            json_array_append_new(json_ensure(rivalry, "members", json_array),
                                  json_integer((json_int_t)i));
        }
    }
    return all;
}

/* The members of a rivalry. `candidate`, unless NULL, replaces the one with its name. */
static struct selector_group selector_group_of_rivals(const struct cluster_view *cluster_view,
                                                      enum kind kind, const json_t *rivalry,
                                                      const struct object *candidate)
{
    struct selector_group group = { cluster_view, .plural = kinds[kind].one_per_node,
                                    .setting = json_string_value(json_at(rivalry, "setting")),
                                    .pairwise = true, .has_priorities = kind != KIND_BUDGET };

    JSON_EACH (json_at(rivalry, "members"), index) {
        const struct object *object =
            rows_at(&cluster_view->objects, kind, (size_t)json_integer_value(index));
        if (!candidate || !text_equal(object->name, candidate->name))
            add_object(&group, object);
    }
    if (candidate) {
        group.stored_count = group.count;
        add_object(&group, candidate);
    }
    return group;
}

/* `by_setting` is from strategies_by_setting(). */
static struct selector_group selector_group_for_setting(const struct cluster_view *cluster_view,
                                                        const json_t *by_setting,
                                                        const char *setting)
{
    struct selector_group group = { cluster_view, .setting = setting, .pairwise = true };

    selector_group_add_strategies(&group, json_object_get(by_setting, setting), STRATEGIES);
    return group;
}

void admit_strategies(const struct cluster_view *cluster_view, const struct object *config,
                      const struct object *old, json_t *findings)
{
    AUTO_JSON json_t *by_setting = strategies_by_setting(config);
    AUTO_JSON json_t *old_by_setting = strategies_by_setting(old);
    const char *setting;
    json_t *unused;

    json_object_foreach (by_setting, setting, unused) {
        AUTO_SELECTOR_GROUP struct selector_group now =
            selector_group_for_setting(cluster_view, by_setting, setting);
        AUTO_SELECTOR_GROUP struct selector_group before =
            selector_group_for_setting(cluster_view, old_by_setting, setting);
        selector_group_check_edit(&now, old ? &before : NULL, findings);
    }
}

static void check_rivalry(const struct cluster_view *cluster_view, enum kind kind,
                          const json_t *rivalry, const struct object *candidate,
                          const struct object *old, json_t *findings)
{
    AUTO_SELECTOR_GROUP struct selector_group now =
        selector_group_of_rivals(cluster_view, kind, rivalry, candidate);
    AUTO_SELECTOR_GROUP struct selector_group before =
        old ? selector_group_of_rivals(cluster_view, kind, rivalry, old)
            : (struct selector_group){ 0 };

    if (now.count - now.stored_count > MAX_STRATEGIES)
        json_object_set_new(finding_warn(findings, "", "over %d %s are too many to compare",
                                         MAX_STRATEGIES, now.plural),
                            "object", json_string(now.entries[MAX_STRATEGIES].name));
    else if (now.count > MAX(now.stored_count, 1))
        selector_group_check_edit(&now, old ? &before : NULL, findings);
}

void admit_one_per_node(const struct cluster_view *cluster_view, enum kind kind,
                        const struct object *candidate, const struct object *old, json_t *findings)
{
    AUTO_JSON json_t *stored = stored_rivalries(cluster_view, kind);
    AUTO_JSON json_t *own = candidate ? rivalries_of(candidate) : NULL;
    AUTO_JSON json_t *before = old ? rivalries_of(old) : NULL;
    const char *key;
    json_t *rivalry;

    json_object_foreach (stored, key, rivalry)
        if ((!candidate || json_object_get(own, key)) && !findings_are_full(findings))
            check_rivalry(cluster_view, kind, rivalry, candidate,
                          json_object_get(before, key) ? old : NULL, findings);
}

void admit_node_for_policy(const struct cluster_view *cluster_view, const struct object *node,
                           const struct object *old, json_t *findings)
{
    AUTO_JSON json_t *by_setting = strategies_by_setting(
        config_in_force(&cluster_view->objects, cluster_view->options->namespace));
    const char *setting;
    json_t *unused;

    json_object_foreach (by_setting, setting, unused) {
        AUTO_SELECTOR_GROUP struct selector_group group =
            selector_group_for_setting(cluster_view, by_setting, setting);
        group.plural = "the PowerConfig's strategies";
        selector_group_check_node(&group, node, old, findings);
    }
    for (enum kind kind = 0; kind < POLICY_KINDS; kind++) {
        AUTO_JSON json_t *stored = stored_rivalries(cluster_view, kind);
        const char *key;
        json_t *rivalry;

        json_object_foreach (stored, key, rivalry) {
            AUTO_SELECTOR_GROUP struct selector_group group =
                selector_group_of_rivals(cluster_view, kind, rivalry, NULL);
            selector_group_check_node(&group, node, old, findings);
        }
    }

    /* What is under review is the node, and not the object whose selector matches it. */
    JSON_EACH (findings, finding)
        json_object_set_new(finding, "field", json_string("metadata.labels"));
}
