#include "wattle/model/pod.h"

#include <stdlib.h>

#include "wattle/kube/quantity.h"
#include "wattle/model/qos.h"

bool pod_has_finished(const json_t *pod)
{
    return text_has_word("Succeeded Failed", json_text(pod, "status.phase"));
}

bool pod_has_started(const json_t *pod)
{
    JSON_EACH (json_at(pod, "status.initContainerStatuses"), status)
        if (*json_text(status, "containerID"))
            return true;
    JSON_EACH (json_at(pod, "status.containerStatuses"), status)
        if (*json_text(status, "containerID"))
            return true;
    return text_equal(json_text(pod, "status.phase"), "Running");
}

bool pod_is_guaranteed(const json_t *pod)
{
    return text_equal(json_text(pod, "status.qosClass"), "Guaranteed");
}

bool pod_has_own_resources(const json_t *pod)
{
    return json_object_size(json_at(pod, "spec.resources")) > 0;
}

bool resource_is_advertised(const char *name)
{
    return text_after(name, RESOURCE_PREFIX) ||
           text_has_word(RECLAIMED_MILLICPU " " RECLAIMED_MEMORY, name);
}

const char *pod_annotation(const json_t *pod, const char *key)
{
    return json_label(json_at(pod, "metadata.annotations"), key);
}

/*
 * Forging the annotation gains nothing: the kubelet runs no pod that has it, and an ordinary pod's
 * uid has dashes, which a hash lacks.
 */
const char *pod_local_uid(const json_t *pod)
{
    const char *hash = pod_annotation(pod, MIRROR_ANNOTATION);
    return *hash && strspn(hash, "0123456789abcdef") == strlen(hash)
               ? hash
               : json_text(pod, "metadata.uid");
}

bool pod_is_unproven_mirror(const json_t *pod)
{
    return json_object_get(json_at(pod, "metadata.annotations"), MIRROR_ANNOTATION) &&
           json_array_size(json_at(pod, "status.containerStatuses")) == 0;
}

const json_t *pod_find_container(const json_t *pod, const char *name)
{
    struct pod_container container;

    for (size_t cursor = 0; pod_next_container(pod, &cursor, &container);)
        if (text_equal(container.name, name))
            return container.json;
    return NULL;
}

bool pod_is_reclaimed(const json_t *pod)
{
    return text_equal(pod_annotation(pod, KATALYST_QOS), "reclaimed_cores");
}

/* A device plugin can hand out CPUs too, under any name. */
static bool asks_for_extended_resource(const json_t *container)
{
    const char *resource;
    json_t *quantity;

    json_object_foreach (json_at(container, "resources.requests"), resource, quantity)
        if (strchr(resource, '/'))
            return true;
    return false;
}

bool pod_matters(json_t *pod)
{
    struct pod_container container;

    for (size_t cursor = 0; pod_next_container(pod, &cursor, &container);)
        if (container_whole_cpus(container.json) || container_has_claims(container.json) ||
            asks_for_extended_resource(container.json))
            return true;
    return pod_is_guaranteed(pod) || json_at(pod, POD_TRIMMED);
}

bool pod_asks_for_profile(const json_t *pod)
{
    const char *resource;
    struct profile_request request;
    size_t cursor = 0;
    json_t *units;

    /* The sum of its requests also covers the containers that were trimmed. */
    json_object_foreach (json_at(pod, POD_REQUESTS), resource, units)
        if (text_after(resource, RESOURCE_PREFIX) || text_equal(resource, ANY_RESOURCE))
            return true;
    return pod_next_profile_request(pod, &cursor, &request);
}

bool container_expects_cpus(const json_t *pod, const json_t *container)
{
    int64_t milli = container_request_milli(container, "cpu");

    return container_has_claims(container) ||
           (pod_is_guaranteed(pod) && milli > 0 && milli % 1000 == 0);
}

bool container_has_claims(const json_t *container)
{
    return json_array_size(json_at(container, "resources.claims")) > 0;
}

bool container_is_sidecar(const json_t *container)
{
    return text_equal(json_text(container, "restartPolicy"), "Always");
}

int64_t container_whole_cpus(const json_t *container)
{
    int64_t milli = container_request_milli(container, "cpu");
    bool whole = milli > 0 && milli % 1000 == 0 &&
                 milli == quantity_millis(json_at(container, "resources.limits.cpu"));

    return whole ? milli / 1000 : 0;
}

bool pod_next_container(const json_t *pod, size_t *cursor, struct pod_container *out)
{
    json_t *main = json_at(pod, "spec.containers"), *init = json_at(pod, "spec.initContainers");

    out->is_init = *cursor >= json_array_size(main);
    out->index = (*cursor)++ - (out->is_init ? json_array_size(main) : 0);
    out->json = json_array_get(out->is_init ? init : main, out->index);
    out->name = json_text(out->json, "name");
    out->runs_once = out->is_init && !container_is_sidecar(out->json);
    return out->json != NULL;
}

static bool find_profiles(json_t *container, struct profile_request *out)
{
    const char *resource;
    json_t *quantity;

    json_object_foreach (json_at(container, "resources.requests"), resource, quantity) {
        const char *profile = text_after(resource, RESOURCE_PREFIX);
        if (profile && container_request_milli(container, resource) != 0)
            *(out->profile ? &out->other_profile : &out->profile) = profile;
    }
    return out->profile != NULL;
}

bool container_asks_for_profile(json_t *container)
{
    return find_profiles(container, &(struct profile_request){ 0 });
}

bool pod_next_profile_request(const json_t *pod, size_t *cursor, struct profile_request *out)
{
    struct pod_container container;

    while (pod_next_container(pod, cursor, &container)) {
        *out = (struct profile_request){
            .container = container.json,
            .name = container.name,
            .index = container.index,
            .is_init = container.is_init,
            .runs_once = container.runs_once,
            .pod_has_resources = pod_has_own_resources(pod),
        };
        if (find_profiles(container.json, out))
            return true;
    }
    return false;
}

const char *pod_container_id(const json_t *pod, const char *container)
{
    static const char *const lists[] = { "status.containerStatuses",
                                         "status.initContainerStatuses" };

    for (size_t i = 0; i < COUNT_OF(lists); i++)
        JSON_EACH (json_at(pod, lists[i]), status)
            if (text_equal(json_text(status, "name"), container))
                return json_text(status, "containerID");
    return "";
}

int64_t pod_poll_interval_ms(const struct rows *rows, int64_t waited_ms, int64_t longest_ms)
{
    enum { SHORTEST_MS = 50, WHILE_STARTING_MS = 200 };

    OBJECT_EACH (rows, KIND_NODE_POD, pod)
        if (waited_ms < POD_STARTING_MS && text_equal(json_text(pod->status, "phase"), "Pending"))
            longest_ms = MIN(longest_ms, WHILE_STARTING_MS);
    return MIN(MAX(waited_ms / 2, SHORTEST_MS), longest_ms);
}

int64_t container_request_milli(const json_t *container, const char *resource)
{
    const json_t *quantity = json_object_get(json_at(container, "resources.requests"), resource);
    return json_is_string(quantity) || json_is_number(quantity) ? quantity_millis(quantity) : 0;
}
