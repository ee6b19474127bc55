/* Containers that hold CPUs, in pods that the `api` worker does not know of. */
#pragma once

#include "pod_resources.pb-c.h"
#include "wattle/table/rows.h"

/*
 * Updates the unknown_holder rows; call it after updating the grants. Only pods whose names end in
 * `name_suffix` count, because any other pod that is missing from the API has finished or is about
 * to appear there. A holder that drops out of the listing is kept for KUBELET_RESTART_MS.
 */
void unknown_holders_update(struct rows *rows, const Kubelet__Listing *listing,
                            const char *name_suffix, int64_t now_ms);

/* Whether a holder is being kept although the kubelet no longer lists it. */
bool unknown_holders_any_unlisted(const struct rows *rows);
