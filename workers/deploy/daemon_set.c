/* The agents' DaemonSet. */
#include <inttypes.h>

#include "deploy.h"
#include "wattle/json/yaml.h"

#define TEMPLATE_HASH POWER_GROUP "/template-hash"

/*
 * The selector is KPM's, because a DaemonSet's cannot change and ours replaces it in place.
 * The supervisor needs SETUID, SETGID and KILL, and writing idle states needs SYS_ADMIN. Sysfs is
 * mounted away from /sys, which the container runtime protects by path.
 */
static const char built_in[] =
    "spec:\n"
    "  selector: {matchLabels: {name: " AGENT_POD_NAME_LABEL "}}\n"
    "  template:\n"
    "    metadata: {labels: {name: " AGENT_POD_NAME_LABEL "}}\n"
    "    spec:\n"
    "      serviceAccountName: intel-power-node-agent\n"
    "      priorityClassName: system-node-critical\n"
    "      tolerations: [{operator: Exists}]\n"
    "      securityContext: {runAsUser: 0, seccompProfile: {type: RuntimeDefault}}\n"
    "      containers:\n"
    "      - name: power-node-agent\n"
    "        command: [/nodeagent]\n"
    "        args: [--host-root=/host]\n"
    "        env: [{name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]\n"
    "        ports: [{name: metrics, containerPort: 10001}]\n"
    "        livenessProbe: {httpGet: {path: /healthz, port: metrics}}\n"
    "        readinessProbe: {httpGet: {path: /readyz, port: metrics}}\n"
    "        resources: {requests: {cpu: 10m, memory: 32Mi}}\n"
    "        securityContext:\n"
    "          readOnlyRootFilesystem: true\n"
    "          capabilities: {drop: [ALL], add: [SETUID, SETGID, KILL, SYS_ADMIN]}\n"
    "        volumeMounts:\n"
    "        - {name: cpu, mountPath: /host/sys/devices/system/cpu}\n"
    "        - {name: pod-resources, mountPath: /host/var/lib/kubelet/pod-resources, readOnly: "
    "true}\n"
    "        - {name: run, mountPath: /run/wattle}\n"
    "        - {name: state, mountPath: /var/lib/wattle}\n"
    "      volumes:\n"
    "      - {name: cpu, hostPath: {path: /sys/devices/system/cpu}}\n"
    "      - {name: pod-resources, hostPath: {path: /var/lib/kubelet/pod-resources}}\n"
    "      - {name: run, hostPath: {path: /run/wattle, type: DirectoryOrCreate}}\n"
    "      - {name: state, hostPath: {path: /var/lib/wattle, type: DirectoryOrCreate}}\n";

static json_t *built_in_template(const struct options *options)
{
    AUTO_JSON json_t *documents = NULL;
    struct error err;

    yaml_parse(built_in, sizeof built_in - 1, &documents, &err);
    json_t *manifest = check_alloc(json_array_get(documents, 0));
    json_t *container = json_array_get(json_at(manifest, "spec.template.spec.containers"), 0);
    json_object_set_new(container, "image", json_string("wattle:" WATTLE_VERSION));
    json_array_append_new(json_at(container, "args"),
                          json_sprintf("--namespace=%s", options->namespace));
    return json_incref(manifest);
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

    /* The server fills in defaults, so a hash tells better than a comparison whether it is ours. */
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
