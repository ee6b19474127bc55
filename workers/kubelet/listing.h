/* Finding things in the kubelet's list of pods. */
#pragma once

#include "pod_resources.pb-c.h"
#include "wattle/kube/object.h"

#define POD_RESOURCES_SERVICE "/v1.PodResourcesLister/"

/* A new {"namespace/name": position in the listing}. Of two pods with one name, the later wins. */
json_t *listing_index(const Kubelet__Listing *listing);

/* NULL if the pod is not listed. */
const Kubelet__Pod *listing_find(const Kubelet__Listing *listing, const json_t *index,
                                 const struct object *pod);

void add_listed_cpus(struct cpus *set, const int64_t *cpus, size_t count);

/* The CPUs of all the listed containers. */
struct cpus listing_cpus(const Kubelet__Listing *listing);

/* A grpc_shrink_fn that keeps only the first few of a pod's containers that hold no resources. */
void listing_shrink(const struct buffer *field, struct buffer *out);

/* A new "namespace/name". */
char *pod_key(const char *namespace, const char *name);
