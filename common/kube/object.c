#include "wattle/kube/object.h"

#include <ctype.h>
#include <inttypes.h>
#include <time.h>

const struct kind_info kinds[KINDS] = {
#define POLICY_KIND(id, decoder, spec, has_mirrors, ...) \
    [KIND_##id] = { __VA_ARGS__, .api_version = POWER_API_VERSION, .namespaced = true },
#include "wattle/kube/policy_kinds.def"
#undef POLICY_KIND
    [KIND_POWER_NODE] = { "PowerNode", "powernodes", POWER_API_VERSION, .namespaced = true },
    [KIND_SHARE] = { "PowerShare", "powershares", POWER_API_VERSION, .namespaced = true,
                     .is_addition = true },
    [KIND_LEDGER] = { "PowerBudget", "powerbudgets", POWER_API_VERSION, .namespaced = true,
                      .alias = "ledgers", .is_addition = true },
    [KIND_NODE] = { "Node", "nodes", "v1", .namespaced = false },
    [KIND_POD] = { "Pod", "pods", "v1", .namespaced = true },
    [KIND_NODE_POD] = { "Pod", "pods", "v1", .namespaced = true, .alias = "tenants" },
    [KIND_K8S_TOPOLOGY] = { "NodeResourceTopology", "noderesourcetopologies",
                            "topology.node.k8s.io/v1alpha2",
                            .alias = "noderesourcetopologies.topology.node.k8s.io" },
    [KIND_CRANE_TOPOLOGY] = { "NodeResourceTopology", "noderesourcetopologies",
                              "topology.crane.io/v1alpha1",
                              .alias = "noderesourcetopologies.topology.crane.io" },
    [KIND_DAEMON_SET] = { "DaemonSet", "daemonsets", "apps/v1", .namespaced = true },
    [KIND_AGENT_POD] = { "Pod", "pods", "v1", .namespaced = true, .alias = "agent-pods" },
    [KIND_CONFIG_MAP] = { "ConfigMap", "configmaps", "v1", .namespaced = true },
    [KIND_WEBHOOK_SECRET] = { "Secret", "secrets", "v1", .namespaced = true,
                              .alias = "webhook-secret" },
    [KIND_METRICS_SECRET] = { "Secret", "secrets", "v1", .namespaced = true,
                              .alias = "metrics-secret" },
    [KIND_WEBHOOK_CONFIGURATION] = { "ValidatingWebhookConfiguration",
                                     "validatingwebhookconfigurations",
                                     "admissionregistration.k8s.io/v1", .namespaced = false },
    [KIND_EVENT] = { "Event", "events", "v1", .namespaced = true },
    [KIND_LEASE] = { "Lease", "leases", "coordination.k8s.io/v1", .namespaced = true },
    [KIND_DEPLOYMENT] = { "Deployment", "deployments", "apps/v1", .namespaced = true },
};

enum kind kind_named(const char *name)
{
    enum kind kind = 0;
    while (kind < KINDS && !text_equal(kinds[kind].name, name))
        kind++;
    return kind;
}

int64_t timestamp_s(const char *text)
{
    struct tm utc = { 0 };
    return strptime(text, "%Y-%m-%dT%H:%M:%SZ", &utc) ? timegm(&utc) : 0;
}

struct object object_wrap(enum kind kind, json_t *json)
{
    json_t *metadata = json_at(json, "metadata");
    return (struct object){
        .json = json,
        .spec = json_at(json, "spec"),
        .status = json_at(json, "status"),
        .labels = json_at(metadata, "labels"),
        .name = json_text(metadata, "name"),
        .namespace = json_text(metadata, "namespace"),
        .uid = json_text(metadata, "uid"),
        .file = json_text(json, "file"),
        .created_s = timestamp_s(json_text(metadata, "creationTimestamp")),
        .generation = json_integer_value(json_at(metadata, "generation")),
        .kind = kind,
    };
}

bool object_has_annotation(const struct object *object, const char *key)
{
    return object && json_object_get(json_at(object->json, "metadata.annotations"), key);
}

json_t *ready_condition(const json_t *object)
{
    JSON_EACH (json_at(object, "status.conditions"), condition)
        if (text_equal(json_text(condition, "type"), "Ready"))
            return condition;
    return NULL;
}

bool node_is_down(const json_t *node)
{
    const json_t *ready = ready_condition(node);
    return ready && !text_equal(json_text(ready, "status"), "True");
}

bool power_node_is_released(const struct object *power_node)
{
    return object_has_annotation(power_node, ANNOTATION_RELEASE);
}

bool power_node_has_report(const struct object *power_node)
{
    return power_node && json_at(power_node->status, "hardware");
}

int object_compare(const void *a, const void *b)
{
    const struct object *first = a, *second = b;
    int order = COMPARE(first->created_s, second->created_s);
    order = order ? order : strcmp(first->name, second->name);
    return order ? order : strcmp(first->namespace, second->namespace);
}

struct origin origin_of(const struct object *object)
{
    struct origin origin;

    memset(&origin, 0, sizeof origin); /* padding too: rows are compared as bytes */
    origin.created_s = object->created_s;
    origin.generation = object->generation;
    origin.kind = object->kind == KIND_NODE_POD ? KIND_POD : object->kind;
    TEXT_COPY(origin.name, object->name);
    TEXT_COPY(origin.namespace, object->namespace);
    TEXT_COPY(origin.uid, object->uid);
    return origin;
}

int origin_compare(const struct origin *a, const struct origin *b)
{
    int order = COMPARE(a->created_s, b->created_s);
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : strcmp(a->namespace, b->namespace);
}

bool origin_same(const struct origin *a, const struct origin *b)
{
    return a->kind == b->kind && origin_compare(a, b) == 0;
}

json_t *origin_json(const struct origin *origin)
{
    if (!*origin->name)
        return NULL;
    return json_pack("{ss,ss*,ss}", "kind", kinds[origin->kind].name, "namespace",
                     origin->kind == KIND_POD ? origin->namespace : NULL, "name", origin->name);
}

struct origin_text origin_text(const struct origin *origin)
{
    struct origin_text out;
    bool qualified = origin->kind == KIND_POD;

    TEXT_PRINT(out.text, "%s %s%s%s", kinds[origin->kind].name, qualified ? origin->namespace : "",
               qualified ? "/" : "", origin->name);
    return out;
}

static bool is_spelled_with(const char *text, size_t max_length, const char *alphabet)
{
    size_t length = strlen(text);
    return length > 0 && length <= max_length && strspn(text, alphabet) == length &&
           isalnum((unsigned char)text[0]) && isalnum((unsigned char)text[length - 1]);
}

#define LOWER_CASE_NAME "abcdefghijklmnopqrstuvwxyz0123456789-."

bool is_object_name(const char *text)
{
    return is_spelled_with(text, NAME_BYTES - 1, LOWER_CASE_NAME) && !strstr(text, "..") &&
           !strstr(text, ".-") && !strstr(text, "-.");
}

bool is_label_value(const char *text)
{
    return !*text ||
           is_spelled_with(text, LABEL_BYTES - 1, LOWER_CASE_NAME "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
}

char *generated_name(const char *format, ...)
{
    char whole[4 * NAME_BYTES];
    va_list arguments;
    va_start(arguments, format);
    text_vprint(whole, sizeof whole, format, arguments);
    va_end(arguments);

    if (is_object_name(whole))
        return text_format("%s", whole);

    /* Too long, or made from a profile's name, which may hold capitals and underscores. */
    uint32_t hash = (uint32_t)text_hash(whole);
    whole[NAME_BYTES - sizeof "-01234567"] = '\0';
    for (char *at = whole; *at; at++)
        *at = (char)(isalnum((unsigned char)*at) ? tolower((unsigned char)*at) : '-');
    return text_format("%s-%08" PRIx32, whole, hash);
}
