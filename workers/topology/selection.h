/* What a workload that selects pods is told about the pods of this node. */
#pragma once

#include "wattle/table/rows.h"

#define NO_POOL                                                                            \
    "spec.pods: containers without exclusive CPUs run in the shared pool and without the " \
    "profile, because "

/*
 * Warns a workload that loses a pod to another of its priority. Unless `why_no_pools` is NULL, also
 * warns each workload with a container that would run in its pool.
 */
void selection_report(const struct rows *in, const char *why_no_pools, struct rows *out);
