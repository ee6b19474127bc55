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

static bool is_reported(const json_t *reported, const struct claim_row *claim)
{
    JSON_EACH (json_at(json_object_get(reported, claim->origin.uid), "containers"), container)
        if (text_equal(json_label(container, "name"), claim->container))
            return text_equal(json_label(container, "powerProfile"), claim->profile) &&
                   node_entry_has_cpus(container, &claim->cpus);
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

void node_request_tuned_events(struct pass *pass, const json_t *reported)
{
    const struct pool_row *pools = ROW_FIRST(pass->in, pool);

    for (size_t first = 0, end; first < ROW_COUNT(pass->in, pool); first = end) {
        bool is_news = false;
        end = first + node_pools_of_pod(pass->in, first);
        for (const struct pool_row *pool = &pools[first]; pool < &pools[end]; pool++)
            is_news |= is_tuned_container(&pool->claim) && !is_reported(reported, &pool->claim);
        if (is_news)
            request_tuned_event(pass, &pools[first], &pools[end]);
    }
}
