#include "listing.h"

json_t *listing_index(const Kubelet__Listing *listing)
{
    json_t *index = json_object();

    for (size_t i = 0; i < listing->n_pods; i++) {
        AUTO_FREE char *key =
            text_format("%s/%s", listing->pods[i]->namespace_name, listing->pods[i]->name);
        json_object_set_new(index, key, json_integer((json_int_t)i));
    }
    return index;
}

const Kubelet__Pod *listing_find(const Kubelet__Listing *listing, const json_t *index,
                                 const struct object *pod)
{
    AUTO_FREE char *key = text_format("%s/%s", pod->namespace, pod->name);
    const json_t *place = json_object_get(index, key);
    return place ? listing->pods[json_integer_value(place)] : NULL;
}

void add_listed_cpus(struct cpus *set, const int64_t *cpus, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (cpus[i] >= 0 && cpus[i] < MAX_CPUS)
            cpus_add(set, (uint32_t)cpus[i]);
}
