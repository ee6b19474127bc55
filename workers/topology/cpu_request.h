/* What a pod asks of pinning, according to its resource requests and Crane's annotations. */
#pragma once

#include "layout.h"
#include "wattle/model/pod.h"

#define AWARENESS CRANE_PREFIX "topology-awareness" /* also a label of the Node */

struct cpu_request {
    enum cpu_policy policy;
    bool aware;            /* all the pod's CPUs must be in one zone */
    bool exclude_reserved; /* keep the containers that share CPUs off the reserved ones */
    uint32_t cpus;         /* the sum of container_pinnable_cpus() */
    uint32_t *quotas;      /* CPUs by zone index, from a scheduler's topology-result; or NULL */
};

/* A bad annotation becomes a problem row, and counts as absent. */
struct cpu_request cpu_request_read(const struct object *pod, const struct layout *layout,
                                    const struct settings_row *settings, const json_t *node_labels,
                                    struct rows *problems);
void cpu_request_free(struct cpu_request *request);

/* The whole CPUs that a container both requests and is limited to, or 0. */
uint32_t container_pinnable_cpus(const json_t *container);

/* True unless the Node's topology-awareness label is false. */
bool node_is_topology_aware(const json_t *labels);
