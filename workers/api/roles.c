/* What the agent and the operator each watch and write. */
#include "api.h"
#include "wattle/pod.h"

#define IDENTITY                                                                         \
    "metadata.name", "metadata.namespace", "metadata.uid", "metadata.creationTimestamp", \
        "metadata.generation", "metadata.labels"

/* No status and no resourceVersion, so that the operator's writes wake nobody on a node. */
static const char *const policy_fields[] = { IDENTITY, "metadata.annotations", "spec", NULL };
static const char *const own_node_fields[] = { "metadata.name",      "metadata.uid",
                                               "metadata.labels",    "status.capacity",
                                               "status.allocatable", NULL };
static const char *const own_power_node_fields[] = { IDENTITY, "metadata.annotations", "spec",
                                                     "status", NULL };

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

static bool is_released(json_t *power_node)
{
    return power_node_is_released(&(struct object){ .json = power_node });
}

static const struct resource agent_resources[] = {
    { KIND_CONFIG, .fields = policy_fields },
    { KIND_PROFILE, .fields = policy_fields },
    { KIND_WORKLOAD, .label_selector = "!" LABEL_GENERATED, .fields = policy_fields },
    { KIND_CSTATES, .fields = policy_fields },
    { KIND_UNCORE, .fields = policy_fields },
    { KIND_TIME_OF_DAY, .fields = policy_fields },
    { KIND_CRON_JOB, .label_selector = "!" LABEL_GENERATED, .fields = policy_fields },
    { KIND_POWER_NODE, .node_field = "metadata.name", .fields = own_power_node_fields,
      .marks = is_released },
    { KIND_NODE, .node_field = "metadata.name", .fields = own_node_fields },
    { KIND_POD, EVERYWHERE, .node_field = "spec.nodeName", .project = pod_project,
      .marks = pod_matters },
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
           (kind == KIND_POWER_NODE ||
            (kind == KIND_NODE && json_is_true(json_at(request, "status"))));
}

const struct role agent_role = { agent_resources, COUNT_OF(agent_resources), agent_may_send };

#define EDITABLE                                                                                \
    IDENTITY, "metadata.resourceVersion", "metadata.deletionTimestamp", "metadata.annotations", \
        "metadata.ownerReferences"

static const char *const whole_fields[] = { EDITABLE, "spec", "status", NULL };
static const char *const node_fields[] = { "metadata.name", "metadata.labels", NULL };
static const char *const config_map_fields[] = { "metadata.name", "data", NULL };
static const char *const daemon_set_fields[] = { EDITABLE, "spec.template.spec.nodeSelector",
                                                 NULL };
static const char *const agent_pod_fields[] = { "metadata.name", "spec.nodeName", NULL };
static const char *const power_node_fields[] = {
    EDITABLE,          "spec.nodeName",  "spec.customDevices", "spec.powerContainers",
    "status.capacity", "status.objects", "status.hardware",    NULL,
};

/* Policy is watched everywhere, to tell those who put it in the wrong namespace. */
static const struct resource operator_resources[] = {
    { KIND_CONFIG, EVERYWHERE, .fields = whole_fields },
    { KIND_PROFILE, EVERYWHERE, .fields = whole_fields },
    { KIND_WORKLOAD, EVERYWHERE, .fields = whole_fields },
    { KIND_CSTATES, EVERYWHERE, .fields = whole_fields },
    { KIND_UNCORE, EVERYWHERE, .fields = whole_fields },
    { KIND_TIME_OF_DAY, EVERYWHERE, .fields = whole_fields },
    { KIND_CRON_JOB, EVERYWHERE, .fields = whole_fields },
    { KIND_POWER_NODE, .fields = power_node_fields },
    { KIND_NODE, .fields = node_fields, .metadata_only = true },
    { KIND_DAEMON_SET, .name = AGENT_DAEMON_SET, .fields = daemon_set_fields },
    { KIND_AGENT_POD, .label_selector = "name=power-node-agent-pod", .fields = agent_pod_fields },
    { KIND_CONFIG_MAP, ONLY_SLO_CONFIG, .fields = config_map_fields,
      .feature = FEATURE_SLO_CONFIG },
};

static bool operator_may_send(const struct options *options, const json_t *request)
{
    enum kind kind = request_kind(request);

    (void)options;
    return kind <= KIND_POWER_NODE || kind == KIND_DAEMON_SET || kind == KIND_EVENT;
}

const struct role operator_role = { operator_resources, COUNT_OF(operator_resources),
                                    operator_may_send };
