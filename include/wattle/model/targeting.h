/* Which namespace and which nodes a policy object is for. */
#pragma once

#include "wattle/base/error.h"
#include "wattle/kube/object.h"

#define HOSTNAME_LABEL "kubernetes.io/hostname"

/* Whether an object is in that namespace. One from a file may have none, and then is in any. */
bool targeting_is_in(const struct object *object, const char *namespace);

/* The same check, which fails with a message about metadata.namespace. */
int targeting_check_namespace(const struct object *object, const char *namespace,
                              struct error *err);

/* The node that an object targets by name. */
struct named_node {
    const char *name;   /* empty if it names none */
    const char *field;  /* the field that holds the name */
    const char *remedy; /* ends the message if there is no such node; may be empty */
};

struct named_node targeting_named_node(const struct object *object);

/* A new reference to the label selector for an object's nodes; NULL if it only names a node. */
json_t *targeting_selector(const struct object *object);
