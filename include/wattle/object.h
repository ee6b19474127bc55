/* The Kubernetes kinds that Wattle handles, and one object of any of them. */
#pragma once

#include "wattle/json.h"
#include "wattle/text.h"

#define POWER_GROUP "power.intel.com"
#define POWER_API_VERSION POWER_GROUP "/v1"
#define RESOURCE_PREFIX POWER_GROUP "/"

/* Labels on what the operator generates. Agents do not watch what carries the second. */
#define LABEL_MANAGED_BY "app.kubernetes.io/managed-by"
#define LABEL_GENERATED POWER_GROUP "/generated"

#define AGENT_DAEMON_SET "power-node-agent"
#define OPERATOR_LEASE "power-operator-6846766c" /* KPM's */

/* On a PowerNode: its agent is to restore the node, then give this reason for not being Ready. */
#define ANNOTATION_RELEASE POWER_GROUP "/release"
#define REASON_RELEASED "Released"

enum kind {
    KIND_CONFIG,
    KIND_PROFILE,
    KIND_WORKLOAD,
    KIND_CSTATES,
    KIND_UNCORE,
    KIND_TIME_OF_DAY,
    KIND_CRON_JOB,
    KIND_POWER_NODE,
    KIND_NODE,
    KIND_POD,
    KIND_TENANT, /* any unfinished pod of this node, where KIND_POD has those that want profiles */
    KIND_K8S_TOPOLOGY,
    KIND_CRANE_TOPOLOGY,
    KIND_DAEMON_SET,
    KIND_AGENT_POD,  /* a pod of that DaemonSet */
    KIND_CONFIG_MAP, /* only the one with Koordinator's SLO settings */
    KIND_EVENT,
    KIND_LEASE,
    KIND_DEPLOYMENT,
    KINDS,
    POLICY_KINDS = KIND_POWER_NODE, /* those before it are what users write */
};

struct kind_info {
    const char *name, *plural, *api_version;
    bool namespaced;
    const char *alias; /* in the table and the log, where two kinds share a plural */
};

extern const struct kind_info kinds[KINDS];

/* The first of that name, or KINDS. */
enum kind kind_named(const char *name);

/* The strings and values point into `json`, of which the object holds a reference. */
struct object {
    json_t *json, *spec, *status, *labels;
    const char *name, *namespace, *uid;
    const char *file; /* where it was read, or "" if it came from an API server */
    int64_t created_s, generation;
    enum kind kind;
};

/* Steals `json`. */
struct object object_wrap(enum kind kind, json_t *json);

/* Whether kubectl apply has been run on it, which KPM never did to what it generated. */
bool object_was_applied(const struct object *object);

/* False for NULL. */
bool power_node_is_released(const struct object *power_node);

/* Oldest first, then by name. */
int object_compare(const void *a, const void *b);

/* The identity of an object, in a form that rows can carry. */
struct origin {
    int64_t created_s, generation;
    enum kind kind;
    char name[NAME_BYTES], namespace[LABEL_BYTES], uid[UID_BYTES];
};

struct origin origin_of(const struct object *object);
int origin_compare(const struct origin *a, const struct origin *b);
bool origin_same(const struct origin *a, const struct origin *b);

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
