/* The pools as `kubectl get powernodes`, `wattle explain` and a tuned pod's Event give them. */
#include "node.h"
#include "wattle/kube/quantity.h"
#include "wattle/model/qos.h"
#include "wattle/plan/plan.h"

/* What moves a pool's frequency inside its profile. The values change too often to be reported. */
static json_t *narrowed_by(const struct rows *in, const struct claim_row *claim)
{
    ROW_EACH (in, scaled, scaled)
        if (cpus_has(&claim->cpus, scaled->cpu))
            return json_string("the scaler");
    ROW_EACH (in, latency_goal, goal)
        if (!goal->target.observe_only && cpus_has(&claim->cpus, cpus_next(&goal->cpus, 0)))
            return json_sprintf("the latency target of %s",
                                duration_text(goal->target.target_us).text);
    ROW_EACH (in, advice, advice)
        if (advice->pool == qos_pool_of_claim(claim->kind) && (advice->min_khz || advice->max_khz))
            return json_sprintf("advisor %s", advice->advisor);
    return NULL;
}

static json_t *describe_pool(const struct rows *in, const struct pool_row *pool)
{
    const struct claim_row *claim = &pool->claim;
    const struct effective_profile_row *profile = effective_profile_find(in, claim->profile);
    json_t *entry = json_pack("{so,ss,so*,so*}", "cpus", json_cpu_list(&claim->cpus), "pool",
                              claim_kind_name(claim->kind), "owner", origin_json(&claim->origin),
                              chooser_key(pool), origin_json(&pool->chooser));

    json_set_unless_empty(entry, "container", json_string(claim->container));
    json_set_unless_empty(entry, "selectedBy", json_string(claim->selected_by));
    json_set_unless_empty(entry, "advisor", json_string(pool->advisor));
    if (!profile)
        return entry;
    json_object_set_new(entry, "profile", json_string(profile->name));
    json_set_unless_empty(entry, "profileObject", origin_json(&profile->origin));
    json_set_unless_empty(entry, "epp", json_string(profile->epp));
    json_set_unless_empty(entry, "narrowedBy", narrowed_by(in, claim));
    if (profile->max_khz)
        json_object_update_new(entry, json_pack("{sI,sI}", "minKHz", (json_int_t)profile->min_khz,
                                                "maxKHz", (json_int_t)profile->max_khz));
    return entry;
}

json_t *node_describe_pools(const struct rows *in)
{
    json_t *pools = json_array();

    ROW_EACH (in, pool, pool)
        json_array_append_new(pools, describe_pool(in, pool));
    return pools;
}

json_t *node_summarize(const struct rows *in, size_t tuned_pods)
{
    json_t *summary =
        json_pack("{sI,sI}", "cpuCount", (json_int_t)cpus_count(&ROW_FIRST(in, machine)->online),
                  "tunedPods", (json_int_t)tuned_pods);

    ROW_EACH (in, pool, pool) {
        const struct effective_profile_row *profile =
            effective_profile_find(in, pool->claim.profile);
        if (pool->claim.kind != CLAIM_SHARED || !profile)
            continue;
        json_object_set_new(summary, "sharedProfile", json_string(profile->name));
        json_object_set_new(summary, "sharedCPUs", json_integer(cpus_count(&pool->claim.cpus)));
        if (profile->max_khz)
            json_object_set_new(summary, "sharedMHz",
                                json_sprintf("%s-%s", text_mhz(profile->min_khz).text,
                                             text_mhz(profile->max_khz).text));
    }
    return summary;
}

/*
 * One Event for each pod, whose pools follow each other. An edit of the profile causes no new
 * one.
 */
void node_request_tuned_events(struct pass *pass)
{
    const struct pool_row *pools = ROW_FIRST(pass->in, pool);
    size_t count = ROW_COUNT(pass->in, pool);
    AUTO_BUFFER struct buffer sentences = { 0 };

    for (size_t i = 0; i < count; i++) {
        const struct claim_row *claim = &pools[i].claim;
        AUTO_FREE char *list = cpus_format(&claim->cpus);
        char message[MESSAGE_BYTES];

        if (claim->kind == CLAIM_CONTAINER && *claim->profile)
            buffer_printf(&sentences, "%sContainer %s has profile %s on CPU %s.",
                          sentences.length ? " " : "", claim->container, claim->profile, list);
        if (sentences.length == 0 ||
            (i + 1 < count && text_equal(pools[i + 1].claim.origin.uid, claim->origin.uid)))
            continue;
        TEXT_COPY(message, sentences.data);
        request_event(pass->out, &claim->origin, "Normal", "Tuned", message,
                      pass->options->node_name);
        buffer_clear(&sentences);
    }
}
