#include "node.h"

#include "wattle/model/pod.h"

/* Several workers report problems with pods, so the limit on Events per pod is enforced here. */
static void request_pod_events(struct pass *pass)
{
    AUTO_JSON json_t *counts = json_object();

    ROW_EACH (pass->in, problem, problem) {
        const char *uid = problem->origin.uid;
        json_int_t count = json_integer_value(json_object_get(counts, uid));
        if (problem->origin.kind != KIND_POD || !*uid || count == MAX_POD_EVENTS)
            continue;
        json_object_set_new(counts, uid, json_integer(count + 1));
        request_event(pass->out, &problem->origin, "Warning", problem->reason, problem->message,
                      pass->options->node_name);
    }
}

void node_reconcile(struct pass *pass)
{
    const char *name = pass->options->node_name;
    const struct object *node = rows_find_object(pass->in, KIND_NODE, name);
    const struct object *power_node = rows_find_object(pass->in, KIND_POWER_NODE, name);
    const struct outcome_row *outcome = ROW_FIRST(pass->in, outcome);

    if (!pass_owns_node(pass) || pass->options->manifests || !outcome)
        return;
    if (node)
        node_advertise(pass, node, outcome->phase);

    /* The PowerNode of a node that is no longer selected is about to be deleted. */
    if (outcome->phase == PHASE_RELEASED && !power_node_is_released(power_node))
        return;
    if (power_node)
        node_report(pass, power_node, outcome);
    request_pod_events(pass);
    if (outcome->phase == PHASE_APPLIED && outcome->failed_controls == 0)
        node_request_tuned_events(pass);
}
