/*
 * Finds the pods that started while the agent was down, which are those missing from the
 * checkpoint. A killed agent may have tuned some of them after its last checkpoint, so for a pod
 * that still runs the `hardware` worker decides whether its CPUs were really untuned.
 */
#include "api.h"
#include "wattle/model/pod.h"

enum { REPORT_MS = 600000 };

bool missed_open(struct missed *missed, const struct checkpoint *checkpoint)
{
    const json_t *state = checkpoint->stored;

    if (!text_equal(json_text(state, "node"), checkpoint->worker->options->node_name))
        return false;
    *missed = (struct missed){
        .known_uids = json_object(),
        .missed_uids = json_object(),
        .known_version = (uint64_t)json_integer_value(json_at(state, "podsVersion")),
        .down_s = json_integer_value(json_at(state, "confirmedAt")),
        .up_s = wall_clock_s(),
    };
    JSON_EACH (checkpoint_objects(checkpoint, KIND_POD), pod)
        json_object_set_new(missed->known_uids, json_text(pod, "metadata.uid"), json_true());
    return true;
}

static bool was_missed(const struct missed *missed, const json_t *pod)
{
    const char *started = json_text(pod, "status.startTime");
    int64_t start_s =
        timestamp_s(*started ? started : json_text(pod, "metadata.creationTimestamp"));

    if (!pod_has_started(pod) || !pod_asks_for_profile(pod) || start_s > missed->up_s ||
        json_object_get(missed->known_uids, json_text(pod, "metadata.uid")))
        return false;

    /* The checkpoint also lacks the pods that had finished before it was written. */
    return !pod_has_finished(pod) ||
           (resource_version(pod) > missed->known_version && start_s >= missed->down_s);
}

void missed_inspect(struct missed *missed, json_t *pod)
{
    struct object object = object_wrap(KIND_POD, pod);

    /* An interrupted list is repeated, so a pod may be seen twice. */
    if (!was_missed(missed, pod) || missed_has(missed, pod) ||
        json_object_size(missed->missed_uids) == MAX_PODS)
        return;
    json_object_set_new(missed->missed_uids, object.uid, json_true());
    if (!pod_has_finished(pod))
        return;

    struct origin origin = origin_of(&object);
    struct problem_row *problem =
        problem_add(&missed->problems, &origin, SEVERITY_WARNING,
                    "it ran without its profile, because the node's agent was down");
    TEXT_COPY(problem->reason, "NotTuned");
    missed->forget_at_ms = monotonic_ms() + REPORT_MS;
}

bool missed_has(const struct missed *missed, const json_t *pod)
{
    return json_object_get(missed->missed_uids, json_text(pod, "metadata.uid")) != NULL;
}

void missed_report(struct missed *missed, struct rows *out)
{
    if (monotonic_ms() >= missed->forget_at_ms)
        rows_free(&missed->problems);
    rows_append(out, &missed->problems, ROWS(problem));
}
