/* Lists of {name, nodeSelector, ...}, in Koordinator's ConfigMap and in a PowerConfig alike. */
#include "contest.h"
#include "wattle/selector.h"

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

void contest_enter_strategies(struct contest *contest, json_t *strategies, const char *field)
{
    contest->plural = "strategies";
    if (json_array_size(strategies) > MAX_STRATEGIES)
        return;
    JSON_EACH (strategies, strategy) {
        json_t *selector = json_at(strategy, "nodeSelector");
        AUTO_FREE char *path = text_format("%s[%zu].nodeSelector", field, strategy_index);
        contest_enter(contest, json_text(strategy, "name"), path,
                      selector_is_empty(selector) ? NULL : selector, "");
    }
}
