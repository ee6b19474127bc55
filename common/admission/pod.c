/* Pods: a warning now for what an agent would refuse once the pod is on its node. */
#include "wattle/model/pod.h"
#include "references.h"
#include "wattle/model/model.h"

/* As an API server would have them: limits stand in for requests, and all are text. */
static void complete_requests(json_t *containers)
{
    const char *name;
    json_t *amount;

    JSON_EACH (containers, container) {
        json_t *resources = json_at(container, "resources");
        json_t *requests = json_ensure(resources, "requests", json_object);
        json_object_update_missing(requests, json_at(resources, "limits"));
        json_object_foreach (requests, name, amount)
            if (json_is_number(amount))
                json_object_set_new(requests, name,
                                    json_sprintf("%.15g", json_number_value(amount)));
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
    size_t init_count = json_array_size(json_at(spec, "initContainers"));
    const char *reason;
    struct error err;
    struct profile_request request;

    complete_requests(json_at(pod, "spec.initContainers"));
    complete_requests(json_at(pod, "spec.containers"));
    for (size_t next = 0; pod_next_profile_request(pod, &next, &request);) {
        bool is_init = next <= init_count;
        AUTO_FREE char *path =
            text_format("%s.%s[%zu].resources", field, is_init ? "initContainers" : "containers",
                        next - 1 - (is_init ? 0 : init_count));
        if (profile_request_check(&request, custom_devices(cluster_view), &reason, &err) == 0)
            finding_warn(findings, path, "container %s will not be tuned: %s", request.name,
                         err.text);
        check_profile_name(cluster_view, request.profile, path, findings);
    }
}
