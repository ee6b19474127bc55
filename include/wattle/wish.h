/* Whether what a container asks of a profile can be given, whichever node it lands on. */
#pragma once

#include "wattle/pod.h"

/*
 * Returns how many CPUs it asks for, or 0 with the cause and an Event's reason. `devices_milli`
 * is what it requests of the custom devices, which then stand in for `cpu`.
 */
int64_t wish_check(const struct wish *wish, int64_t devices_milli, const char **reason,
                   struct error *err);
