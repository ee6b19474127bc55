/* What the agent and the operator each watch and write. */
#include "api.h"
#include "projections.h"
#include "wattle/model/experiment.h"
#include "wattle/model/pod.h"

static const char *const own_node_fields[] = { "metadata.name",      "metadata.uid",
                                               "metadata.labels",    "status.capacity",
                                               "status.allocatable", NULL };
static const char *const own_power_node_fields[] = { IDENTITY, "metadata.annotations",
                                                     "status.conditions", NULL };
static const char *const own_report_fields[] = {
    IDENTITY, "metadata.resourceVersion", "metadata.annotations", "spec", "status", NULL,
};

static const char *const share_fields[] = { "metadata.name", "metadata.namespace",
                                            "metadata.uid",  "spec",
                                            "status",        NULL };
static const char *const ledger_fields[] = { IDENTITY, "metadata.resourceVersion", "spec", "status",
                                             NULL };

static const char *const ledger_spec_fields[] = { "spec", "status.inForce", NULL };

/* A budget without its members, which are written all the time. */
static const char *const budget_fields[] = {
    IDENTITY,        "metadata.annotations", "spec", "status.observedGeneration",
    "status.errors", "status.conditions",    NULL,
};

static const char *const topology_fields[] = {
    IDENTITY,
    "metadata.resourceVersion",
    "metadata.annotations",
    "metadata.deletionTimestamp",
    "attributes",
    "zones",
    "topologyPolicies",
    "craneManagerPolicy",
    "reserved",
    NULL,
};

/* Used only if the spec cannot be parsed, in which case the reader gives all the rest. */
static json_t *project_ledger(json_t *budget)
{
    return json_project(budget, ledger_fields);
}

static bool is_released(json_t *power_node)
{
    return power_node_is_released(&(struct object){ .json = power_node });
}

static bool always(json_t *object)
{
    return object != NULL;
}

static bool is_running(json_t *experiment)
{
    return text_equal(json_text(experiment, "status.phase"), PHASE_RUNNING);
}

static const struct resource agent_resources[] = {
#define POLICY_KIND(id, decoder, spec, has_mirrors, ...)                       \
    { KIND_##id, .label_selector = (has_mirrors) ? "!" LABEL_GENERATED : NULL, \
      .project = project_policy_for_agent, .marks = is_running,                \
      .worker_feature = KIND_##id == KIND_EXPERIMENT ? FEATURE_EXPERIMENT : 0 },
#include "wattle/kube/policy_kinds.def"
#undef POLICY_KIND
    { KIND_POWER_NODE, .node_field = "metadata.name", .fields = own_power_node_fields,
      .unparsed_fields = own_report_fields, .marks = is_released },
    { KIND_SHARE, .node_field = "metadata.name", .fields = share_fields, .marks = always,
      .worker_feature = FEATURE_BUDGET },
    { KIND_LEDGER, .is_followed = true, .feature = FEATURE_BUDGET },
    { KIND_NODE, .node_field = "metadata.name", .fields = own_node_fields },
    { KIND_POD, EVERYWHERE, .node_field = "spec.nodeName", .fields = pod_fields,
      .project = pod_project, .marks = pod_matters },
    { KIND_K8S_TOPOLOGY, .node_field = "metadata.name", .fields = topology_fields,
      .feature = FEATURE_K8S_TOPOLOGY },
    { KIND_CRANE_TOPOLOGY, .node_field = "metadata.name", .fields = topology_fields,
      .feature = FEATURE_CRANE_TOPOLOGY },
};

const struct resource *pod_resource(void)
{
    const struct resource *resource = agent_resources;
    while (resource->kind != KIND_POD)
        resource++;
    return resource;
}

static bool agent_may_send(const struct options *options, const json_t *request)
{
    enum kind kind = request_kind(request);
    const char *method = json_text(request, "method");

    if (kind == KIND_EVENT)
        return text_equal(method, "POST");
    if (kind == KIND_K8S_TOPOLOGY || kind == KIND_CRANE_TOPOLOGY)
        return text_equal(json_text(request, "name"), options->node_name);
    return text_equal(method, "PATCH") &&
           text_equal(json_text(request, "name"), options->node_name) &&
           (kind == KIND_POWER_NODE || ((kind == KIND_NODE || kind == KIND_SHARE) &&
                                        json_is_true(json_at(request, "status"))));
}

const struct role agent_role = { agent_resources, COUNT_OF(agent_resources), agent_may_send };

static const char *const config_map_fields[] = { "metadata.name", "data", NULL };
static const char *const secret_fields[] = { IDENTITY, "metadata.resourceVersion", "data", NULL };
static const char *const hook_fields[] = { IDENTITY, "metadata.resourceVersion", "webhooks", NULL };
static const char *const name_field[] = { "metadata.name", NULL };

/* Policy is watched in every namespace, so that an object in the wrong one gets an error. */
static const struct resource operator_resources[] = {
#define POLICY_KIND(id, ...)                                     \
    { KIND_##id,                                                 \
      EVERYWHERE,                                                \
      .fields = KIND_##id == KIND_BUDGET ? budget_fields : NULL, \
      .project = project_policy_for_operator,                    \
      .marks = always,                                           \
      .worker_feature = KIND_##id == KIND_BUDGET ? FEATURE_BUDGET : 0 },
#include "wattle/kube/policy_kinds.def"
#undef POLICY_KIND
    { KIND_POWER_NODE, .fields = power_node_fields, .project = project_power_node,
      .is_paced = true },
    { KIND_SHARE, .fields = share_fields, .marks = always, .worker_feature = FEATURE_BUDGET,
      .is_paced = true },
    { KIND_LEDGER, .fields = ledger_spec_fields, .project = project_ledger,
      .unparsed_fields = ledger_fields, .feature = FEATURE_BUDGET, .is_paced = true },
    { KIND_NODE, .fields = node_fields, .project = project_node },
    { KIND_DAEMON_SET, .name = AGENT_DAEMON_SET, .project = project_daemon_set },
    { KIND_AGENT_POD, .fields = agent_pod_fields, .project = project_agent_pod },
    { KIND_CONFIG_MAP, IN_SLO_NAMESPACE, .name_option = offsetof(struct options, slo_name),
      .fields = config_map_fields, .feature = FEATURE_SLO_CONFIG },
    { KIND_WEBHOOK_SECRET, .name_option = offsetof(struct options, webhook_secret),
      .fields = secret_fields, .feature = FEATURE_WEBHOOK_SECRET },
    { KIND_WEBHOOK_CONFIGURATION, .name = WEBHOOK_CONFIGURATION, .fields = hook_fields,
      .feature = FEATURE_WEBHOOK_SECRET },
    { KIND_METRICS_SECRET, .name_option = offsetof(struct options, metrics_secret),
      .fields = name_field, .feature = FEATURE_METRICS_SECRET },
};

static bool operator_may_send(const struct options *options, const json_t *request)
{
    enum kind kind = request_kind(request);

    if (kind == KIND_WEBHOOK_SECRET || kind == KIND_WEBHOOK_CONFIGURATION)
        return options->webhook_service != NULL;
    if (kind == KIND_METRICS_SECRET)
        return options->metrics_secret != NULL;
    return kind <= KIND_LEDGER || kind == KIND_DAEMON_SET || kind == KIND_EVENT;
}

const struct role operator_role = { operator_resources, COUNT_OF(operator_resources),
                                    operator_may_send };
