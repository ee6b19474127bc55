/* What the runtime's containers mean to Wattle, and what Wattle answers about them. Pure. */
#pragma once

#include "plugin.h"
#include "wattle/table/rows.h"

/*
 * Adds a grant for each container to which the kubelet or another plugin has given as many CPUs as
 * it requests. `containers` is the plugin's list, and `pods` is from pods_by_local_uid().
 */
void add_observed_grants(const struct rows *view, json_t *containers, const json_t *pods,
                         struct rows *out);

/* The CPUs that Wattle gives the container of a call; empty to leave it as it is. */
struct cpus cpus_for_call(const struct rows *view, const json_t *pods,
                          const struct container_call *call);
