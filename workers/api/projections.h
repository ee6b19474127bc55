/* What is kept of an object, where that takes more than a list of fields. */
#pragma once

#include "wattle/kube/object.h"

#define IDENTITY                                                                         \
    "metadata.name", "metadata.namespace", "metadata.uid", "metadata.creationTimestamp", \
        "metadata.generation", "metadata.labels"

/* All that project_power_node(), project_node(), project_agent_pod() and pod_project() look at. */
extern const char *const power_node_fields[];
extern const char *const node_fields[];
extern const char *const agent_pod_fields[];
extern const char *const pod_fields[];

/*
 * Drops the status and resourceVersion, so that the operator's writes wake no worker on a node. An
 * experiment keeps the part of its status that starts and ends it.
 */
json_t *project_policy_for_agent(json_t *object);

/* Adds `statusWrittenAt`, the time of the operator's last write. A budget loses its status. */
json_t *project_policy_for_operator(json_t *object);

/* For a policy object outside our namespace, which anybody may write: just enough to refuse it. */
json_t *project_stray_policy(json_t *object);

/* Keeps `status.inForce`, and as `status.member` the node's own entry. */
json_t *project_ledger_for_node(json_t *budget, const char *node);

json_t *project_power_node(json_t *power_node);
json_t *project_daemon_set(json_t *daemon_set);

/* Keeps the name and labels, and the Ready condition's status if the node is down. */
json_t *project_node(json_t *node);

/*
 * Returns {metadata: {name}, node, ready, notRunningReason}, in which the reason is empty for a
 * running pod. Returns NULL for a pod that is not an agent's.
 */
json_t *project_agent_pod(json_t *pod);
