/*
 * Finds out whether a list's 404 means that the cluster lacks the CRD. A proxy, or an API server
 * that is still starting, sends the same reply for a kind that has objects. So the server's
 * discovery documents, which every account may read, have to say so too.
 */
#pragma once

#include "wattle/client/http.h"

enum discovery_step {
    DISCOVERY_UNCONFIRMED,   /* final: nothing shows that the CRD is missing */
    DISCOVERY_MISSING,       /* final: the CRD is missing */
    DISCOVERY_ASK_RESOURCES, /* first: which resources does the kind's group have? */
    DISCOVERY_ASK_READY,     /* the group is unknown too: has the server finished starting? */
    DISCOVERY_ASK_GROUPS,    /* the server is ready: which groups are there? */
};

/* The first step. For a built-in kind, that is already a final one. */
enum discovery_step discovery_begin(enum kind kind);

/* What to GET for a step, newly allocated. NULL for a final step. */
char *discovery_path(enum discovery_step step, enum kind kind);

/* The step that follows from the reply. */
enum discovery_step discovery_next(enum discovery_step step, enum kind kind,
                                   const struct exchange *reply);

/* "the cluster does not have the CRD uncores.power.intel.com", newly allocated. */
char *discovery_describe_missing(enum kind kind);
