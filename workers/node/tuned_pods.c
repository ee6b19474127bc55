/*
 * KPM's entries for tuned pods and their containers. An entry that the PowerNode already has is
 * taken from there, so that only what has changed is built, and compared with the PowerNode.
 */
#include <stdlib.h>

#include "node.h"
#include "wattle/model/pod.h"

/* A list of these ends with a NULL key. An empty text is left out of the entry. */
struct text_field {
    const char *key, *text;
};

struct describer {
    const char *node;
    json_t *pods;     /* by uid */
    json_t *reported; /* the PowerNode's entries, by uid */
    const char *profile;
    char *workload; /* the name of the mirror for that profile */
};

/* Whether an entry has these fields and one more, which is its list. */
static bool has_fields(const json_t *entry, const struct text_field *fields)
{
    size_t count = 1;

    for (; fields->key; fields++) {
        if (!text_equal(json_label(entry, fields->key), fields->text))
            return false;
        count += *fields->text != '\0';
    }
    return json_object_size(entry) == count;
}

/* Steals `list`. */
static json_t *new_entry(const struct text_field *fields, const char *key, json_t *list)
{
    json_t *entry = json_pack("{so}", key, list);

    for (; fields->key; fields++)
        json_set_unless_empty(entry, fields->key, json_string(fields->text));
    return entry;
}

bool node_entry_has_cpus(const json_t *entry, const struct cpus *cpus)
{
    const json_t *list = json_object_get(entry, "exclusiveCpus");
    size_t count = 0;

    CPUS_EACH (cpus, cpu) {
        const json_t *listed = json_array_get(list, count++);
        if (!json_is_integer(listed) || json_integer_value(listed) != cpu)
            return false;
    }
    return json_is_array(list) && json_array_size(list) == count;
}

static json_t *describe_container(struct describer *self, const struct claim_row *claim,
                                  json_t *reported)
{
    if (!text_equal(self->profile, claim->profile)) {
        free(self->workload);
        self->workload = generated_name("%s-%s", claim->profile, self->node);
        self->profile = claim->profile;
    }

    const json_t *pod = json_object_get(self->pods, claim->origin.uid);
    const struct text_field fields[] = {
        { "name", claim->container },
        { "pod", claim->origin.name },
        { "powerProfile", claim->profile },
        { "workload", self->workload },
        { "id", pod_container_id(pod, claim->container) },
        { 0 },
    };
    return has_fields(reported, fields) && node_entry_has_cpus(reported, &claim->cpus)
               ? json_incref(reported)
               : new_entry(fields, "exclusiveCpus", json_cpu_array(&claim->cpus));
}

/* NULL if none of the pod's containers is tuned. */
static json_t *describe_pod(struct describer *self, const struct pool_row *first, size_t count)
{
    const struct origin *pod = &first->claim.origin;
    const struct text_field fields[] = {
        { "node", self->node },
        { "name", pod->name },
        { "namespace", pod->namespace },
        { "uid", pod->uid },
        { 0 },
    };
    json_t *reported = json_object_get(self->reported, pod->uid);
    const json_t *before = json_object_get(reported, "containers");
    AUTO_JSON json_t *containers = json_array();

    for (const struct pool_row *pool = first; pool < first + count; pool++)
        if (is_tuned_container(&pool->claim))
            json_array_append_new(
                containers,
                describe_container(self, &pool->claim,
                                   json_array_get(before, json_array_size(containers))));
    if (json_array_size(containers) == 0)
        return NULL;
    return has_fields(reported, fields) && json_equal(before, containers)
               ? json_incref(reported)
               : new_entry(fields, "containers", json_incref(containers));
}

size_t node_pools_of_pod(const struct rows *in, size_t first)
{
    const struct pool_row *pools = ROW_FIRST(in, pool);
    size_t end = first;

    while (end < ROW_COUNT(in, pool) &&
           text_equal(pools[end].claim.origin.uid, pools[first].claim.origin.uid))
        end++;
    return end - first;
}

json_t *node_reported_pods(const struct object *power_node)
{
    json_t *pods = json_object();

    JSON_EACH (json_at(power_node->status, "powerNodeCPUState.guaranteedPods"), pod)
        json_object_set_nocheck(pods, json_label(pod, "uid"), pod);
    return pods;
}

json_t *node_tuned_pods(const struct pass *pass, json_t *reported)
{
    AUTO_JSON json_t *pods = json_object();
    struct describer self = { pass->options->node_name, pods, reported, .profile = "" };
    json_t *entries = json_array();

    OBJECT_EACH (pass->in, KIND_POD, pod)
        json_object_set_nocheck(pods, pod->uid, pod->json);
    for (size_t first = 0, count; first < ROW_COUNT(pass->in, pool); first += count) {
        count = node_pools_of_pod(pass->in, first);
        json_array_append_new(entries, describe_pod(&self, ROW_AT(pass->in, pool, first), count));
    }
    free(self.workload);
    return entries;
}
