/* Finding things in the kubelet's list of pods. */
#pragma once

#include "pod_resources.pb-c.h"
#include "wattle/kube/object.h"

#define POD_RESOURCES_SERVICE "/v1.PodResourcesLister/"

/* The place of each pod, by "namespace/name". Of two with one name, the later counts. */
json_t *listing_index(const Kubelet__Listing *listing);

/* NULL if it is not listed. */
const Kubelet__Pod *listing_find(const Kubelet__Listing *listing, const json_t *index,
                                 const struct object *pod);

void add_listed_cpus(struct cpus *set, const int64_t *cpus, size_t count);

/* The CPUs of all its containers. */
struct cpus listing_cpus(const Kubelet__Listing *listing);

/* A grpc_shrink_fn. Of a pod's containers that hold nothing, it keeps only the first few. */
void listing_shrink(const struct buffer *field, struct buffer *out);
