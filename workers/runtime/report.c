#include "report.h"

#include "wattle/model/pod.h"

/* `uids` is keyed by local pod UID. `cause` must not vary, since each new text is a new Event. */
static void report_pods(const struct rows *view, json_t *uids, const char *cause, struct rows *out)
{
    OBJECT_EACH (view, KIND_NODE_POD, pod) {
        if (ROW_COUNT(out, problem) > MAX_PODS || json_object_del(uids, pod_local_uid(pod->json)))
            continue;
        struct origin origin = origin_of(pod);
        struct problem_row *problem =
            problem_add(out, &origin, SEVERITY_ERROR, "it is not on its CPUs yet: %s", cause);
        TEXT_COPY(problem->reason, REASON_NOT_PINNED);
    }
}

void report_failed_updates(const struct containers *containers, const struct rows *view,
                           struct rows *out)
{
    AUTO_JSON json_t *uids = json_object();
    const char *first_failure = NULL;
    bool any_settled = false;

    CONTAINERS_EACH (containers, container) {
        any_settled |= container->settled;
        if (!container_next_list(container) || container->failures <= TOLERATED_FAILURES)
            continue;
        first_failure = first_failure ? first_failure : container->failure;
        json_object_set_new(uids, container->pod_uid, json_true());
    }
    if (!first_failure)
        return;

    /* While the runtime updates other containers, the fault is more likely the pod's. */
    problem_add(out, &this_node, any_settled ? SEVERITY_WARNING : SEVERITY_ERROR,
                "topology.pinning: cannot %s", first_failure);
    report_pods(view, uids, "the container runtime fails to update one of its containers", out);
}

void report_waiting_pods(const struct rows *view, const char *cause, struct rows *out)
{
    const struct pinning_row *pinning = ROW_FIRST(view, pinning);
    AUTO_JSON json_t *uids = json_object();

    ROW_EACH (view, pin, pin)
        if (!cpus_equal(&pin->cpus, &pinning->shared))
            json_object_set_new(uids, pin->local_uid, json_true());
    report_pods(view, uids, cause, out);
}

void report_placed_late(const struct containers *containers, const struct rows *view,
                        struct rows *out)
{
    const struct pinning_row *pinning = ROW_FIRST(view, pinning);
    AUTO_JSON json_t *is_late = json_object(); /* by local uid, of the pods with CPUs apart */

    CONTAINERS_EACH (containers, container)
        if (container->goal.cpu_lists &&
            !json_is_true(json_object_get(is_late, container->pod_uid)) &&
            !cpus_equal(pinned_cpus(view, container->pod_uid, container->name), &pinning->shared))
            json_object_set_new(is_late, container->pod_uid, json_boolean(container->unanswered));
    OBJECT_EACH (view, KIND_NODE_POD, pod) {
        const json_t *late = json_object_get(is_late, pod_local_uid(pod->json));
        if (!late || !(json_is_true(late) || json_at(pod->json, POD_MISSED)) ||
            ROW_COUNT(out, problem) > MAX_PODS)
            continue;
        struct origin origin = origin_of(pod);
        struct problem_row *problem =
            problem_add(out, &origin, SEVERITY_WARNING,
                        "a container started before the node's agent could place it, and ran on "
                        "other CPUs at first");
        TEXT_COPY(problem->reason, "PlacedLate");
    }
}
