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
void node_report(struct pass *pass, const struct object *power_node,
                 const struct outcome_row *outcome);

/* Adds the Ready condition to the status that the PowerNode is to get. */
void node_set_ready(const struct pass *pass, const struct object *power_node,
                    const struct outcome_row *outcome, json_t *status);

/* New values for the PowerNode's `status.pools` and `status.summary`. */
json_t *node_describe_pools(const struct rows *in);
json_t *node_summarize(const struct rows *in, size_t tuned_pods);

void node_request_problem_events(struct pass *pass);

/* `power_node` may be NULL. */
void node_request_tuned_events(struct pass *pass, const struct object *power_node);
