#include "fingerprint.h"

#include <endian.h>
#include <stdlib.h>
#include <xxhash.h>

#include "wattle/model/pod.h"
#include "wattle/model/qos.h"

void fingerprint_add(struct fingerprint *fingerprint, const Kubelet__Pod *pod)
{
    uint64_t seed = XXH64(pod->namespace_name, strlen(pod->namespace_name), 0);
    fingerprint->hashes[fingerprint->count++] = XXH64(pod->name, strlen(pod->name), seed);
}

static int compare_hashes(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

uint64_t fingerprint_finish(struct fingerprint *fingerprint)
{
    uint64_t *hashes = fingerprint->hashes;

    qsort(hashes, fingerprint->count, sizeof *hashes, compare_hashes);
    for (size_t i = 0; i < fingerprint->count; i++)
        hashes[i] = htole64(hashes[i]);
    return XXH64(hashes, fingerprint->count * sizeof *hashes, 0);
}

bool scheduler_counts(const json_t *pod)
{
    return !text_equal(json_text(pod, "status.phase"), "Pending");
}

static bool is_extended_resource(const char *resource)
{
    return strchr(resource, '/') && !strstr(resource, "kubernetes.io/");
}

static bool is_exclusive(const json_t *container, const char *resource, bool guaranteed,
                         const json_t *zone_resources)
{
    if (is_extended_resource(resource))
        return json_object_get(zone_resources, resource) != NULL;

    int64_t milli = container_request_milli(container, resource);
    if (!guaranteed || milli <= 0)
        return false;
    if (text_equal(resource, "cpu"))
        return milli % 1000 == 0;
    return text_equal(resource, "memory") || text_after(resource, "hugepages-");
}

bool scheduler_calls_exclusive(const json_t *pod, const json_t *zone_resources, bool holds_any)
{
    bool guaranteed = text_equal(json_text(pod, "status.qosClass"), "Guaranteed");
    struct pod_container container;
    const char *resource;
    json_t *quantity;

    for (size_t cursor = 0; pod_next_container(pod, &cursor, &container);)
        json_object_foreach (json_at(container.json, "resources.requests"), resource, quantity)
            if (!container.runs_once &&
                is_exclusive(container.json, resource, guaranteed, zone_resources))
                return true;
    return json_is_true(json_at(pod, POD_TRIMMED)) && (guaranteed || holds_any);
}
