#include "cluster.h"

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

json_t *why_node_is_not_ready(const json_t *power_node)
{
    const json_t *ready = ready_condition(power_node);

    if (text_equal(json_text(ready, "status"), "True"))
        return NULL;
    return json_string(ready ? json_text(ready, "message") : "Its agent has not reported yet.");
}
