/* The operator's `status` worker: which nodes have a live agent, and what each has applied. */
#pragma once

#include "wattle/worker/reconcile.h"
#include "wattle/worker/request.h"

/* From the best to the worst. */
enum node_state {
    NODE_APPLIED,
    NODE_DOWN, /* the Node is not ready; this does not keep an object from being Ready */
    NODE_PROGRESSING,
    NODE_NOT_APPLIED,
    NODE_AGENT_NOT_READY,
    NODE_AGENT_NOT_RUNNING,
    NODE_NO_AGENT,
    NODE_STATES,
};

/* The reason that a Ready condition gives for each state. */
extern const char *const node_state_reasons[NODE_STATES];

struct managed_node {
    const struct object *node;
    const struct object *power_node, *pod; /* NULL if the node has none */
    enum node_state state;
};

/* The nodes that the PowerConfig selects. */
struct fleet {
    struct managed_node *nodes;
    size_t count;
    const struct object *daemon_set; /* NULL if there is none */
    json_t *by_name;                 /* a node's name: its index */
    json_t *by_label;                /* a key: {a value: the indexes}, for the keys asked about */
    json_t *reports;                 /* a kind: {an object's name: {a node's name: its report}} */
};

#define AUTO_FLEET __attribute__((cleanup(fleet_free)))

void fleet_build(struct fleet *fleet, const struct rows *in, const struct object *config);
void fleet_free(struct fleet *fleet);

/* NULL if that node is not selected. */
struct managed_node *fleet_find(const struct fleet *fleet, const char *name);

/* The indexes of the nodes whose labels a selector matches, as a new array. */
json_t *fleet_select(struct fleet *fleet, json_t *selector);

/* A new {node's name: report} for the object with this UID, of any generation. */
json_t *fleet_reports_on(const struct fleet *fleet, const struct object *object);

void fleet_set_states(struct fleet *fleet);

struct cause {
    char text[256];
};

/* Why a node is in its state. The text names no node, so that nodes can be grouped by it. */
struct cause agent_cause(const struct fleet *fleet, const struct managed_node *node);

/* Sets a PowerNode's Ready condition to Unknown if no live agent backs it. */
void agent_correct_power_node(struct pass *pass, const struct fleet *fleet,
                              const struct managed_node *node);

/* How far an object's rollout has come on the nodes that it affects. */
struct progress {
    size_t node_count;
    enum node_state worst;
    char message[2048]; /* each cause with its nodes; empty if all have applied the object */
};

/* A new {node's name: its index}. Must match how each kind's worker selects on the agent. */
json_t *fleet_affected_by(struct fleet *fleet, const struct object *object);

/* Steals `nodes`, which has that form. */
struct progress progress_of(struct fleet *fleet, const struct object *object, json_t *nodes,
                            json_t *reports);

void status_add_schedule(struct pass *pass, const struct object *object, json_t *status);

/* The same as fleet_affected_by(), for an experiment. */
json_t *experiment_nodes(const struct pass *pass, struct fleet *fleet, const struct object *object);

/* Takes an experiment to its next phase, if that is due. `errors` are those found so far. */
void status_add_experiment(struct pass *pass, struct fleet *fleet, const struct object *object,
                           json_t *status, json_t *errors);
