/* The agents' DaemonSet. */
#include <inttypes.h>

#include "agent_daemon_set.h"
#include "deploy.h"
#include "wattle/json/yaml.h"

#define TEMPLATE_HASH POWER_GROUP "/template-hash"

/* The template for an operator that has none mounted. CMake embeds config/agent-daemon-set.yaml. */
static json_t *built_in_template(const struct options *options)
{
    AUTO_JSON json_t *documents = NULL;
    struct error err;

    yaml_parse(AGENT_DAEMON_SET_YAML, sizeof AGENT_DAEMON_SET_YAML - 1, &documents, &err);
    json_t *manifest = check_alloc(json_deep_copy(json_array_get(documents, 0)));
    json_t *container = json_array_get(json_at(manifest, "spec.template.spec.containers"), 0);
    json_array_append_new(json_at(container, "args"),
                          json_sprintf("--namespace=%s", options->namespace));
    return manifest;
}

static json_t *wanted_daemon_set(const struct pass *pass, const struct object *config)
{
    const struct options *options = pass->options;
    AUTO_JSON json_t *manifest =
        pass->start_data ? json_deep_copy(pass->start_data) : built_in_template(options);
    json_t *pod = json_at(manifest, "spec.template.spec");
    json_t *selector = json_at(config->spec, "powerNodeSelector");

    if (options->agent_image)
        json_object_set_new(json_array_get(json_at(pod, "containers"), 0), "image",
                            json_string(options->agent_image));
    json_set_unless_empty(pod, "nodeSelector", json_incref(selector));

    /* The API server fills in defaults, so a change is found by a hash and not by comparison. */
    AUTO_FREE char *text = check_alloc(json_dumps(manifest, JSON_COMPACT | JSON_SORT_KEYS));
    json_t *daemon_set = request_new_object(KIND_DAEMON_SET, options->namespace, AGENT_DAEMON_SET);
    json_t *annotations = json_ensure(json_at(daemon_set, "metadata"), "annotations", json_object);
    json_object_update_missing(json_at(daemon_set, "metadata.labels"),
                               json_at(manifest, "metadata.labels"));
    json_object_update(annotations, json_at(manifest, "metadata.annotations"));
    json_object_set_new(annotations, TEMPLATE_HASH, json_sprintf("%016" PRIx64, text_hash(text)));
    json_object_set(daemon_set, "spec", json_at(manifest, "spec"));
    return daemon_set;
}

static bool is_current(const json_t *daemon_set, const json_t *wanted)
{
    const char *const selector = "spec.template.spec.nodeSelector";
    json_t *has = json_at(daemon_set, selector), *wants = json_at(wanted, selector);

    return (has == wants || json_equal(has, wants)) &&
           text_equal(json_label(json_at(daemon_set, "metadata.annotations"), TEMPLATE_HASH),
                      json_label(json_at(wanted, "metadata.annotations"), TEMPLATE_HASH));
}

void deploy_daemon_set(struct pass *pass, const struct object *config)
{
    const struct object *current = rows_find_object(pass->in, KIND_DAEMON_SET, AGENT_DAEMON_SET);

    if (current && object_author(current) == AUTHOR_USER)
        return;
    if (!config) {
        if (current)
            request_delete(pass->out, current);
        return;
    }

    AUTO_JSON json_t *wanted = wanted_daemon_set(pass, config);
    if (!current)
        request_create(pass->out, KIND_DAEMON_SET, json_incref(wanted));
    else if (!is_current(current->json, wanted))
        request_replace(pass->out, current, json_incref(wanted));
}
