/* The Events on pods. */
#include "node.h"
#include "wattle/model/pod.h"

/* Several workers report problems with pods, so the limit on Events per pod is enforced here. */
void node_request_problem_events(struct pass *pass)
{
    AUTO_JSON json_t *counts = json_object();

    ROW_EACH (pass->in, problem, problem) {
        const char *uid = problem->origin.uid;
        json_int_t count = json_integer_value(json_object_get(counts, uid));
        if (problem->origin.kind != KIND_POD || !*uid || count == MAX_POD_EVENTS)
            continue;
        json_object_set_new(counts, uid, json_integer(count + 1));
        request_event(pass->out, &problem->origin, "Warning", problem->reason, problem->message,
                      pass->options->node_name);
    }
}

/* A new {a pod's uid: its containers}, of the pods that the PowerNode shows as tuned. */
static json_t *reported_pods(const struct object *power_node)
{
    json_t *pods = json_object();

    if (!power_node || !text_equal(json_text(ready_condition(power_node->json), "status"), "True"))
        return pods;
    JSON_EACH (json_at(power_node->status, "powerNodeCPUState.guaranteedPods"), pod)
        json_object_set(pods, json_label(pod, "uid"), json_object_get(pod, "containers"));
    return pods;
}

static bool is_reported(const json_t *pods, const struct claim_row *claim)
{
    JSON_EACH (json_object_get(pods, claim->origin.uid), container) {
        if (!text_equal(json_label(container, "name"), claim->container))
            continue;
        AUTO_JSON json_t *cpus = json_cpu_array(&claim->cpus);
        return text_equal(json_label(container, "powerProfile"), claim->profile) &&
               json_equal(json_object_get(container, "exclusiveCpus"), cpus);
    }
    return false;
}

static void request_tuned_event(struct pass *pass, const struct pool_row *first,
                                const struct pool_row *end)
{
    AUTO_BUFFER struct buffer sentences = { 0 };
    char message[MESSAGE_BYTES];

    for (const struct pool_row *pool = first; pool < end; pool++) {
        const struct claim_row *claim = &pool->claim;
        AUTO_FREE char *list = cpus_format(&claim->cpus);
        if (is_tuned_container(claim))
            buffer_printf(&sentences, "%sContainer %s has profile %s on CPU %s.",
                          sentences.length ? " " : "", claim->container, claim->profile, list);
    }
    TEXT_COPY(message, buffer_text(&sentences));
    request_event(pass->out, &first->claim.origin, "Normal", "Tuned", message,
                  pass->options->node_name);
}

/* One Event for each pod, whose pools follow each other, until the PowerNode shows it as tuned. */
void node_request_tuned_events(struct pass *pass, const struct object *power_node)
{
    AUTO_JSON json_t *reported = reported_pods(power_node);
    const struct pool_row *pools = ROW_FIRST(pass->in, pool);
    size_t count = ROW_COUNT(pass->in, pool);

    for (size_t first = 0, end = 0; first < count; first = end) {
        bool is_news = false;
        for (;
             end < count && text_equal(pools[end].claim.origin.uid, pools[first].claim.origin.uid);
             end++)
            is_news |=
                is_tuned_container(&pools[end].claim) && !is_reported(reported, &pools[end].claim);
        if (is_news)
            request_tuned_event(pass, &pools[first], &pools[end]);
    }
}
