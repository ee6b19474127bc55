#include "listing.h"

#include "wattle/client/grpc.h"

enum { MAX_IDLE_CONTAINERS = 128 };

char *pod_key(const char *namespace, const char *name)
{
    return text_format("%s/%s", namespace, name);
}

json_t *listing_index(const Kubelet__Listing *listing)
{
    json_t *index = json_object();

    for (size_t i = 0; i < listing->n_pods; i++) {
        AUTO_FREE char *key = pod_key(listing->pods[i]->namespace_name, listing->pods[i]->name);
        json_object_set_new(index, key, json_integer((json_int_t)i));
    }
    return index;
}

const Kubelet__Pod *listing_find(const Kubelet__Listing *listing, const json_t *index,
                                 const struct object *pod)
{
    AUTO_FREE char *key = pod_key(pod->namespace, pod->name);
    const json_t *position = json_object_get(index, key);
    return position ? listing->pods[json_integer_value(position)] : NULL;
}

void add_listed_cpus(struct cpus *set, const int64_t *cpus, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (cpus[i] >= 0 && cpus[i] < MAX_CPUS)
            cpus_add(set, (uint32_t)cpus[i]);
}

struct cpus listing_cpus(const Kubelet__Listing *listing)
{
    struct cpus cpus = { 0 };

    for (Kubelet__Pod **pod = listing->pods; pod && pod < listing->pods + listing->n_pods; pod++)
        for (size_t i = 0; i < (*pod)->n_containers; i++)
            add_listed_cpus(&cpus, (*pod)->containers[i]->cpus, (*pod)->containers[i]->n_cpus);
    return cpus;
}

void listing_shrink(const struct buffer *field, struct buffer *out)
{
    AUTO_MESSAGE Kubelet__Listing *one = grpc_unpack(&kubelet__listing__descriptor, field);

    if (!one || one->n_pods != 1) {
        buffer_add(out, field->data, field->length);
        return;
    }

    Kubelet__Pod pod = *one->pods[0];
    AUTO_FREE Kubelet__Container **kept = xcalloc(pod.n_containers, sizeof(Kubelet__Container *));
    pod.containers = kept;
    pod.n_containers = 0;
    for (size_t i = 0; i < one->pods[0]->n_containers; i++) {
        Kubelet__Container *container = one->pods[0]->containers[i];
        if (i < MAX_IDLE_CONTAINERS || container->n_cpus || container->n_devices ||
            container->n_memory)
            kept[pod.n_containers++] = container;
    }

    Kubelet__Listing shrunk = *one;
    shrunk.pods = (Kubelet__Pod *[]){ &pod };
    kubelet__listing__pack(
        &shrunk, (uint8_t *)buffer_extend(out, kubelet__listing__get_packed_size(&shrunk)));
}
