/* Workloads that select the same pods. */
#pragma once

#include "wattle/admission/admission.h"

/* Adds a warning if another workload of the same priority can select one of this one's pods. */
void check_pod_rivals(const struct cluster_view *cluster_view, const struct object *workload,
                      json_t *findings);
