/* What a pod asks of Wattle. */
#pragma once

#include "wattle/table/rows.h"

#define CRANE_PREFIX "topology.crane.io/"
#define KATALYST_QOS "katalyst.kubewharf.io/qos_level"

#define MIRROR_ANNOTATION "kubernetes.io/config.mirror"

#define REASON_TUNED_LATE "TunedLate"
#define REASON_NOT_PINNED "NotPinned"

/* The most Events that one pod gets at a time, however many containers it has. */
enum { MAX_POD_EVENTS = 4 };

/* What pod_project() adds at the top level of its copy. */
#define POD_REQUESTS "requests" /* {resource: units}, of the resources that Wattle advertises */
#define ANY_RESOURCE "*"        /* their only key, if the pod's requests could not be added up */
#define POD_TRIMMED "trimmed"   /* true if containers were left out */
#define POD_LABELS_TRIMMED "labelsTrimmed"

/* What `api` adds there, if the pod seems to have started while the agent was down. */
#define POD_MISSED "missed"

/*
 * A copy of the fields that Wattle uses, of bounded size, or NULL if the pod has finished. Each
 * container's `resources` are those that it has, whatever a resize has asked for.
 */
json_t *pod_project(json_t *pod);

bool pod_has_finished(const json_t *pod);

/* Whether a container has been started, by when the kubelet has given all of them their CPUs. */
bool pod_has_started(const json_t *pod);
bool pod_is_guaranteed(const json_t *pod);

/* Whether the pod sets pod-level resources, `spec.resources`. */
bool pod_has_own_resources(const json_t *pod);

/* Whether the name is that of a profile's resource or a reclaimed one. */
bool resource_is_advertised(const char *name);

/* "" if the pod does not have it. */
const char *pod_annotation(const json_t *pod, const char *key);

/* The uid that the runtime and the cgroups know a pod by, which differs for a static pod. */
const char *pod_local_uid(const json_t *pod);

/*
 * Anybody can create a pod that poses as a mirror pod, with a static pod's hash or any other, and
 * the kubelet never runs it. A real one has container statuses, which only the kubelet writes.
 */
bool pod_is_unproven_mirror(const json_t *pod);

/* NULL if `pod` is, or has no such container. */
const json_t *pod_find_container(const json_t *pod, const char *name);

/* Whether the pod opts in to running on reclaimed CPUs. */
bool pod_is_reclaimed(const json_t *pod);

struct pod_container {
    json_t *json;
    const char *name;
    size_t index; /* in its own list of the pod's spec */
    bool is_init;
    bool runs_once; /* an init container that is no sidecar */
};

/* Steps through a pod's containers, the init containers last. Start with `*cursor` at 0. */
bool pod_next_container(const json_t *pod, size_t *cursor, struct pod_container *out);

/* A container that asks for a profile. */
struct profile_request {
    json_t *container;
    const char *name, *profile;
    const char *other_profile; /* a second one, which is a mistake */
    size_t index;              /* this and the next two are as in struct pod_container */
    bool is_init, runs_once;
    bool pod_has_resources; /* see pod_has_own_resources() */
    bool has_nri;           /* for the caller to set: an init container's CPUs can be known */
};

/* Whether a pod could come to hold CPUs, or asks for a resource that Wattle advertises. */
bool pod_matters(json_t *pod);

bool pod_asks_for_profile(const json_t *pod);

/* Whether the kubelet, or a DRA driver, would give this container CPUs if it hands out any. */
bool container_expects_cpus(const json_t *pod, const json_t *container);
bool container_asks_for_profile(json_t *container);
bool container_has_claims(const json_t *container);

/* `container` must be an init container. */
bool container_is_sidecar(const json_t *container);

/* The container's CPU request, if that is a whole number and equals its limit; else 0. */
int64_t container_whole_cpus(const json_t *container);

/* As pod_next_container(), but only through the containers that ask for a profile. */
bool pod_next_profile_request(const json_t *pod, size_t *cursor, struct profile_request *out);

#define POD_LEVEL_RESOURCES \
    "the kubelet gives none to a pod that sets pod-level resources (spec.resources)"

/*
 * Checks what does not depend on the pod's node. Returns how many CPUs the request is for, or 0
 * with the cause and an Event's reason. If the container requests any of the resources in
 * `custom_devices`, their sum stands in for `cpu`.
 */
int64_t profile_request_check(const struct profile_request *request, const json_t *custom_devices,
                              const char **reason, struct error *err);

/* Empty until the container has been started. */
const char *pod_container_id(const json_t *pod, const char *container);

/* The order of grant rows. */
int grant_compare(const void *a, const void *b);

/* Sorts the grants of several sources, and keeps one for each container. */
void grants_merge(struct rows *rows);

/* The container's grant, else its pod's, which has no CPUs. NULL if neither is known. */
const struct grant_row *pod_grant(const struct rows *rows, const char *pod_uid,
                                  const char *container);

/* The first of a pod's grants, which follow each other. `*count` is their number. */
const struct grant_row *pod_grants(const struct rows *rows, const char *pod_uid, size_t *count);

/* The order of pin rows. */
int pin_compare(const void *a, const void *b);

/* The container's pin, else its pod's, else NULL. `uid` is the pod's local one. */
const struct pin_row *pod_pin(const struct rows *rows, const char *uid, const char *container);

/* The container's pin, or else the shared CPUs. There must be a pinning row. */
const struct cpus *pinned_cpus(const struct rows *rows, const char *uid, const char *container);

/* A new {local uid: pod} of the node's pods. */
json_t *pods_by_local_uid(const struct rows *rows);

/* Whether the static policy may give the container CPUs of its own. True if it is not known. */
bool kubelet_may_dedicate(const json_t *pod, const char *name);

/* Whether the kubelet gives out exclusive CPUs, by its configuration or its pod-resources API. */
bool kubelet_assigns_cpus(const struct rows *rows);

enum {
    POD_STARTING_MS = 60000, /* after which a pod that has not started is taken to be stuck */
    KUBELET_RESTART_MS =
        5000, /* a restarting kubelet takes about a second to list its pods again */
};

/*
 * How long to wait before polling the kubelet or the runtime again, `waited_ms` after the node's
 * pods changed. Both act a little later than the API server reports, and send no notification.
 */
int64_t pod_poll_interval_ms(const struct rows *rows, int64_t waited_ms, int64_t longest_ms);

/* A container's request for a resource, in thousandths; 0 if none, -1 if unreadable. */
int64_t container_request_milli(const json_t *container, const char *resource);
