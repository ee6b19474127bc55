/* The PowerNode's Ready condition. */
#include "node.h"

void node_set_ready(const struct pass *pass, const struct object *power_node,
                    const struct outcome_row *outcome, json_t *status)
{
    struct condition ready = { "True", "Applied", "The plan is in force." };

    if (outcome->phase == PHASE_HOLDING)
        ready = (struct condition){ "False", "NotApplied",
                                    "Waiting for the kubelet to say which CPUs the pods hold." };
    else if (outcome->failed_controls)
        ready = (struct condition){ "False", "NotApplied", "Some controls could not be set." };
    else if (outcome->phase == PHASE_RELEASED)
        ready =
            (struct condition){ "False", REASON_RELEASED, "The node has its original settings." };
    status_set_ready(status, power_node, ready, pass->now_s);
}
