/* What any worker can report about an object. */
#pragma once

#include "wattle/kube/object.h"

enum { MAX_STATUS_ROWS = 8192 }; /* of each type, in one section */

/* Says that this generation of a policy object applies to this node. */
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
    char reason[32]; /* the Event's reason, if the origin is a pod */
    char message[MESSAGE_BYTES];
};

extern const struct origin this_node;

/* The prefix of a message about an object that another object overrides. */
#define NOT_IN_FORCE "not in force: "
#define WINS_BY_AGE \
    "comes first, by age and then by name; give one a higher priority, since age is not in Git"
