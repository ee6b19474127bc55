/* What a pod asks of pinning, going by its requests and Crane's annotations. */
#pragma once

#include "layout.h"
#include "wattle/model/pod.h"

#define AWARENESS CRANE_PREFIX "topology-awareness" /* also a label of the Node */

struct needs {
    enum cpu_policy policy;
    bool aware;            /* all of its CPUs must be in one zone */
    bool exclude_reserved; /* for those of its containers that share CPUs */
    uint32_t cpus;         /* of all its eligible containers */
    uint32_t *quotas;      /* by index of zone, from a scheduler's topology-result; or NULL */
};

/* A bad annotation becomes a problem row, and counts as absent. */
struct needs needs_read(const struct object *pod, const struct layout *layout,
                        const struct settings_row *settings, const json_t *node_labels,
                        struct rows *problems);
void needs_free(struct needs *needs);

/* The whole CPUs that a container both requests and is limited to, or 0. */
uint32_t needs_of_container(const json_t *container);

/* Unless its label says no. */
bool node_is_aware(const json_t *labels);
