/* The state of the `topology` worker, shared by topology.c and publish.c. */
#pragma once

#include "layout.h"
#include "wattle/worker/state_file.h"

enum { GIVE_UP_MS = 300000 }; /* on deleting an object whose kind the cluster no longer serves */

struct topology {
    struct worker *worker;
    struct state_file state_file;
    struct layout layout;
    json_t *capacity; /* the Node's memory capacity when the layout was read */
    struct cpus online;
    unsigned groups; /* the API groups that the settings publish, as feature bits */
    int64_t groups_changed_ms;

    /* Of the pass in progress */
    const struct settings_row *settings;
    const struct object *node;
    json_t *next_state;
    struct rows out;
    bool cannot_store;
};

/*
 * Adds the requests that bring the node's topology objects up to date, and notes in `next_state`
 * which may exist. Only a `settled` node is described. Returns the features that the objects need.
 */
unsigned topology_publish(struct topology *self, bool settled);
