#include "cluster.h"

#include "wattle/model/model.h"
#include "wattle/worker/request.h"

struct cluster *cluster_open(const struct options *options, struct error *err)
{
    static struct cluster cluster;

    if (client_open(&cluster.client, options, err) < 0)
        return NULL;
    cluster.namespace = client_find_namespace(&cluster.client, options);
    return &cluster;
}

/* A pod's author and an agent can put any text into these objects. */
static void make_printable(json_t *json)
{
    char text[2 * MESSAGE_BYTES];
    const char *key;
    json_t *member;

    JSON_EACH (json, item)
        make_printable(item);
    json_object_foreach (json, key, member)
        make_printable(member);
    if (json_is_string(json)) {
        TEXT_COPY(text, json_string_value(json));
        json_string_set(json, text);
    }
}

int cluster_get(struct cluster *cluster, enum kind kind, const char *namespace, const char *name,
                json_t **out, struct error *err)
{
    AUTO_BUFFER struct buffer path = { 0 };

    http_add_path(&path, kind, namespace, name);
    if (client_call(&cluster->client, "GET", path.data, NULL, err) < 0)
        return -err->code;
    make_printable(*out = json_incref(cluster->client.reply));
    return 0;
}

struct visit {
    cluster_object_fn *each;
    void *context;
};

static int visit_page(json_t *page, void *context, struct error *err)
{
    const struct visit *visit = context;

    (void)err;
    JSON_EACH (json_at(page, "items"), object) {
        make_printable(object);
        visit->each(object, visit->context);
    }
    return 0;
}

int cluster_list(struct cluster *cluster, const char *path, cluster_object_fn *each, void *context,
                 struct error *err)
{
    int result =
        client_list(&cluster->client, path, visit_page, &(struct visit){ each, context }, err);
    return result == -ENOENT ? 0 : result;
}

void add_status_errors(json_t *problems, const json_t *errors, json_t *object)
{
    JSON_EACH (errors, entry) {
        const char *text = json_is_string(entry) ? json_string_value(entry) : "";
        const char *warning = text_after(text, WARNING_PREFIX);
        json_array_append_new(problems,
                              json_pack("{ss,sO*,ss}", "severity", warning ? "warning" : "error",
                                        "object", object, "message", warning ? warning : text));
    }
    json_decref(object);
}

/* Adds a copy of an entry for each tuned container that holds some of its CPUs. */
static void add_containers(json_t *pools, json_t *entry, const json_t *power_node)
{
    struct cpus of_entry = { 0 };

    cpus_parse(json_text(entry, "cpus"), &of_entry);
    JSON_EACH (json_at(power_node, "status.powerNodeCPUState.guaranteedPods"), pod) {
        JSON_EACH (json_at(pod, "containers"), container) {
            struct cpus cpus = { 0 };
            decode_cpus(json_at(container, "exclusiveCpus"), &cpus, &(struct decoder){ 0 });
            cpus_intersect(&cpus, &of_entry);
            if (cpus_empty(&cpus))
                continue;
            json_t *pool =
                json_pack("{so,s{ss,ss,ss},ss}", "cpus", json_cpu_list(&cpus), "owner", "kind",
                          kinds[KIND_POD].name, "namespace", json_text(pod, "namespace"), "name",
                          json_text(pod, "name"), "container", json_text(container, "name"));
            json_object_update_missing(pool, entry);
            json_array_append_new(pools, pool);
        }
    }
}

json_t *power_node_pools(const json_t *power_node)
{
    json_t *pools = json_array();

    JSON_EACH (json_at(power_node, "status.pools"), entry)
        if (text_equal(json_text(entry, "pool"), "container") && !json_at(entry, "owner"))
            add_containers(pools, entry, power_node);
        else
            json_array_append(pools, entry);
    return pools;
}

json_t *why_node_is_not_ready(const json_t *power_node)
{
    const json_t *ready = ready_condition(power_node);

    if (text_equal(json_text(ready, "status"), "True"))
        return NULL;
    return json_string(ready ? json_text(ready, "message") : "Its agent has not reported yet.");
}
