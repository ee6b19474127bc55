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

static bool turns_nri_on(const json_t *strategy)
{
    return text_has_word("observe place", json_text(strategy, "topology.nri"));
}

static bool has_nri_anywhere(const json_t *config_spec)
{
    JSON_EACH (json_at(config_spec, "nodeStrategies"), strategy)
        if (turns_nri_on(strategy))
            return true;
    return turns_nri_on(json_at(config_spec, "clusterStrategy"));
}

void admit_pod(const struct cluster_view *cluster_view, json_t *spec, const char *field,
               json_t *findings)
{
    AUTO_JSON json_t *pod = json_pack("{so*}", "spec", json_deep_copy(spec));
    const struct object *config =
        config_in_force(&cluster_view->objects, cluster_view->options->namespace);
    const json_t *config_spec = config ? config->spec : NULL;
    const char *reason;
    struct error err;
    struct profile_request request;

    default_requests(pod);
    for (size_t cursor = 0; pod_next_profile_request(pod, &cursor, &request);) {
        AUTO_FREE char *path =
            text_format("%s.%s[%zu].resources", field,
                        request.is_init ? "initContainers" : "containers", request.index);
        request.has_nri = has_nri_anywhere(config_spec);
        if (profile_request_check(&request, json_at(config_spec, "customDevices"), &reason, &err) ==
            0)
            finding_warn(findings, path, "container %s will not be tuned: %s", request.name,
                         err.text);
        check_profile_name(cluster_view, request.profile, path, findings);
    }
}
