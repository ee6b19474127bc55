/* What a pod asks of Wattle. */
#pragma once

#include "wattle/rows.h"

/* The paths that these functions and their callers need, for json_project(). */
extern const char *const pod_fields[];

/* A container that asks for a profile. */
struct wish {
    json_t *container;
    const char *name, *profile;
    const char *other_profile; /* a second one, which is a mistake */
    bool runs_once;            /* an init container that is no sidecar */
};

/* Whether a pod has not finished, lies outside kube-system and asks for any profile. */
bool pod_matters(json_t *pod);

/* Steps through the wishes. Start with `*cursor` at 0. */
bool pod_next_wish(const json_t *pod, size_t *cursor, struct wish *out);

/* Empty until the container has been started. */
const char *pod_container_id(const json_t *pod, const char *container);

/* NULL if the kubelet has not listed the container. */
const struct grant_row *pod_grant(const struct rows *rows, const char *pod_uid,
                                  const char *container);

/* A container's request for a resource, in thousandths; 0 if none, -1 if unreadable. */
int64_t container_request_milli(const json_t *container, const char *resource);

/* Reads a canonical quantity, in thousandths. -1 for one that cannot be a count of CPUs. */
int64_t quantity_milli(const char *text);
