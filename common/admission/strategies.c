/* Lists of {name, nodeSelector, ...}, in Koordinator's ConfigMap and in a PowerConfig alike. */
#include "selector_group.h"
#include "wattle/kube/selector.h"
#include "wattle/model/settings.h"

void strategies_check_count(json_t *strategies, const char *field, json_t *findings)
{
    if (json_array_size(strategies) > MAX_STRATEGIES)
        finding_fail(findings, REASON_INVALID, field, "more than the limit of %d entries",
                     MAX_STRATEGIES);
}

void strategy_check_selector(json_t *selector, const char *field, json_t *findings)
{
    if (selector_is_empty(selector))
        finding_fail(findings, REASON_INVALID, field,
                     "needs a label or an expression; what is for all nodes belongs in the "
                     "cluster's strategy");
}

void strategies_check_names(json_t *strategies, const char *field, json_t *findings)
{
    AUTO_JSON json_t *taken = json_object();

    JSON_EACH (strategies, strategy) {
        const char *name = json_text(strategy, "name");
        AUTO_FREE char *path = text_format("%s[%zu].name", field, strategy_index);
        if (!*name)
            finding_fail(findings, REASON_INVALID, path, "missing; each strategy needs a name");
        else if (json_object_get(taken, name))
            finding_fail(findings, REASON_INVALID, path,
                         "an earlier strategy is named \"%.80s\" too", name);
        json_object_set_new(taken, name, json_true());
    }
}

void selector_group_add_strategies(struct selector_group *group, json_t *strategies,
                                   const char *field)
{
    group->plural = "strategies";
    if (json_array_size(strategies) > MAX_STRATEGIES)
        return;
    JSON_EACH (strategies, strategy) {
        json_t *selector = json_at(strategy, "nodeSelector");
        AUTO_FREE char *path = text_format("%s[%zu].nodeSelector", field, strategy_index);
        selector_group_add(group, json_text(strategy, "name"), path,
                           selector_is_empty(selector) ? NULL : selector, "");
    }
}

/* Asks the decoder whether a field is a setting. `group` is its parent key, or NULL. */
static bool is_setting(const char *group, const char *key, json_t *value)
{
    AUTO_JSON json_t *alone =
        group ? json_pack("{s{sO}}", group, key, value) : json_pack("{sO}", key, value);
    struct decoder decoder = { .strict = true };
    struct strategy strategy = { 0 };

    return !json_is_null(value) && decode_cluster_strategy(alone, &strategy, &decoder) == 0;
}

static void list_under(json_t *by_setting, const char *group, const char *key, json_t *strategy,
                       size_t index)
{
    AUTO_FREE char *setting = group ? text_format("%s.%s", group, key) : text_format("%s", key);
    json_t *list = json_ensure(by_setting, setting, json_array);

    while (json_array_size(list) < index)
        json_array_append_new(list, json_null());
    json_array_append(list, strategy);
}

json_t *strategies_by_setting(const struct object *config)
{
    json_t *strategies = config ? json_at(config->spec, "nodeStrategies") : NULL;
    json_t *by_setting = json_object(), *value, *member;
    const char *key, *member_key;

    JSON_EACH (json_array_size(strategies) <= MAX_STRATEGIES ? strategies : NULL, strategy) {
        json_object_foreach (strategy, key, value) {
            /* `topology` and `reclaim` merge key by key. */
            json_object_foreach (value, member_key, member)
                if (is_setting(key, member_key, member))
                    list_under(by_setting, key, member_key, strategy, strategy_index);
            if (!json_is_object(value) && is_setting(NULL, key, value))
                list_under(by_setting, NULL, key, strategy, strategy_index);
        }
    }
    return by_setting;
}
