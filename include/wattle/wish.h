/* Whether what a container asks of a profile can be given, whichever node it lands on. */
#pragma once

#include "wattle/pod.h"

#define POD_LEVEL_RESOURCES \
    "the kubelet gives none to a pod that sets pod-level resources (spec.resources)"

/*
 * Returns how many CPUs it asks for, or 0 with the cause and an Event's reason. What it
 * requests of the resources named in `custom_devices`, if anything, stands in for `cpu`.
 */
int64_t wish_check(const struct wish *wish, const json_t *custom_devices, const char **reason,
                   struct error *err);
