/* What is kept of an object, where that takes more than a list of fields. */
#pragma once

#include "wattle/kube/object.h"

#define IDENTITY                                                                         \
    "metadata.name", "metadata.namespace", "metadata.uid", "metadata.creationTimestamp", \
        "metadata.generation", "metadata.labels"

/* No status and no resourceVersion, so that the operator's writes wake nobody on a node. */
json_t *project_policy_for_agent(json_t *object);

/* Adds `statusWrittenAt`, the time at which the operator last wrote the status. */
json_t *project_policy_for_operator(json_t *object);

/* Of a policy object outside our namespace, which anybody may have written: enough to refuse it. */
json_t *project_stray_policy(json_t *object);

json_t *project_power_node(json_t *power_node);
json_t *project_daemon_set(json_t *daemon_set);

/* Its name and labels; and its Ready condition if it is down, without the heartbeat's time. */
json_t *project_node(json_t *node);

/*
 * {metadata: {name}, node, ready, obstacle}, where `obstacle` is why the pod does not run, or is
 * empty. NULL for a pod that is not an agent's.
 */
json_t *project_agent_pod(json_t *pod);
