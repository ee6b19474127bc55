/* The Kubernetes kinds that Wattle handles, and one object of any of them. */
#pragma once

#include "wattle/base/text.h"
#include "wattle/json/json.h"

#define POWER_GROUP "power.intel.com"
#define POWER_API_VERSION POWER_GROUP "/v1"
#define RESOURCE_PREFIX POWER_GROUP "/"

/* Labels on what the operator generates. Agents do not watch objects with LABEL_GENERATED. */
#define LABEL_MANAGED_BY "app.kubernetes.io/managed-by"
#define LABEL_GENERATED POWER_GROUP "/generated"

#define AGENT_DAEMON_SET "power-node-agent"
#define AGENT_POD_NAME_LABEL "power-node-agent-pod" /* the value of its pods' label `name` */
#define OPERATOR_LEASE "power-operator-6846766c"    /* the same as KPM's */

#define WEBHOOK_CONFIGURATION "wattle"
#define WEBHOOK_SECRET_SUFFIX "-tls" /* after the name of the webhook's Service */

/* On a PowerNode: the agent is to restore the node, then report Ready=False with this reason. */
#define ANNOTATION_RELEASE POWER_GROUP "/release"
#define REASON_RELEASED "Released"

/*
 * A dead agent cannot take back its report, so the operator turns its PowerNode's Ready condition
 * to Unknown. The reason says when an agent may write the condition again, so that the two never
 * overwrite each other in turn. Under any other reason than these, the agent leaves it alone.
 */
#define REASON_PROGRESSING "Progressing"       /* at once */
#define REASON_AGENT_NOT_READY "AgentNotReady" /* only to say why the plan is not applied */

/*
 * On a PowerNode: the node has no agent pod, and the condition is not one that a pod left behind.
 * An agent outside a pod may then overwrite the condition, whatever its reason.
 */
#define ANNOTATION_NO_AGENT_POD POWER_GROUP "/no-agent-pod"

enum kind {
#define POLICY_KIND(id, ...) KIND_##id,
#include "wattle/kube/policy_kinds.def"
#undef POLICY_KIND
    KIND_POWER_NODE,
    KIND_SHARE,
    KIND_LEDGER, /* a PowerBudget with its status, which changes too often for KIND_BUDGET to have
                  */
    KIND_NODE,
    KIND_POD,
    KIND_NODE_POD, /* any unfinished pod of this node; KIND_POD has those that pod_matters() */
    KIND_K8S_TOPOLOGY,
    KIND_CRANE_TOPOLOGY,
    KIND_DAEMON_SET,
    KIND_AGENT_POD,      /* a pod of that DaemonSet */
    KIND_CONFIG_MAP,     /* only the one with Koordinator's SLO settings */
    KIND_WEBHOOK_SECRET, /* these three only if the operator makes the Secrets */
    KIND_METRICS_SECRET,
    KIND_WEBHOOK_CONFIGURATION,
    KIND_EVENT,
    KIND_LEASE,
    KIND_DEPLOYMENT,
    KINDS,
    POLICY_KINDS = KIND_POWER_NODE, /* how many kinds policy_kinds.def has */
};

struct kind_info {
    const char *name, *plural, *api_version;
    const char *alias;        /* the name in the table and the log, if two kinds share a plural */
    const char *one_per_node; /* if a node follows only one: what messages call several of them */
    bool namespaced;
    bool named_after_node; /* without a nodeSelector, an object is for the node of its name */
    bool is_addition;      /* KPM lacks it, and so do the roles that KPM installed */
};

extern const struct kind_info kinds[KINDS];

/* The first kind of that name, or KINDS. */
enum kind kind_named(const char *name);

/* The strings and values point into `json`, of which the object holds a reference. */
struct object {
    json_t *json, *spec, *status, *labels;
    const char *name, *namespace, *uid;
    const char *file; /* where it was read, or "" if it came from an API server */
    int64_t created_s, generation;
    enum kind kind;
};

/* The Unix time of a timestamp in an object, or 0 if the text is no timestamp. */
int64_t timestamp_s(const char *text);

/* Steals `json`. */
struct object object_wrap(enum kind kind, json_t *json);

enum author {
    AUTHOR_UNKNOWN, /* it was stored without its managedFields */
    AUTHOR_USER,    /* anyone else has made it, or has written to its spec */
    AUTHOR_KPM,
    AUTHOR_WATTLE, /* which made it, or adopted it from KPM */
    AUTHORS,
};

/* Reads metadata.managedFields, or the summary of them that object_project() has kept. */
enum author object_author(const struct object *object);

/* Like json_project(), and keeps the author as one word, which no write to the status changes. */
json_t *object_project(enum kind kind, json_t *json, const char *const *fields);

/* False for NULL. */
bool object_has_annotation(const struct object *object, const char *key);

/* The Ready condition of an object, or NULL. */
json_t *ready_condition(const json_t *object);

/* Whether a Node has a Ready condition that is not True. False if it has none yet. */
bool node_is_down(const json_t *node);

/* Both are false for NULL. A report includes status.hardware, which KPM never writes. */
bool power_node_is_released(const struct object *power_node);
bool power_node_has_report(const struct object *power_node);

/* Oldest first, then by name. */
int object_compare(const void *a, const void *b);

/* The identity of an object, in a form that rows can carry. */
struct origin {
    int64_t created_s, generation;
    enum kind kind;
    int32_t priority; /* 0 unless it comes from pass_origin() */
    char name[NAME_BYTES], namespace[LABEL_BYTES], uid[UID_BYTES];
};

struct origin origin_of(const struct object *object);
int origin_compare(const struct origin *a, const struct origin *b);
bool origin_same(const struct origin *a, const struct origin *b);

/* A new {kind, name}, with the namespace for a pod. NULL for an origin without a name. */
json_t *origin_json(const struct origin *origin);

struct origin_text {
    char text[32 + LABEL_BYTES + NAME_BYTES];
};

/* "PowerProfile gold" or "Pod default/app" */
struct origin_text origin_text(const struct origin *origin);

/* Whether Kubernetes takes `text` as an object's name, or as a label's value. */
bool is_object_name(const char *text);
bool is_label_value(const char *text);

/* Formats an object's name. One that would be too long is cut and ends in a hash. */
char *generated_name(const char *format, ...) PRINTF(1, 2);
