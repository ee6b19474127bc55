/* `wattle explain` for any pod of a cluster, or for CPUs of any node, from the node's PowerNode. */
#include <stdio.h>

#include "cluster.h"
#include "kubectl.h"
#include "manager/commands/commands.h"
#include "wattle/model/pod.h"
#include "wattle/model/pod_selector.h"
#include "wattle/model/targeting.h"

struct answer {
    struct cluster *cluster;
    json_t *reasons, *pools, *problems;
    json_t *power_node;           /* NULL if Wattle does not manage the node */
    json_t *node_pools;           /* all of that node */
    struct rows selectors;        /* of the workloads that act on the node */
    char selected_by[NAME_BYTES]; /* the strongest of them that selects the pod, or empty */
};

PRINTF(2, 3) static void say(struct answer *answer, const char *format, ...)
{
    char sentence[3 * MESSAGE_BYTES];
    va_list arguments;

    va_start(arguments, format);
    text_vprint(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    json_array_append_new(answer->reasons, json_string(sentence));
}

static int read_node(struct answer *answer, const char *node, struct error *err)
{
    const char *namespace = answer->cluster->namespace;
    int result =
        cluster_get(answer->cluster, KIND_POWER_NODE, namespace, node, &answer->power_node, err);

    if (result == -ENOENT)
        say(answer, "Wattle does not tune node %s: it has no PowerNode in namespace %s.", node,
            namespace);
    if (result < 0)
        return result == -ENOENT ? 0 : result;

    answer->node_pools = power_node_pools(answer->power_node);
    AUTO_JSON json_t *why = why_node_is_not_ready(answer->power_node);
    if (why)
        say(answer, "Node %s is not ready, so this is only what it last reported. %s", node,
            json_string_value(why));
    return 0;
}

static void add_pool(struct answer *answer, json_t *pool)
{
    json_array_append(answer->pools, pool);
    json_array_append_new(answer->reasons, pool_reason(pool));
    if (json_at(pool, "narrowedBy"))
        say(answer, "Within that profile, %s sets the frequency.", json_text(pool, "narrowedBy"));
}

static bool is_followed(const struct answer *answer, const char *workload)
{
    JSON_EACH (json_at(answer->power_node, "status.objects"), report)
        if (text_equal(json_text(report, "kind"), kinds[KIND_WORKLOAD].name) &&
            text_equal(json_text(report, "name"), workload))
            return true;
    return false;
}

static void add_selector(const json_t *workload, void *context)
{
    struct answer *answer = context;
    json_t *pods = json_at(workload, "spec.pods");

    if (!pods || !is_followed(answer, json_text(workload, "metadata.name")) ||
        decode_pod_selector(pods, (void *)&pods, &(struct decoder){ 0 }) < 0)
        return;

    struct object object = object_wrap(KIND_WORKLOAD, (json_t *)workload);
    struct origin origin = origin_of(&object);
    origin.priority = targeting_priority(object.spec);
    pod_selector_add(&answer->selectors, &origin, pods);
}

/* A PowerNode does not list a pool's pods, so the workloads' selectors are applied here. */
static int find_selector(struct answer *answer, json_t *pod, struct error *err)
{
    AUTO_BUFFER struct buffer path = { 0 };

    http_add_path(&path, KIND_WORKLOAD, answer->cluster->namespace, "");
    http_add_query(&path, "labelSelector", "!" LABEL_GENERATED);
    if (answer->power_node &&
        cluster_list(answer->cluster, path.data, add_selector, answer, err) < 0)
        return -err->code;

    AUTO_POD_SELECTORS struct pod_selectors selectors = pod_selectors_of(&answer->selectors);
    AUTO_JSON json_t *as_seen_by_agent = pod_project(pod);
    struct object object = object_wrap(KIND_POD, as_seen_by_agent);
    size_t match = pod_selectors_match(&selectors, 0, &object);
    if (match < selectors.count) {
        TEXT_COPY(answer->selected_by, selectors.items[match].row->origin.name);
        say(answer, "It is selected by PowerWorkload %s.", answer->selected_by);
    }
    return 0;
}

static bool is_held_by(const json_t *pool, const json_t *pod)
{
    return text_equal(json_text(pool, "owner.kind"), kinds[KIND_POD].name) &&
           text_equal(json_text(pool, "owner.namespace"), json_text(pod, "metadata.namespace")) &&
           text_equal(json_text(pool, "owner.name"), json_text(pod, "metadata.name"));
}

/* The reclaim pool or the pod pool in which the pod runs, or NULL. */
static json_t *pool_of_pod(const struct answer *answer, const json_t *pod)
{
    json_t *found = NULL;

    JSON_EACH (answer->node_pools, pool) {
        if (text_equal(json_text(pool, "pool"), "reclaim") && pod_is_reclaimed(pod))
            return pool;
        if (text_equal(json_text(pool, "pool"), "pods") &&
            text_equal(json_text(pool, "owner.name"), answer->selected_by))
            found = pool;
    }
    return found;
}

static bool holds_cpus(const struct answer *answer, const json_t *container)
{
    JSON_EACH (answer->pools, pool)
        if (text_equal(json_text(pool, "container"), json_text(container, "name")))
            return true;
    return false;
}

static void add_pools_of_pod(struct answer *answer, const json_t *pod)
{
    const json_t *pools = answer->node_pools;
    AUTO_BUFFER struct buffer others = { 0 };

    JSON_EACH (pools, pool)
        if (is_held_by(pool, pod))
            add_pool(answer, pool);
    JSON_EACH (json_at(pod, "spec.containers"), container)
        if (!holds_cpus(answer, container))
            buffer_join(&others, ", ", json_text(container, "name"));
    if (others.length == 0 || json_array_size(pools) == 0)
        return;

    json_t *own = pool_of_pod(answer, pod);
    say(answer, "Container %.200s holds no CPUs of its own, so it runs %s.", others.data,
        !own                                            ? "on those that no container holds"
        : text_equal(json_text(own, "pool"), "reclaim") ? "in the reclaim pool"
                                                        : "in that workload's pool");
    JSON_EACH (pools, pool)
        if (own ? pool == own : !text_has_word("container pods reclaim", json_text(pool, "pool")))
            add_pool(answer, pool);
}

static void explain_unscheduled(struct answer *answer, const json_t *pod)
{
    say(answer, "The pod has no node yet.");
    JSON_EACH (json_at(pod, "status.conditions"), condition) {
        const char *message = json_text(condition, "message");
        if (!text_equal(json_text(condition, "type"), "PodScheduled") || !*message)
            continue;
        say(answer, "The scheduler says: %s", message);
        if (strstr(message, RESOURCE_PREFIX))
            say(answer, "No node has room in the profile that it asks for. See `wattle status`. If "
                        "Wattle is uninstalled, take " RESOURCE_PREFIX "PROFILE out of the pod.");
    }
}

static void add_event(const json_t *event, void *problems)
{
    json_array_append_new(problems,
                          json_pack("{ss,s{ss,ss},ss}", "severity", "warning", "object", "kind",
                                    kinds[KIND_EVENT].name, "name", json_text(event, "reason"),
                                    "message", json_text(event, "message")));
}

static int add_events(struct answer *answer, const json_t *pod, struct error *err)
{
    AUTO_BUFFER struct buffer path = { 0 };
    AUTO_FREE char *selector = text_format("involvedObject.uid=%s,source=wattle,type=Warning",
                                           json_text(pod, "metadata.uid"));

    http_add_path(&path, KIND_EVENT, json_text(pod, "metadata.namespace"), "");
    http_add_query(&path, "fieldSelector", selector);
    int result = cluster_list(answer->cluster, path.data, add_event, answer->problems, err);
    return result == -EACCES ? 0 : result;
}

static int explain_pod(struct answer *answer, const char *namespace, const char *name,
                       struct error *err)
{
    AUTO_JSON json_t *pod = NULL;
    int result = cluster_get(answer->cluster, KIND_POD, namespace, name, &pod, err);
    const char *node = json_text(pod, "spec.nodeName");

    if (result == -ENOENT)
        say(answer, "Namespace %s has no pod %s.", namespace, name);
    if (result < 0)
        return result == -ENOENT ? 0 : result;
    if (pod_has_finished(pod)) {
        say(answer, "The pod has finished.");
    } else if (!*node) {
        explain_unscheduled(answer, pod);
    } else {
        say(answer, "Pod %s/%s is on node %s.", namespace, name, node);
        if (read_node(answer, node, err) < 0 || find_selector(answer, pod, err) < 0)
            return -err->code;
        add_pools_of_pod(answer, pod);
    }
    return add_events(answer, pod, err);
}

static int explain_cpus(struct answer *answer, const char *node, const struct cpus *wanted,
                        struct error *err)
{
    if (read_node(answer, node, err) < 0)
        return -err->code;
    JSON_EACH (answer->node_pools, pool) {
        struct cpus cpus;
        if (cpus_parse(json_text(pool, "cpus"), &cpus) < 0)
            continue;
        cpus_intersect(&cpus, wanted);
        json_object_set_new(pool, "cpus", json_cpu_list(&cpus));
        if (!cpus_empty(&cpus))
            add_pool(answer, pool);
    }
    if (answer->power_node && json_array_size(answer->pools) == 0)
        say(answer, "Node %s reports no such CPU.", node);
    return 0;
}

static bool names(const json_t *reference, const json_t *report)
{
    return text_equal(json_text(reference, "kind"), json_text(report, "kind")) &&
           text_equal(json_text(reference, "name"), json_text(report, "name"));
}

/* Whether an object of the node's report has a say over the CPUs of the answer. */
static bool has_a_say(const struct answer *answer, const json_t *report)
{
    if (!text_has_word("PowerProfile PowerWorkload", json_text(report, "kind")))
        return true;
    if (text_equal(json_text(report, "kind"), kinds[KIND_WORKLOAD].name) &&
        text_equal(json_text(report, "name"), answer->selected_by))
        return true;
    JSON_EACH (answer->pools, pool)
        if (names(json_at(pool, "owner"), report) || names(json_at(pool, "profileObject"), report))
            return true;
    return false;
}

/* The settings and the problems of the node that bear on every CPU, or on those of the answer. */
static void add_context(struct answer *answer)
{
    const json_t *status = json_at(answer->power_node, "status");

    JSON_EACH (json_at(status, "settings"), setting)
        if (text_has_word("turbo packagePowerLimitWatts packageBurstLimitWatts",
                          json_text(setting, "name")))
            say(answer, "On the whole node %s is %s, by %s.", json_text(setting, "name"),
                json_text(setting, "value"), json_text(setting, "source"));
    add_status_errors(answer->problems, json_at(status, "errors"), NULL);
    JSON_EACH (json_at(status, "objects"), report)
        if (has_a_say(answer, report))
            add_status_errors(answer->problems, json_at(report, "errors"),
                              json_pack("{ss,ss}", "kind", json_text(report, "kind"), "name",
                                        json_text(report, "name")));
}

/* A pod without a namespace is in that of kubectl's context. */
static int explain(struct answer *answer, const struct options *options, struct error *err)
{
    const char *subject = options->operands[0], *slash = strchr(subject, '/');
    const char *name = slash ? slash + 1 : subject;
    struct cpus cpus = { 0 };
    bool is_cpus = !slash && *subject && cpus_parse(subject, &cpus) != -EINVAL;

    if (is_cpus != (options->node != NULL))
        return error_set(err, EINVAL, "%s",
                         is_cpus ? "no agent has run here; name the CPU's node with --node"
                                 : "--node is for a CPU's number, and not for a pod");
    AUTO_FREE char *namespace = slash     ? text_format("%.*s", (int)(slash - subject), subject)
                                : is_cpus ? NULL
                                          : kubectl_namespace(options);
    if (!is_object_name(is_cpus ? options->node : name) ||
        (namespace && !is_object_name(namespace)))
        return error_set(err, EINVAL, "\"%s\" cannot name a %s", is_cpus ? options->node : subject,
                         is_cpus ? "node" : "pod");
    if (!(answer->cluster = cluster_open(options, err)))
        return -err->code;
    return is_cpus ? explain_cpus(answer, options->node, &cpus, err)
                   : explain_pod(answer, namespace ? namespace : "default", name, err);
}

int cluster_explain(const struct options *options)
{
    struct answer answer = { .reasons = json_array(),
                             .pools = json_array(),
                             .problems = json_array() };
    AUTO_JSON json_t *report = json_pack("{so,so,so}", "reasons", answer.reasons, "pools",
                                         answer.pools, "problems", answer.problems);
    struct error err;

    int result = explain(&answer, options, &err);
    add_context(&answer);
    json_decref(answer.power_node);
    json_decref(answer.node_pools);
    rows_free(&answer.selectors);
    if (result < 0)
        return command_fail("%s", err.text);
    if (!print_json(options, report)) {
        JSON_EACH (answer.reasons, reason)
            puts(json_string_value(reason));
        print_pools(answer.pools);
        print_problems(answer.problems);
    }
    return json_array_size(answer.pools) > 0 ? EXIT_YES : EXIT_NO;
}
