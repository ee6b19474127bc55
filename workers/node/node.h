/* The `node` worker: reports the agent's results in the Node, the PowerNode and Events. */
#pragma once

#include "wattle/worker/reconcile.h"
#include "wattle/worker/request.h"

static inline bool is_tuned_container(const struct claim_row *claim)
{
    return claim->kind == CLAIM_CONTAINER && *claim->profile;
}

/* A new {profile's name: CPUs to advertise}, for the exclusive profiles. */
json_t *node_profile_capacity(const struct rows *in);

void node_advertise(struct pass *pass, const struct object *node, enum phase phase);

/* `reported` is from node_reported_pods(), here and below. */
void node_report(struct pass *pass, const struct object *power_node,
                 const struct outcome_row *outcome, json_t *reported);

/* A new {a pod's uid: its entry in the PowerNode's status}. */
json_t *node_reported_pods(const struct object *power_node);

/* A new value for that status's `guaranteedPods`, in the order of the pools. */
json_t *node_tuned_pods(const struct pass *pass, json_t *reported);

/* Whether a container's entry lists just these CPUs. */
bool node_entry_has_cpus(const json_t *entry, const struct cpus *cpus);

/* The pools of one pod follow each other. Returns how many there are, from this index on. */
size_t node_pools_of_pod(const struct rows *in, size_t first);

/* Adds the Ready condition to the status that the PowerNode is to get. */
void node_set_ready(const struct pass *pass, const struct object *power_node,
                    const struct outcome_row *outcome, json_t *status);

/* New values for the PowerNode's `status.pools` and `status.summary`. */
json_t *node_describe_pools(const struct rows *in);
json_t *node_summarize(const struct rows *in, size_t tuned_pods);

void node_request_problem_events(struct pass *pass);

/* One Event for each tuned pod that `reported` does not show as it is. That may be NULL. */
void node_request_tuned_events(struct pass *pass, const json_t *reported);
