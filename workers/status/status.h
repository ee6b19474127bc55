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

/* An entry in a list of nodes. Such a list is a buffer of these, in the order of the fleet. */
struct listed_node {
    const struct managed_node *node;
    const json_t *report; /* on one object, in a list of reports */
};

#define LISTED_EACH(list, entry) BUFFER_EACH (list, const struct listed_node, entry)

void node_list_add(struct buffer *list, const struct managed_node *node, const json_t *report);

/* The nodes that the PowerConfig selects. */
struct fleet {
    struct managed_node *nodes;
    size_t count;
    const struct object *daemon_set; /* NULL if there is none */
    json_t *by_name;                 /* a node's name: its index */

    struct buffer lists; /* an array of lists, into which the next two hold indexes */
    json_t *by_label;    /* a key: {a value: its nodes}, for the keys asked about */
    json_t *reports;     /* a kind: {an object's name: the reports on it} */
};

#define AUTO_FLEET __attribute__((cleanup(fleet_free)))

void fleet_build(struct fleet *fleet, const struct rows *in, const struct object *config);
void fleet_free(struct fleet *fleet);

/* NULL if that node is not selected. */
struct managed_node *fleet_find(const struct fleet *fleet, const char *name);

/* A new list of the nodes whose labels a selector matches. */
struct buffer fleet_select(struct fleet *fleet, json_t *selector);

/* A new list of the reports on the object with this UID, of any generation. */
struct buffer fleet_reports_on(const struct fleet *fleet, const struct object *object);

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

/* A new list of nodes. Must match how each kind's worker selects on the agent. */
struct buffer fleet_affected_by(struct fleet *fleet, const struct object *object);

struct progress progress_of(const struct fleet *fleet, const struct object *object,
                            const struct buffer *affected, const struct buffer *reports);

void status_add_schedule(struct pass *pass, const struct object *object, json_t *status);

/* The same as fleet_affected_by(), for an experiment. */
struct buffer experiment_nodes(const struct pass *pass, struct fleet *fleet,
                               const struct object *object);

/* Takes an experiment to its next phase, if that is due. `errors` are those found so far. */
void status_add_experiment(struct pass *pass, struct fleet *fleet, const struct object *object,
                           json_t *status, json_t *errors);
