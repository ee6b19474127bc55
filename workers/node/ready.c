/* The PowerNode's Ready condition. */
#include <ctype.h>

#include "node.h"

/* Whether the operator's Unknown must stand, for it would only write it again. See object.h. */
static bool is_overruled(const struct object *power_node, struct condition ready)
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

/* An object that is made again under its name starts at generation 1 again. Its uid tells. */
static void identify_objects(const struct rows *in, json_t *reports)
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
    const char *obstacle = why_not_applied(pass->in);
    AUTO_FREE char *sentence =
        obstacle ? text_format("%c%s.", toupper(*obstacle), obstacle + 1) : NULL;

    if (obstacle)
        ready = (struct condition){ "False", "NotApplied", sentence };
    else if (outcome->phase == PHASE_RELEASED)
        ready =
            (struct condition){ "False", REASON_RELEASED, "The node has its original settings." };
    identify_objects(pass->in, json_at(status, "objects"));
    status_set_ready(status, power_node, ready, pass->now_s);
    if (is_overruled(power_node, ready))
        json_object_set(status, "conditions", json_at(power_node->status, "conditions"));
}
