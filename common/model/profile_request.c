#include "wattle/model/pod.h"

static int64_t requested_milli(const json_t *container, const json_t *resources)
{
    int64_t sum = 0;

    JSON_EACH (resources, name)
        if (json_is_string(name) &&
            __builtin_add_overflow(sum, container_request_milli(container, json_string_value(name)),
                                   &sum))
            return -1;
    return sum;
}

int64_t profile_request_check(const struct profile_request *request, const json_t *custom_devices,
                              const char **reason, struct error *err)
{
    AUTO_FREE char *resource = text_format(RESOURCE_PREFIX "%s", request->profile);
    int64_t profile_milli = container_request_milli(request->container, resource);
    int64_t devices_milli = requested_milli(request->container, custom_devices);
    int64_t cpu_milli =
        devices_milli ? devices_milli : container_request_milli(request->container, "cpu");
    bool by_claim = cpu_milli == 0 && container_has_claims(request->container);
    bool is_unseen = request->runs_once && !request->has_nri;

    *reason = is_unseen && !request->other_profile ? "InitContainerNotTuned" : "InvalidRequest";
    if (request->other_profile)
        error_set(err, EINVAL, "it asks for both %s and %s; a container takes one profile",
                  request->profile, request->other_profile);
    else if (is_unseen)
        error_set(err, EINVAL,
                  "the kubelet does not say which CPUs an init container has, unless it is a "
                  "sidecar; that takes topology.nri");
    else if (request->pod_has_resources && cpu_milli == 0 && !by_claim)
        error_set(err, EINVAL, "it has no CPUs of its own: " POD_LEVEL_RESOURCES);
    else if (profile_milli < 1000 || (!by_claim && cpu_milli != profile_milli))
        error_set(err, EINVAL,
                  "it asks for %g of %s and for %g CPUs; the two must be the same whole number",
                  (double)profile_milli / 1000, resource, (double)cpu_milli / 1000);
    else
        return profile_milli / 1000;
    return 0;
}
