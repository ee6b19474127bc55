/*
 * Which CPUs a container holds, and on which Wattle runs it: look-ups in the grants and the
 * pins.
 */
#include <stdlib.h>

#include "wattle/model/pod.h"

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
    const struct grant_row *grant =
        grants->count ? bsearch(&key, grants->items, grants->count, sizeof key, grant_compare)
                      : NULL;
    return grant || !*container ? grant : pod_grant(rows, pod_uid, "");
}

const struct grant_row *pod_grants(const struct rows *rows, const char *pod_uid, size_t *count)
{
    const struct grant_row *grants = ROW_FIRST(rows, grant);
    size_t first = 0, total = ROW_COUNT(rows, grant);

    for (size_t end = total; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (strcmp(grants[middle].pod_uid, pod_uid) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    *count = 0;
    while (first + *count < total && text_equal(grants[first + *count].pod_uid, pod_uid))
        ++*count;
    return ROW_AT(rows, grant, first);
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
    const struct cpu_manager_row *cpu_manager = ROW_FIRST(rows, cpu_manager);
    return (config && config->static_cpus) ||
           (cpu_manager && !cpus_empty(&cpu_manager->allocatable));
}

static int compare_with_source(const void *a, const void *b)
{
    const struct grant_row *first = a, *second = b;
    int order = grant_compare(a, b);
    return order ? order : COMPARE(first->source, second->source);
}

void grants_merge(struct rows *rows)
{
    struct grant_row *grants = rows->of[ROW_grant].items;
    size_t count = ROW_COUNT(rows, grant), kept = 0;

    if (count > 1)
        qsort(grants, count, sizeof *grants, compare_with_source);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || grant_compare(&grants[kept - 1], &grants[i]) != 0)
            memmove(&grants[kept++], &grants[i], sizeof *grants);
    ROW_COUNT(rows, grant) = kept;
}

const struct cpus *pinned_cpus(const struct rows *rows, const char *uid, const char *container)
{
    const struct pin_row *pin = pod_pin(rows, uid, container);
    return pin ? &pin->cpus : &ROW_FIRST(rows, pinning)->shared;
}

json_t *pods_by_local_uid(const struct rows *rows)
{
    json_t *pods = json_object();

    OBJECT_EACH (rows, KIND_NODE_POD, pod)
        if (!pod_is_unproven_mirror(pod->json))
            json_object_set(pods, pod_local_uid(pod->json), pod->json);
    return pods;
}

bool kubelet_may_dedicate(const json_t *pod, const char *name)
{
    const json_t *container = pod_find_container(pod, name);
    return !container || container_expects_cpus(pod, container);
}
