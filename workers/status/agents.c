/* Whether each node has a live agent: a ready pod or, without a pod, a report in the PowerNode. */
#include "status.h"

/* The container of a force-deleted pod outlives the pod, and may report for this long. */
enum { LATE_REPORT_S = 5 };

const char *const node_state_reasons[NODE_STATES] = {
    [NODE_APPLIED] = "Applied",
    [NODE_DOWN] = "NodeNotReady",
    [NODE_PROGRESSING] = REASON_PROGRESSING,
    [NODE_NOT_APPLIED] = "NotApplied",
    [NODE_AGENT_NOT_READY] = REASON_AGENT_NOT_READY,
    [NODE_AGENT_NOT_RUNNING] = "AgentNotRunning",
    [NODE_NO_AGENT] = "NoAgent",
};

static enum node_state state_reported(const struct object *power_node)
{
    const char *status = power_node ? json_text(ready_condition(power_node->json), "status") : "";

    if (text_equal(status, "True"))
        return NODE_APPLIED;
    return text_equal(status, "False") ? NODE_NOT_APPLIED : NODE_PROGRESSING;
}

static enum node_state state_of(const struct managed_node *node)
{
    enum node_state reported = state_reported(node->power_node);

    if (node_is_down(node->node->json))
        return NODE_DOWN;
    if (!node->pod)
        return reported != NODE_PROGRESSING &&
                       object_has_annotation(node->power_node, ANNOTATION_NO_AGENT_POD)
                   ? reported
                   : NODE_NO_AGENT;
    if (json_is_true(json_at(node->pod->json, "ready")))
        return reported;
    if (*json_text(node->pod->json, "notRunningReason"))
        return NODE_AGENT_NOT_RUNNING;

    /* An agent fails its probe while its plan is not applied, and its own report says why. */
    return reported == NODE_NOT_APPLIED ? reported : NODE_AGENT_NOT_READY;
}

void fleet_set_states(struct fleet *fleet)
{
    for (struct managed_node *node = fleet->nodes; node < fleet->nodes + fleet->count; node++)
        node->state = state_of(node);
}

/* A DaemonSet that is refused a pod gives the reason only in its Events. */
static const char *why_no_pod(const struct object *daemon_set)
{
    if (!daemon_set)
        return "there is no DaemonSet " AGENT_DAEMON_SET;
    if (json_integer_value(json_at(daemon_set->status, "currentNumberScheduled")) <
        json_integer_value(json_at(daemon_set->status, "desiredNumberScheduled")))
        return "DaemonSet " AGENT_DAEMON_SET " has not created its pod; if Pod Security or a quota "
               "forbids it, the DaemonSet's Events say so";
    return "DaemonSet " AGENT_DAEMON_SET " has no pod there; see its Events and tolerations";
}

struct cause agent_cause(const struct fleet *fleet, const struct managed_node *node)
{
    static const char *const phrases[NODE_STATES] = {
        [NODE_APPLIED] = "the plan is applied",
        [NODE_DOWN] = "the node is not ready",
        [NODE_PROGRESSING] = "the agent has yet to report",
        [NODE_NOT_APPLIED] = "the plan is not applied; the PowerNode says why",
        [NODE_AGENT_NOT_READY] = "the agent's pod is running, but is not ready",
        [NODE_AGENT_NOT_RUNNING] = "the agent's pod is not running: ",
        [NODE_NO_AGENT] = "no agent is running: ",
    };
    const char *detail = "";
    struct cause cause;

    if (node->pod && node->state == NODE_AGENT_NOT_RUNNING)
        detail = json_text(node->pod->json, "notRunningReason");
    if (node->state == NODE_NO_AGENT)
        detail = why_no_pod(fleet->daemon_set);
    TEXT_PRINT(cause.text, "%s%s", phrases[node->state], detail);
    return cause;
}

/*
 * Once no deleted pod can still report, lets an agent outside a pod write the Ready condition. A
 * PowerNode that has never had a report is left alone, since it may be KPM's.
 */
static void allow_agent_without_pod(struct pass *pass, const struct object *power_node)
{
    const json_t *ready = ready_condition(power_node->json);
    int64_t due_s = timestamp_s(json_text(ready, "lastTransitionTime")) + LATE_REPORT_S;

    if (!text_equal(json_text(ready, "reason"), node_state_reasons[NODE_NO_AGENT]) ||
        !power_node_has_report(power_node))
        return;
    if (pass->now_s < due_s && due_s <= pass->now_s + LATE_REPORT_S)
        pass_again_at(pass, due_s);
    else
        request_annotation(pass->out, power_node, ANNOTATION_NO_AGENT_POD, "true");
}

void agent_correct_power_node(struct pass *pass, const struct fleet *fleet,
                              const struct managed_node *node)
{
    const struct object *power_node = node->power_node;
    bool is_live = node->state == NODE_APPLIED || node->state == NODE_NOT_APPLIED;

    /* A live agent without a pod has the annotation, and is to keep it. */
    if (!power_node || (is_live && !node->pod) || power_node_is_released(power_node))
        return;

    /* Remove the annotation first: while it is set, a live agent would overwrite the condition. */
    bool annotated = object_has_annotation(power_node, ANNOTATION_NO_AGENT_POD);
    if (annotated && (node->pod || node->state == NODE_DOWN)) {
        request_annotation(pass->out, power_node, ANNOTATION_NO_AGENT_POD, NULL);
        return;
    }
    if (is_live)
        return;

    AUTO_JSON json_t *name = json_pack("[s]", power_node->name);
    AUTO_JSON json_t *message = message_with_nodes(agent_cause(fleet, node).text, name);
    request_ready(pass->out, power_node,
                  (struct condition){ "Unknown", node_state_reasons[node->state],
                                      json_string_value(message) },
                  pass->now_s);
    if (!annotated && node->state == NODE_NO_AGENT)
        allow_agent_without_pod(pass, power_node);
}
