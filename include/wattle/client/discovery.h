/*
 * Finds out whether a list's 404 means that the cluster lacks the CRD. A proxy, or an API server
 * that is still starting, sends the same reply for a kind that has objects. So the server's
 * discovery documents, which every account may read, have to say so too.
 */
#pragma once

#include "wattle/client/http.h"

enum discovery_step {
    DISCOVERY_IN_DOUBT,      /* an end: nothing shows that the CRD is missing */
    DISCOVERY_MISSING,       /* the other end */
    DISCOVERY_ASK_RESOURCES, /* the start: what does the kind's group have? */
    DISCOVERY_ASK_READY,     /* the group is unknown too: has the server finished starting? */
    DISCOVERY_ASK_GROUPS,    /* it has: which groups are there? */
};

/* The first step. It is already an end for a kind that is built in. */
enum discovery_step discovery_begin(enum kind kind);

/* What to GET for a step, newly allocated. NULL at an end. */
char *discovery_path(enum discovery_step step, enum kind kind);

/* The step that follows from the reply. */
enum discovery_step discovery_next(enum discovery_step step, enum kind kind,
                                   const struct exchange *reply);

/* "the cluster does not have the CRD uncores.power.intel.com", newly allocated. */
char *discovery_describe_missing(enum kind kind);
