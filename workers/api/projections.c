#include "projections.h"

#include "wattle/kube/selector.h"

enum { MAX_STRAY_STATUS_BYTES = 4096 }; /* far more than the operator writes there */

#define EDITABLE                                                                                \
    IDENTITY, "metadata.resourceVersion", "metadata.deletionTimestamp", "metadata.annotations", \
        "metadata.ownerReferences"

/* All that object_author() looks at, beside the labels and the annotations. */
#define AUTHORSHIP                                                        \
    "metadata.managedFields.manager", "metadata.managedFields.operation", \
        "metadata.managedFields.fieldsV1.f:spec"

#define READY_CONDITION "status.conditions.type", "status.conditions.status"

#define POWER_NODE_FIELDS                                                                       \
    EDITABLE, "spec.nodeName", "spec.customDevices", "spec.powerContainers", "status.capacity", \
        "status.objects", "status.hardware", "status.experiment", "status.conditions"

const char *const power_node_fields[] = { POWER_NODE_FIELDS, AUTHORSHIP, NULL };
const char *const node_fields[] = { "metadata.labels", READY_CONDITION, NULL };

const char *const agent_pod_fields[] = {
    "metadata.labels.name",
    "metadata.ownerReferences",
    "metadata.deletionTimestamp",
    "spec.nodeName",
    "spec.affinity",
    "status.reason",
    READY_CONDITION,
    "status.conditions.reason",
    "status.containerStatuses.state",
    "status.containerStatuses.restartCount",
    "status.initContainerStatuses.state",
    "status.initContainerStatuses.restartCount",
    "status.initContainerStatuses.ready",
    NULL,
};

/* None of the free text that can make a pod huge. */
const char *const pod_fields[] = {
    "metadata.labels",
    "metadata.annotations",
    "metadata.deletionTimestamp",
    "spec.nodeName",
    "spec.resources",
    "spec.overhead",
    "spec.containers.name",
    "spec.containers.resources",
    "spec.initContainers.name",
    "spec.initContainers.resources",
    "spec.initContainers.restartPolicy",
    "status.qosClass",
    "status.podIP",
    "status.resize",
    "status.startTime",
    READY_CONDITION,
    "status.conditions.reason",
    "status.containerStatuses.name",
    "status.containerStatuses.containerID",
    "status.containerStatuses.resources",
    "status.containerStatuses.allocatedResources",
    "status.containerStatuses.state.running",
    "status.initContainerStatuses.name",
    "status.initContainerStatuses.containerID",
    "status.initContainerStatuses.resources",
    "status.initContainerStatuses.allocatedResources",
    "status.initContainerStatuses.state.running",
    NULL,
};

/* Unlike built-in objects, custom resources carry their kind even as items of a list. */
static json_t *project_policy(json_t *object, const char *const *fields)
{
    return object_project(kind_named(json_text(object, "kind")), object, fields);
}

json_t *project_policy_for_agent(json_t *object)
{
    static const char *const fields[] = { IDENTITY, "metadata.annotations", "spec", NULL };
    static const char *const of_experiment[] = {
        IDENTITY, "spec", "status.phase", "status.startTime", "status.startedGeneration", NULL,
    };
    bool is_experiment = text_equal(json_text(object, "kind"), kinds[KIND_EXPERIMENT].name);

    return project_policy(object, is_experiment ? of_experiment : fields);
}

json_t *project_policy_for_operator(json_t *object)
{
    static const char *const fields[] = { EDITABLE, "spec", "status", NULL };

    if (text_equal(json_text(object, "kind"), kinds[KIND_BUDGET].name))
        return project_policy_for_agent(object);

    json_t *kept = project_policy(object, fields);
    JSON_EACH (json_at(object, "metadata.managedFields"), entry)
        if (text_equal(json_text(entry, "manager"), "wattle") &&
            text_equal(json_text(entry, "subresource"), "status"))
            json_object_set(kept, "statusWrittenAt", json_at(entry, "time"));
    return kept;
}

json_t *project_stray_policy(json_t *object)
{
    static const char *const identity[] = { "metadata.name", "metadata.namespace", "metadata.uid",
                                            "metadata.generation", NULL };
    json_t *kept = json_project(object, identity), *status = json_at(object, "status");

    if (json_dumpb(status, NULL, 0, JSON_COMPACT) <= MAX_STRAY_STATUS_BYTES)
        json_object_set(kept, "status", status);
    return kept;
}

json_t *project_ledger_for_node(json_t *budget, const char *node)
{
    static const char *const fields[] = { "metadata.name", "metadata.uid", "status.inForce", NULL };
    json_t *kept = json_project(budget, fields);

    JSON_EACH (json_at(budget, "status.members"), member)
        if (text_equal(json_text(member, "node"), node))
            json_object_set(json_ensure(kept, "status", json_object), "member", member);
    return kept;
}

json_t *project_power_node(json_t *power_node)
{
    static const char *const fields[] = { POWER_NODE_FIELDS, NULL };
    return object_project(KIND_POWER_NODE, power_node, fields);
}

json_t *project_daemon_set(json_t *daemon_set)
{
    static const char *const fields[] = { EDITABLE, "spec.template.spec.nodeSelector",
                                          "status.desiredNumberScheduled",
                                          "status.currentNumberScheduled", NULL };
    return object_project(KIND_DAEMON_SET, daemon_set, fields);
}

json_t *project_node(json_t *node)
{
    const char *name = json_text(node, "metadata.name");
    json_t *kept = json_pack("{s{ss,so}}", "metadata", "name", name, "labels",
                             labels_grouped(json_at(node, "metadata.labels"), name));

    if (node_is_down(node))
        json_object_set_new(kept, "status",
                            json_pack("{s[{ss,ss}]}", "conditions", "type", "Ready", "status",
                                      json_text(ready_condition(node), "status")));
    return kept;
}

/* A user's template may have other labels, so a label selector cannot find the agents' pods. */
static bool is_agent_pod(const json_t *pod)
{
    JSON_EACH (json_at(pod, "metadata.ownerReferences"), owner)
        if (text_equal(json_text(owner, "kind"), kinds[KIND_DAEMON_SET].name) &&
            text_equal(json_text(owner, "name"), AGENT_DAEMON_SET))
            return true;
    return text_equal(json_text(pod, "metadata.labels.name"), AGENT_POD_NAME_LABEL);
}

/* Until it is scheduled, a DaemonSet's pod names its node only in its affinity. */
static const char *node_in_affinity(const json_t *pod)
{
    JSON_EACH (json_at(pod, "spec.affinity.nodeAffinity."
                            "requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms"),
               term)
        JSON_EACH (json_at(term, "matchFields"), field)
            if (text_equal(json_text(field, "key"), "metadata.name") &&
                json_is_string(json_array_get(json_at(field, "values"), 0)))
                return json_string_value(json_array_get(json_at(field, "values"), 0));
    return "";
}

/* Why a container is not running. A crash loop has one reason throughout, so statuses stay put. */
static const char *container_reason(const json_t *container)
{
    if (!json_at(container, "state.terminated"))
        return json_text(container, "state.waiting.reason");
    return json_integer_value(json_at(container, "restartCount")) > 0
               ? "CrashLoopBackOff"
               : json_text(container, "state.terminated.reason");
}

/* Returns the status that `kubectl get pods` shows, or "" for a running pod. */
static const char *why_not_running(const json_t *pod)
{
    const char *phase = json_text(pod, "status.phase");

    if (json_at(pod, "metadata.deletionTimestamp"))
        return "Terminating";
    if (*json_text(pod, "status.reason"))
        return json_text(pod, "status.reason");
    JSON_EACH (json_at(pod, "status.initContainerStatuses"), container)
        if (!json_is_true(json_at(container, "ready")) && *container_reason(container))
            return container_reason(container);
    JSON_EACH (json_at(pod, "status.containerStatuses"), container)
        if (*container_reason(container))
            return container_reason(container);
    JSON_EACH (json_at(pod, "status.conditions"), condition)
        if (text_equal(json_text(condition, "type"), "PodScheduled") &&
            *json_text(condition, "reason"))
            return json_text(condition, "reason");
    return text_equal(phase, "Running") ? "" : phase;
}

json_t *project_agent_pod(json_t *pod)
{
    const char *node = json_text(pod, "spec.nodeName");
    char reason[LABEL_BYTES];

    if (!is_agent_pod(pod))
        return NULL;
    bool ready = text_equal(json_text(ready_condition(pod), "status"), "True") &&
                 !json_at(pod, "metadata.deletionTimestamp");
    TEXT_COPY(reason, ready ? "" : why_not_running(pod));
    return json_pack("{s{ss},ss,sb,ss}", "metadata", "name", json_text(pod, "metadata.name"),
                     "node", *node ? node : node_in_affinity(pod), "ready", ready,
                     "notRunningReason", reason);
}
