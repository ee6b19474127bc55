/* All that the kubelet can hand out and has handed out, zone by zone. */
#pragma once

#include "live_pods.h"

/* Adds the census row, and stock rows in order of zone and name. `roster` has seen `listing`. */
void allocatable_count(const Kubelet__Allocatable *allocatable, const Kubelet__Listing *listing,
                       const struct live_pods *live_pods, struct rows *out);

/* Whether a tenant that the API calls running is missing, as after a restart of the kubelet. */
bool listing_omits_node_pods(const Kubelet__Listing *listing, const struct rows *node_pods);

/* Reads the kubelet's config.yaml. With a negative `fd`, it gives the defaults. */
int kubelet_config_read(int fd, struct kubelet_config_row *out, struct error *err);
