/* Containers that hold CPUs, in pods that the `api` worker does not know of. */
#pragma once

#include "pod_resources.pb-c.h"
#include "wattle/table/rows.h"

/*
 * Brings the unknown_holder rows of `rows` up to date, after its grants. Only pods whose names end
 * in `name_suffix` count: any other that the API does not show has finished, or is about to be
 * shown. A holder that the listing leaves out is kept for KUBELET_RESTART_MS.
 */
void unknown_holders_update(struct rows *rows, const Kubelet__Listing *listing,
                            const char *name_suffix, int64_t now_ms);

/* Whether one is being kept although the kubelet no longer lists it. */
bool unknown_holders_in_doubt(const struct rows *rows);
