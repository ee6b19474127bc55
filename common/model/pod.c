#include "wattle/pod.h"

#include <stdlib.h>

#include "wattle/quantity.h"

#define MIRROR_OF "kubernetes.io/config.mirror"

static const char *const pod_fields[] = {
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "metadata.creationTimestamp",
    "metadata.labels",
    "spec.containers.name",
    "spec.containers.resources.requests",
    "spec.containers.resources.limits.cpu",
    "spec.containers.resources.claims",
    "spec.initContainers.name",
    "spec.initContainers.restartPolicy",
    "spec.initContainers.resources.requests",
    "spec.initContainers.resources.claims",
    "status.phase",
    "status.qosClass",
    "status.containerStatuses.name",
    "status.containerStatuses.containerID",
    "status.initContainerStatuses.name",
    "status.initContainerStatuses.containerID",
    NULL,
};

json_t *pod_project(json_t *pod)
{
    json_t *annotations, *copy, *value;
    const char *key;

    if (text_has_word("Succeeded Failed", json_text(pod, "status.phase")))
        return NULL;
    copy = json_project(pod, pod_fields);
    annotations = json_object();
    json_object_foreach (json_at(pod, "metadata.annotations"), key, value)
        if (text_after(key, CRANE_PREFIX) || text_has_word(KATALYST_QOS " " MIRROR_OF, key))
            json_object_set(annotations, key, value);
    json_set_unless_empty(json_at(copy, "metadata"), "annotations", annotations);
    return copy;
}

const char *pod_annotation(const json_t *pod, const char *key)
{
    return json_label(json_at(pod, "metadata.annotations"), key);
}

/* The kubelet runs no pod that has this annotation, and an ordinary pod's uid has dashes. */
const char *pod_local_uid(const json_t *pod)
{
    const char *hash = pod_annotation(pod, MIRROR_OF);
    return *hash && strspn(hash, "0123456789abcdef") == strlen(hash)
               ? hash
               : json_text(pod, "metadata.uid");
}

bool pod_is_reclaimed(const json_t *pod)
{
    return text_equal(pod_annotation(pod, KATALYST_QOS), "reclaimed_cores");
}

bool pod_matters(json_t *pod)
{
    struct wish wish;
    size_t cursor = 0;

    return !text_equal(json_text(pod, "metadata.namespace"), "kube-system") &&
           pod_next_wish(pod, &cursor, &wish);
}

static bool read_wish(json_t *container, bool is_init, struct wish *out)
{
    const char *resource;
    json_t *quantity;

    *out = (struct wish){
        .container = container,
        .name = json_text(container, "name"),
        .runs_once = is_init && !text_equal(json_text(container, "restartPolicy"), "Always"),
    };
    json_object_foreach (json_at(container, "resources.requests"), resource, quantity) {
        const char *profile = text_after(resource, RESOURCE_PREFIX);
        if (profile && container_request_milli(container, resource) != 0)
            *(out->profile ? &out->other_profile : &out->profile) = profile;
    }
    return out->profile != NULL;
}

bool pod_next_wish(const json_t *pod, size_t *cursor, struct wish *out)
{
    json_t *init = json_at(pod, "spec.initContainers"), *main = json_at(pod, "spec.containers");
    size_t init_count = json_array_size(init);

    while (*cursor < init_count + json_array_size(main)) {
        size_t index = (*cursor)++;
        bool is_init = index < init_count;
        if (read_wish(is_init ? json_array_get(init, index)
                              : json_array_get(main, index - init_count),
                      is_init, out))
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

int grant_compare(const void *a, const void *b)
{
    const struct grant_row *first = a, *second = b;
    int order = strcmp(first->pod_uid, second->pod_uid);
    return order ? order : strcmp(first->container, second->container);
}

const struct grant_row *pod_grant(const struct rows *rows, const char *pod_uid,
                                  const char *container)
{
    const struct row_list *grants = &rows->of[ROW_grant];
    struct grant_row key;

    TEXT_COPY(key.pod_uid, pod_uid);
    TEXT_COPY(key.container, container);
    return grants->count ? bsearch(&key, grants->items, grants->count, sizeof key, grant_compare)
                         : NULL;
}

int pin_compare(const void *a, const void *b)
{
    const struct pin_row *first = a, *second = b;
    int order = strcmp(first->local_uid, second->local_uid);
    return order ? order : strcmp(first->container, second->container);
}

const struct pin_row *pod_pin(const struct rows *rows, const char *uid, const char *container)
{
    const struct row_list *pins = &rows->of[ROW_pin];
    struct pin_row key;

    TEXT_COPY(key.local_uid, uid);
    TEXT_COPY(key.container, container);
    const struct pin_row *pin =
        pins->count ? bsearch(&key, pins->items, pins->count, sizeof key, pin_compare) : NULL;
    return pin || !*container ? pin : pod_pin(rows, uid, "");
}

bool kubelet_assigns_cpus(const struct rows *rows)
{
    const struct kubelet_config_row *config = ROW_FIRST(rows, kubelet_config);
    const struct census_row *census = ROW_FIRST(rows, census);
    return (config && config->static_cpus) || (census && !cpus_empty(&census->allocatable));
}

int64_t tenants_pause_ms(const struct rows *rows, int64_t waited_ms, int64_t longest_ms)
{
    enum { SHORTEST_MS = 50, WHILE_STARTING_MS = 200 };

    OBJECT_EACH (rows, KIND_TENANT, pod)
        if (waited_ms < POD_STARTING_MS && text_equal(json_text(pod->status, "phase"), "Pending"))
            longest_ms = LESSER(longest_ms, WHILE_STARTING_MS);
    return LESSER(GREATER(waited_ms / 2, SHORTEST_MS), longest_ms);
}

int64_t container_request_milli(const json_t *container, const char *resource)
{
    const char *quantity =
        json_string_value(json_object_get(json_at(container, "resources.requests"), resource));
    return quantity ? quantity_milli(quantity) : 0;
}

int64_t quantity_milli(const char *text)
{
    struct quantity quantity;
    return quantity_parse(text, &quantity) < 0 || quantity.nano < 0 ? -1
                                                                    : quantity_millis(quantity);
}
