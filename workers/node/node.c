#include "node.h"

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

    AUTO_JSON json_t *reported = power_node ? node_reported_pods(power_node) : NULL;
    bool is_ready =
        power_node && text_equal(json_text(ready_condition(power_node->json), "status"), "True");
    if (power_node)
        node_report(pass, power_node, outcome, reported);
    node_request_problem_events(pass);
    if (outcome->phase == PHASE_APPLIED && outcome->failed_controls == 0)
        node_request_tuned_events(pass, is_ready ? reported : NULL);
}
