/* What any worker can report about an object. */
#pragma once

#include "wattle/kube/object.h"

enum { MAX_STATUS_ROWS = 8192 }; /* of each type, in one section */

/* This generation of a policy object bears on this node. */
struct observed_row {
    struct origin origin;
};

enum severity {
    SEVERITY_WARNING, /* the rest of the object applies as its author meant */
    SEVERITY_ERROR,
    SEVERITIES,
};

/* A problem of the node as a whole has the origin `this_node`. */
struct problem_row {
    struct origin origin;
    enum severity severity;
    char reason[32]; /* of a pod's Event */
    char message[MESSAGE_BYTES];
};

extern const struct origin this_node;

/* How a message starts when another object has taken this one's place. */
#define NOT_IN_FORCE "not in force: "
#define WINS_BY_AGE "comes first, by age and then by name"
