#include "decide.h"

#include "wattle/model/pod.h"

static const struct pinning_row *placement_in_force(const struct rows *view)
{
    const struct pinning_row *pinning = ROW_FIRST(view, pinning);
    return pinning && !pinning->refused ? pinning : NULL;
}

void add_observed_grants(const struct rows *view, json_t *containers, const json_t *pods,
                         struct rows *out)
{
    const struct pinning_row *pinning = placement_in_force(view);
    const struct machine_row *machine = ROW_FIRST(view, machine);
    const char *id;
    json_t *seen;

    /* Where Wattle alone sets the cpusets, they say nothing new. */
    if (!machine || (pinning && !pinning->beside_kubelet))
        return;
    json_object_foreach (containers, id, seen) {
        const json_t *pod = json_object_get(pods, json_text(seen, "pod"));
        const json_t *container = pod_find_container(pod, json_text(seen, "name"));
        struct cpus cpus;
        if (!container || !container_expects_cpus(pod, container) ||
            cpus_parse(json_text(seen, "cpus"), &cpus) < 0 ||
            cpus_count(&cpus) != container_whole_cpus(container) ||
            cpus_equal(&cpus, &machine->online) || ROW_COUNT(out, grant) == MAX_CLAIMS)
            continue;

        struct grant_row *grant = ROW_ADD(out, grant);
        grant->cpus = cpus;
        grant->source = GRANT_NRI;
        TEXT_COPY(grant->pod_uid, json_text(pod, "metadata.uid"));
        TEXT_COPY(grant->container, json_text(seen, "name"));
    }
}

struct cpus cpus_for_call(const struct rows *view, const json_t *pods,
                          const struct container_call *call)
{
    const struct pinning_row *pinning = placement_in_force(view);
    const struct cpus as_it_is = { 0 };

    if (!pinning)
        return as_it_is;
    struct cpus cpus = *pinned_cpus(view, call->pod_uid, call->name);

    /* Another plugin has set the cpuset, and the runtime fails a container if two do. */
    if (!pinning->beside_kubelet)
        return call->is_creation && cpus_empty(&call->cpus) ? cpus : as_it_is;

    if (cpus_empty(&call->cpus) ||
        kubelet_may_dedicate(json_object_get(pods, call->pod_uid), call->name))
        return as_it_is;

    /*
     * The kubelet's set already lacks any CPU that it has just granted, so a new container starts
     * within that. It also lacks the CPUs of init containers that have finished, which may be all
     * that a pool has, so a running container is not narrowed to it.
     */
    if (call->is_creation)
        cpus_intersect(&cpus, &call->cpus);
    return cpus;
}
