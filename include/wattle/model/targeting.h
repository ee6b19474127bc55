/* Which namespace and which nodes a policy object is for. */
#pragma once

#include "wattle/base/error.h"
#include "wattle/kube/object.h"

#define HOSTNAME_LABEL "kubernetes.io/hostname"

/* An object from a file may leave its namespace out. */
bool targeting_is_in(const struct object *object, const char *namespace);

/* Fails with the words for metadata.namespace of an object that Wattle does not read. */
int targeting_check_namespace(const struct object *object, const char *namespace,
                              struct error *err);

/* The node that an object must find by name. */
struct named_node {
    const char *name;   /* empty if it names none */
    const char *field;  /* that names it */
    const char *remedy; /* for when there is no such node; may be empty */
};

struct named_node targeting_named_node(const struct object *object);

/* A new reference to the label selector that chooses its nodes; NULL if only a name does. */
json_t *targeting_selector(const struct object *object);
