/* The `node` worker: from the results to what the cluster sees. */
#pragma once

#include "wattle/worker/reconcile.h"
#include "wattle/worker/request.h"

/* Each exclusive profile's name, and the CPUs that it offers. */
json_t *node_offered_capacity(const struct rows *in);

void node_advertise(struct pass *pass, const struct object *node, enum phase phase);
void node_report(struct pass *pass, const struct object *power_node,
                 const struct outcome_row *outcome);

/* Adds the Ready condition to the status that the PowerNode is to get. */
void node_set_ready(const struct pass *pass, const struct object *power_node,
                    const struct outcome_row *outcome, json_t *status);
