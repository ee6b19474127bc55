/* Pods: a warning now for what an agent would refuse once the pod is on its node. */
#include "wattle/model/pod.h"
#include "references.h"
#include "wattle/model/model.h"

/* As an API server does, lets a container's limits stand in for the requests that it leaves out. */
static void default_requests(const json_t *pod)
{
    struct pod_container container;

    for (size_t cursor = 0; pod_next_container(pod, &cursor, &container);) {
        json_t *resources = json_at(container.json, "resources");
        json_object_update_missing(json_ensure(resources, "requests", json_object),
                                   json_at(resources, "limits"));
    }
}

static json_t *custom_devices(const struct cluster_view *cluster_view)
{
    const struct object *config =
        config_in_force(&cluster_view->objects, cluster_view->options->namespace);
    return config ? json_at(config->spec, "customDevices") : NULL;
}

void admit_pod(const struct cluster_view *cluster_view, json_t *spec, const char *field,
               json_t *findings)
{
    AUTO_JSON json_t *pod = json_pack("{so*}", "spec", json_deep_copy(spec));
    const char *reason;
    struct error err;
    struct profile_request request;

    default_requests(pod);
    for (size_t cursor = 0; pod_next_profile_request(pod, &cursor, &request);) {
        AUTO_FREE char *path =
            text_format("%s.%s[%zu].resources", field,
                        request.is_init ? "initContainers" : "containers", request.index);
        if (profile_request_check(&request, custom_devices(cluster_view), &reason, &err) == 0)
            finding_warn(findings, path, "container %s will not be tuned: %s", request.name,
                         err.text);
        check_profile_name(cluster_view, request.profile, path, findings);
    }
}
