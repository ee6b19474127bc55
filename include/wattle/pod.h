/* What a pod asks of Wattle. */
#pragma once

#include "wattle/rows.h"

#define CRANE_PREFIX "topology.crane.io/"
#define KATALYST_QOS "katalyst.kubewharf.io/qos_level"

/* A copy of the fields that Wattle uses, or NULL if the pod has finished. */
json_t *pod_project(json_t *pod);

/* "" if the pod does not have it. */
const char *pod_annotation(const json_t *pod, const char *key);

/* The uid that the runtime and the cgroups know a pod by, which differs for a static pod. */
const char *pod_local_uid(const json_t *pod);

/* Whether it opts in to running on reclaimed CPUs. */
bool pod_is_reclaimed(const json_t *pod);

/* A container that asks for a profile. */
struct wish {
    json_t *container;
    const char *name, *profile;
    const char *other_profile; /* a second one, which is a mistake */
    bool runs_once;            /* an init container that is no sidecar */
};

/* Whether a pod lies outside kube-system and asks for any profile. */
bool pod_matters(json_t *pod);

/* Steps through the wishes. Start with `*cursor` at 0. */
bool pod_next_wish(const json_t *pod, size_t *cursor, struct wish *out);

/* Empty until the container has been started. */
const char *pod_container_id(const json_t *pod, const char *container);

/* The order of grant rows. */
int grant_compare(const void *a, const void *b);

/* NULL if the kubelet has not listed the container. */
const struct grant_row *pod_grant(const struct rows *rows, const char *pod_uid,
                                  const char *container);

/* The order of pin rows. */
int pin_compare(const void *a, const void *b);

/* The container's pin, else its pod's, else NULL. `uid` is the pod's local one. */
const struct pin_row *pod_pin(const struct rows *rows, const char *uid, const char *container);

/* By its configuration, or by its answers, which also reflect its flags. */
bool kubelet_assigns_cpus(const struct rows *rows);

enum {
    POD_STARTING_MS = 60000, /* after which a pod that has not started is taken to be stuck */
    KUBELET_DOUBT_MS = 5000, /* a restarting kubelet takes about a second to list its pods again */
};

/*
 * How long to wait before asking the kubelet or the runtime again, `waited_ms` after the tenants
 * changed. Both act a little after the API has spoken, and tell nobody.
 */
int64_t tenants_pause_ms(const struct rows *rows, int64_t waited_ms, int64_t longest_ms);

/* A container's request for a resource, in thousandths; 0 if none, -1 if unreadable. */
int64_t container_request_milli(const json_t *container, const char *resource);

/* Reads a quantity, in thousandths. -1 for one that cannot be a count. */
int64_t quantity_milli(const char *text);
