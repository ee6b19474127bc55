/* The pools as `kubectl get powernodes` and `wattle explain` give them. */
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

/* The pools that one entry describes. */
struct group {
    const struct pool_row *first;
    json_t *narrowed_by;
    struct cpus cpus;
};

/* Tuned containers share an entry, since `guaranteedPods` says which of them holds what. */
static bool belongs_to(const struct group *group, const struct pool_row *pool,
                       const json_t *narrowed)
{
    const struct pool_row *first = group->first;

    return is_tuned_container(&first->claim) && is_tuned_container(&pool->claim) &&
           text_equal(first->claim.profile, pool->claim.profile) &&
           text_equal(first->claim.selected_by, pool->claim.selected_by) &&
           origin_same(&first->chooser, &pool->chooser) &&
           (group->narrowed_by == narrowed || json_equal(group->narrowed_by, narrowed));
}

static json_t *describe_group(const struct rows *in, const struct group *group)
{
    const struct pool_row *pool = group->first;
    const struct claim_row *claim = &pool->claim;
    const struct effective_profile_row *profile = effective_profile_find(in, claim->profile);
    json_t *entry =
        json_pack("{so,ss,so*}", "cpus", json_cpu_list(&group->cpus), "pool",
                  claim_kind_name(claim->kind), chooser_key(pool), origin_json(&pool->chooser));

    if (!is_tuned_container(claim)) {
        json_set_unless_empty(entry, "owner", origin_json(&claim->origin));
        json_set_unless_empty(entry, "container", json_string(claim->container));
    }
    json_set_unless_empty(entry, "selectedBy", json_string(claim->selected_by));
    json_set_unless_empty(entry, "advisor", json_string(pool->advisor));
    if (!profile)
        return entry;
    json_object_set_new(entry, "profile", json_string(profile->name));
    json_set_unless_empty(entry, "profileObject", origin_json(&profile->origin));
    json_set_unless_empty(entry, "epp", json_string(profile->epp));
    json_set_unless_empty(entry, "narrowedBy", json_incref(group->narrowed_by));
    if (profile->max_khz)
        json_object_update_new(entry, json_pack("{sI,sI}", "minKHz", (json_int_t)profile->min_khz,
                                                "maxKHz", (json_int_t)profile->max_khz));
    return entry;
}

json_t *node_describe_pools(const struct rows *in)
{
    AUTO_FREE struct group *groups = xcalloc(ROW_COUNT(in, pool), sizeof *groups);
    struct group *end = groups;
    json_t *entries = json_array();

    ROW_EACH (in, pool, pool) {
        AUTO_JSON json_t *narrowed = narrowed_by(in, &pool->claim);
        struct group *group = is_tuned_container(&pool->claim) ? groups : end;
        while (group < end && !belongs_to(group, pool, narrowed))
            group++;
        if (group == end)
            *end++ = (struct group){ pool, .narrowed_by = json_incref(narrowed) };
        cpus_merge(&group->cpus, &pool->claim.cpus);
    }
    for (const struct group *group = groups; group < end; group++) {
        json_array_append_new(entries, describe_group(in, group));
        json_decref(group->narrowed_by);
    }
    return entries;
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
