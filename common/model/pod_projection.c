/*
 * What the agent keeps of a pod. A pod's author chooses how large it is, and every kept byte is
 * parsed by several workers, so each part of the copy has a budget.
 *
 * Projecting a projection changes nothing: the checkpoint's pods come through here again.
 */
#include <stdlib.h>

#include "wattle/model/pod.h"
#include "wattle/model/qos.h"

enum {
    LABELS_BUDGET_BYTES = 4096,
    CONTAINERS_BUDGET_BYTES = 16384,
    MEMBER_OVERHEAD_BYTES = 16, /* so that many tiny members use a budget up too */
    CONTAINER_ID_BYTES = 80,    /* "containerd://" and 64 digits */
    MAX_KEPT_CONTAINERS = 128,
    MAX_REQUESTED_RESOURCES = 16,
};

static size_t encoded_bytes(const json_t *json)
{
    return json_dumpb(json, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY);
}

static bool spend(size_t *budget_bytes, size_t bytes)
{
    if (bytes + MEMBER_OVERHEAD_BYTES > *budget_bytes)
        return false;
    *budget_bytes -= bytes + MEMBER_OVERHEAD_BYTES;
    return true;
}

static void keep_labels(json_t *pod, json_t *copy)
{
    size_t budget_bytes = LABELS_BUDGET_BYTES;
    json_t *kept = json_object(), *value;
    const char *key;

    json_object_foreach (json_at(pod, "metadata.labels"), key, value) {
        if (spend(&budget_bytes, strlen(key) + encoded_bytes(value)))
            json_object_set(kept, key, value);
        else
            json_object_set_new(copy, POD_LABELS_TRIMMED, json_true());
    }
    json_set_unless_empty(json_ensure(copy, "metadata", json_object), "labels", kept);
}

/* A value that is too long is truncated, so that its reader can still report it as invalid. */
static void keep_annotations(json_t *pod, json_t *copy)
{
    static const struct {
        const char *key;
        size_t max_bytes;
    } known[] = {
        { MIRROR_ANNOTATION, 128 },
        { KATALYST_QOS, 128 },
        { CRANE_PREFIX "cpu-policy", 128 },
        { CRANE_PREFIX "exclude-reserved-cpus", 128 },
        { CRANE_PREFIX "topology-awareness", 128 },
        { CRANE_PREFIX "topology-result", 4096 },
    };
    json_t *kept = json_object();

    for (size_t i = 0; i < COUNT_OF(known); i++) {
        json_t *value = json_object_get(json_at(pod, "metadata.annotations"), known[i].key);
        char start[48];
        if (!json_is_string(value))
            continue;
        TEXT_COPY(start, json_string_value(value));
        json_object_set_new(kept, known[i].key,
                            encoded_bytes(value) <= known[i].max_bytes
                                ? json_incref(value)
                                : json_sprintf("%s...", start));
    }
    json_set_unless_empty(json_ensure(copy, "metadata", json_object), "annotations", kept);
}

/*
 * After an in-place resize, the spec holds the requested resources, which the kubelet may have
 * refused. The container's status holds the actual ones.
 */
static json_t *project_container(json_t *container, const json_t *status)
{
    static const char *const fields[] = { "name", "restartPolicy", "resources.requests",
                                          "resources.limits.cpu", NULL };
    static const char *const resizable[] = { "requests.cpu", "requests.memory", "limits.cpu",
                                             NULL };
    AUTO_JSON json_t *shallow = json_project(container, fields);
    AUTO_JSON json_t *actual = json_project(json_at(status, "resources"), resizable);
    json_t *copy = json_deep_copy(shallow);
    json_t *resources = json_ensure(copy, "resources", json_object);

    json_object_update_recursive(resources, actual);
    if (json_array_size(json_at(container, "resources.claims")))
        json_object_set_new(resources, "claims", json_pack("[{}]")); /* contents are not needed */
    return copy;
}

/* The order in which containers get room: the ones that matter most to tuning come first. */
enum rank {
    ASKS_FOR_PROFILE,
    MAY_HOLD_CPUS,
    KEEPS_RUNNING,
    RUNS_ONCE,
    RANKS,
};

static enum rank rank_of(const struct pod_container *container)
{
    if (container->runs_once)
        return RUNS_ONCE;
    if (container_asks_for_profile(container->json))
        return ASKS_FOR_PROFILE;
    return container_whole_cpus(container->json) || container_has_claims(container->json)
               ? MAY_HOLD_CPUS
               : KEEPS_RUNNING;
}

static json_t *statuses_by_name(const json_t *pod)
{
    json_t *index = json_object();

    JSON_EACH (json_at(pod, "status.initContainerStatuses"), status)
        json_object_set(index, json_text(status, "name"), status);
    JSON_EACH (json_at(pod, "status.containerStatuses"), status)
        json_object_set(index, json_text(status, "name"), status);
    return index;
}

/* Returns {container's name: {spec, status}} for those that fit the budget. */
static json_t *choose_containers(const json_t *pod)
{
    static const char *const status_fields[] = { "name", "containerID", NULL };
    AUTO_JSON json_t *statuses = statuses_by_name(pod);
    size_t budget_bytes = CONTAINERS_BUDGET_BYTES;
    json_t *chosen = json_object();
    struct pod_container container;

    for (enum rank rank = 0; rank < RANKS; rank++) {
        for (size_t cursor = 0; json_object_size(chosen) < MAX_KEPT_CONTAINERS &&
                                pod_next_container(pod, &cursor, &container);) {
            if (rank_of(&container) != rank)
                continue;
            json_t *status = json_object_get(statuses, container.name);
            AUTO_JSON json_t *spec = project_container(container.json, status);

            /* Budget for the status up front, or a container could be dropped when it starts. */
            if (spend(&budget_bytes,
                      encoded_bytes(spec) + strlen(container.name) + CONTAINER_ID_BYTES))
                json_object_set_new(chosen, container.name,
                                    json_pack("{sO,so*}", "spec", spec, "status",
                                              status ? json_project(status, status_fields) : NULL));
        }
    }
    return chosen;
}

static void append_to(json_t *copy, const char *part, const char *list, json_t *item)
{
    if (item)
        json_array_append(json_ensure(json_ensure(copy, part, json_object), list, json_array),
                          item);
}

static void keep_containers(json_t *pod, json_t *copy)
{
    AUTO_JSON json_t *chosen = choose_containers(pod);
    struct pod_container container;

    for (size_t cursor = 0; pod_next_container(pod, &cursor, &container);) {
        AUTO_JSON json_t *kept = json_incref(json_object_get(chosen, container.name));
        if (!kept)
            json_object_set_new(copy, POD_TRIMMED, json_true());
        append_to(copy, "spec", container.is_init ? "initContainers" : "containers",
                  json_at(kept, "spec"));
        append_to(copy, "status", container.is_init ? "initContainerStatuses" : "containerStatuses",
                  json_at(kept, "status"));
        json_object_del(chosen, container.name);
    }
}

static int64_t units_of(const json_t *amounts, const char *resource)
{
    return json_integer_value(json_object_get(amounts, resource));
}

static void raise_to(json_t *amounts, const char *resource, int64_t units)
{
    if (units > units_of(amounts, resource))
        json_object_set_new(amounts, resource, json_integer(MIN(units, MAX_RESERVE_UNITS)));
}

/*
 * The pod's requests for the resources that Wattle advertises, as the kubelet adds them up: an
 * init container runs only beside the sidecars before it, and all other containers run together.
 */
static json_t *sum_requests(const json_t *pod)
{
    static const char *const lists[] = { "spec.initContainers", "spec.containers" };
    AUTO_JSON json_t *running = json_object();
    json_t *peak = json_object(), *quantity;
    const char *name;

    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        JSON_EACH (json_at(pod, lists[list]), container) {
            json_object_foreach (json_at(container, "resources.requests"), name, quantity) {
                int64_t units = container_request_milli(container, name) / 1000;
                if (!resource_is_advertised(name) || units <= 0)
                    continue;
                units += units_of(running, name);
                raise_to(peak, name, units);
                if (list > 0 || container_is_sidecar(container))
                    raise_to(running, name, units);
            }
        }
    }
    return peak;
}

/* The parser replaces a part that is too large with a string that says so. */
static bool lacks_containers(const json_t *pod)
{
    return json_is_string(json_at(pod, "spec")) ||
           json_is_string(json_at(pod, "spec.containers")) ||
           json_is_string(json_at(pod, "spec.initContainers"));
}

static void keep_requests(json_t *pod, json_t *copy)
{
    json_t *requests =
        json_at(pod, POD_TRIMMED) ? json_incref(json_at(pod, POD_REQUESTS)) : sum_requests(pod);

    if (json_object_size(requests) > MAX_REQUESTED_RESOURCES || lacks_containers(pod)) {
        json_decref(requests);
        requests = json_pack("{si}", ANY_RESOURCE, 1);
        json_object_set_new(copy, POD_TRIMMED, json_true());
    }
    json_set_unless_empty(copy, POD_REQUESTS, requests);
}

json_t *pod_project(json_t *pod)
{
    static const char *const fields[] = {
        "metadata.name",
        "metadata.namespace",
        "metadata.uid",
        "metadata.creationTimestamp",
        "status.phase",
        "status.qosClass",
        "status.startTime",
        "status.podIP",
        POD_TRIMMED,
        POD_LABELS_TRIMMED,
        NULL,
    };

    if (pod_has_finished(pod))
        return NULL;

    json_t *copy = json_project(pod, fields);
    keep_labels(pod, copy);
    keep_annotations(pod, copy);
    keep_containers(pod, copy);
    keep_requests(pod, copy);
    if (pod_has_own_resources(pod))
        json_object_set_new(json_ensure(copy, "spec", json_object), "resources",
                            json_pack("{s{}}", "limits"));
    return copy;
}
