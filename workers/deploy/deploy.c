#include "deploy.h"

#include "wattle/json/yaml.h"
#include "wattle/worker/broker.h"

/* Without the generations in a node's reports, so that a rollout causes no passes. */
static const char *const power_node_fields[] = {
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "metadata.labels",
    "metadata.annotations",
    "metadata.author",
    "metadata.deletionTimestamp",
    "spec",
    "status.capacity",
    "status.hardware",
    "status.objects.kind",
    "status.objects.name",
    "status.objects.errors",
    NULL,
};

static const char *const workload_fields[] = {
    "metadata.name",   "metadata.namespace",         "metadata.uid", "metadata.labels",
    "metadata.author", "metadata.deletionTimestamp", "spec",         NULL,
};

const struct excerpt deploy_excerpts[] = {
    { KIND_WORKLOAD, .fields = workload_fields },
    { KIND_POWER_NODE, .fields = power_node_fields },
    { .kind = KINDS },
};

int deploy_start(struct worker *worker, json_t **template, struct error *err)
{
    AUTO_CLOSE int fd = broker_ask(worker->broker_fd, BROKER_AGENT_TEMPLATE, 0, "");
    AUTO_JSON json_t *documents = NULL;

    if (fd == -ENOENT)
        return 0;
    if (fd < 0)
        return error_system(err, -fd, "open " AGENT_TEMPLATE_FILE);
    if (yaml_read(fd, &documents, err) < 0)
        return error_wrap(err, AGENT_TEMPLATE_FILE);
    *template = json_incref(json_array_get(documents, 0));
    if (!json_is_object(json_at(*template, "spec.template.spec")))
        return error_set(err, EINVAL, AGENT_TEMPLATE_FILE ": expected a DaemonSet");
    return 0;
}

static bool is_generated_power_node(const struct object *power_node, const struct rows *in)
{
    (void)in;
    return object_author(power_node) != AUTHOR_USER;
}

/* KPM's agent acts on its PowerNode, so a PowerNode is adopted only once our agent has reported. */
static bool is_our_power_node(const struct object *power_node, const struct rows *in)
{
    return is_generated_power_node(power_node, in) &&
           (object_author(power_node) == AUTHOR_WATTLE || power_node_has_report(power_node));
}

/* Returns the selected nodes' existing PowerNodes, by name. */
static json_t *deploy_power_nodes(struct pass *pass, const struct object *config)
{
    static const char *const fields[] = { "nodeName", "customDevices", NULL };
    struct generated set = { KIND_POWER_NODE, is_our_power_node, is_generated_power_node,
                             .spec_fields = fields };
    json_t *existing = json_object();

    generated_begin(&set, pass);
    OBJECT_EACH (pass->in, KIND_NODE, node) {
        if (!config_selects(config, node))
            continue;
        json_t *power_node =
            request_new_object(KIND_POWER_NODE, pass->options->namespace, node->name);
        json_t *spec = json_pack("{ss}", "nodeName", node->name);
        json_set_unless_empty(spec, "customDevices",
                              json_incref(json_at(config->spec, "customDevices")));
        json_object_set_new(power_node, "spec", spec);

        /* The annotation is set only at creation, when no agent pod can have left a report. */
        json_object_set_new(json_at(power_node, "metadata"), "annotations",
                            json_pack("{ss}", ANNOTATION_NO_AGENT_POD, "true"));
        const struct object *current = generated_want(&set, power_node);
        if (current)
            json_object_set(existing, current->name, current->json);

        /* A running operator sees this annotation only after an unfinished uninstall. */
        if (power_node_is_released(current))
            request_annotation(pass->out, current, ANNOTATION_RELEASE, NULL);
    }
    generated_end(&set);
    return existing;
}

static bool is_generated_profile(const struct object *profile, const struct rows *in)
{
    (void)in;
    return profile_is_generated(profile);
}

/*
 * KPM's field manager is `manager`, a name that many operators share. So a profile counts as KPM's
 * only if it also holds nothing that KPM would not have written.
 */
static bool is_kpm_profile(const struct object *profile, const struct rows *in)
{
    AUTO_JSON json_t *pristine = request_base_profile(profile->namespace, profile->name);
    json_t *spec = json_at(pristine, "spec");

    (void)in;
    if (json_at(profile->spec, "governor"))
        json_object_set_new(spec, "governor", json_string("powersave")); /* KPM's CRD's default */
    return object_author(profile) == AUTHOR_KPM && json_equal(spec, profile->spec) &&
           json_object_size(profile->labels) == 0 &&
           !json_at(profile->json, "metadata.annotations") &&
           !json_at(profile->json, "metadata.ownerReferences");
}

static void deploy_base_profiles(struct pass *pass, const struct object *config, bool adopt)
{
    static const char *const no_fields[] = { NULL }; /* an existing profile is left as it is */
    struct generated set = { KIND_PROFILE, adopt ? is_kpm_profile : is_generated_profile,
                             is_generated_profile, .spec_fields = no_fields };

    generated_begin(&set, pass);
    JSON_EACH (config ? json_at(config->spec, "powerProfiles") : NULL, name)
        if (json_is_string(name) && preset_for_base_profile(json_string_value(name)))
            generated_want(&set,
                           request_base_profile(pass->options->namespace, json_string_value(name)));
    generated_end(&set);
}

void deploy_reconcile(struct pass *pass)
{
    const struct object *config = config_in_force(pass->in, pass->options->namespace);

    pass->demand = (pass->options->webhook_service ? FEATURE_WEBHOOK_SECRET : 0) |
                   (pass->options->metrics_secret ? FEATURE_METRICS_SECRET : 0);
    if (!pass_owns_node(pass))
        return;

    bool beside_kpm = kpm_may_be_running(pass->in, config);
    generated_hand_over(pass);
    deploy_daemon_set(pass, config);
    deploy_base_profiles(pass, config, !beside_kpm);
    AUTO_JSON json_t *power_nodes = deploy_power_nodes(pass, config);
    deploy_workloads(pass, power_nodes);

    /* KPM's agent runs every cron job, whichever node it is for, and runs it again on an edit. */
    if (!beside_kpm)
        deploy_cron_jobs(pass, power_nodes);
}
