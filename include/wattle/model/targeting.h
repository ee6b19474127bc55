/* Which namespace and which nodes a policy object is for, and how it ranks among its rivals. */
#pragma once

#include "wattle/json/decode.h"
#include "wattle/kube/object.h"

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

/* These only check their fields. The functions below read them from the spec. */
decode_fn check_priority, check_node_percent;

/* For the table of fields of each kind that can be layered. */
#define LAYERING_FIELDS                                \
    { "priority", check_priority, 0, OPTIONAL },       \
    {                                                  \
        "nodePercent", check_node_percent, 0, OPTIONAL \
    }

/* 0 if the spec has none, or an invalid one. */
int32_t targeting_priority(const json_t *spec);

/* Whether a node is within the spec's `nodePercent`. True if it has none, or an invalid one. */
bool targeting_share_has(const json_t *spec, const char *node);
