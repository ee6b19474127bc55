/* The PowerNode's Ready condition. */
#include <ctype.h>

#include "node.h"

/* Whether to keep the operator's Unknown, which it would only write again. See object.h. */
static bool must_keep_unknown(const struct object *power_node, struct condition ready)
{
    const json_t *current = ready_condition(power_node->json);
    const char *reason = json_text(current, "reason");

    if (!text_equal(json_text(current, "status"), "Unknown") ||
        object_has_annotation(power_node, ANNOTATION_NO_AGENT_POD) ||
        power_node_is_released(power_node)) /* an uninstall has stopped the operator */
        return false;
    if (text_equal(reason, REASON_AGENT_NOT_READY))
        return text_equal(ready.status, "True");
    return !text_equal(reason, REASON_PROGRESSING);
}

/* A recreated object starts at generation 1 again, so a report also needs the object's UID. */
static void add_object_uids(const struct rows *in, json_t *reports)
{
    AUTO_JSON json_t *uids = json_object();

    ROW_EACH (in, applied, applied)
        json_object_set_new(json_ensure(uids, kinds[applied->origin.kind].name, json_object),
                            applied->origin.name, json_string(applied->origin.uid));
    JSON_EACH (reports, report)
        json_object_set(report, "uid",
                        json_object_get(json_object_get(uids, json_text(report, "kind")),
                                        json_text(report, "name")));
}

void node_set_ready(const struct pass *pass, const struct object *power_node,
                    const struct outcome_row *outcome, json_t *status)
{
    struct condition ready = { "True", "Applied", "The plan is in force." };
    const char *why_not = why_not_applied(pass->in);
    AUTO_FREE char *sentence =
        why_not ? text_format("%c%s.", toupper(*why_not), why_not + 1) : NULL;

    if (why_not)
        ready = (struct condition){ "False", "NotApplied", sentence };
    else if (outcome->phase == PHASE_RELEASED)
        ready =
            (struct condition){ "False", REASON_RELEASED, "The node has its original settings." };
    add_object_uids(pass->in, json_at(status, "objects"));
    status_set_ready(status, power_node, ready, pass->now_s);
    if (must_keep_unknown(power_node, ready))
        json_object_set(status, "conditions", json_at(power_node->status, "conditions"));
}
