/* The flags' computed defaults, and the values that they cannot take. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "command_line.h"
#include "wattle/model/settings.h"

static const char *from_environment(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* In lower case, as the kubelet registers the node. */
static const char *host_name(void)
{
    static char name[NAME_BYTES];

    gethostname(name, sizeof name - 1);
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return name;
}

/* Made before the fork, so that a restarted worker still holds its supervisor's lease. */
static const char *new_identity(void)
{
    static char identity[NAME_BYTES + 32];
    TEXT_PRINT(identity, "%s_%x", host_name(), (unsigned)random_u64());
    return identity;
}

/* Naming either kind of file replaces both defaults, since those are of one distribution. */
static void complete_kubelet_files(struct options *out)
{
    static const char *const configs[] = { "/var/lib/kubelet/config.yaml",
                                           "/etc/kubernetes/kubelet.conf.d" };
    static const char *const flags[] = { "/var/lib/kubelet/kubeadm-flags.env",
                                         "/etc/default/kubelet", "/etc/sysconfig/kubelet" };

    if (out->kubelet_configs[0] || out->kubelet_flags[0])
        return;
    memcpy((void *)out->kubelet_configs, (const void *)configs, sizeof configs);
    memcpy((void *)out->kubelet_flags, (const void *)flags, sizeof flags);
}

void options_complete(const struct command *command, struct options *out)
{
    static char webhook_secret[NAME_BYTES];
    const char *socket = text_after(out->runtime_endpoint, "unix://");

    if (socket)
        out->runtime_endpoint = socket;
    if (!out->checkpoint_dir)
        out->checkpoint_dir = out->state_dir;
    if ((command->id & DAEMONS) && !out->manifests && !out->kubeconfig)
        out->kubeconfig = from_environment("KUBECONFIG");
    complete_kubelet_files(out);
    if (out->webhook_service) {
        TEXT_PRINT(webhook_secret, "%s" WEBHOOK_SECRET_SUFFIX, out->webhook_service);
        out->webhook_secret = webhook_secret;
    }
    if (out->leader_election)
        out->identity = new_identity();
    if (!out->on_exit)
        out->on_exit = out->manifests ? "restore" : "keep";
    if (!out->node_name)
        out->node_name = from_environment("NODE_NAME");
    if (!out->node_name)
        out->node_name = host_name();
    out->advisor = out->advisor_toggle
                       ? text_equal(out->advisor_toggle, "true")
                       : out->cpu_advisor_socket || out->cpu_plugin_socket || out->plugin_dir;
}

bool names_a_cluster(const struct options *options)
{
    return options->kubeconfig || options->context || options->node || flag_was_given("namespace");
}

int options_check(const struct command *command, const struct options *options, struct error *err)
{
    if (options->manifests && options->kubeconfig)
        return error_set(err, EINVAL, "--manifests and --kubeconfig exclude each other");
    if (options->files[0] && options->kubeconfig)
        return error_set(err, EINVAL, "--filename and --kubeconfig exclude each other");
    /* In a longer period, an energy counter could wrap twice. */
    if (options->energy_period_ms < 10 || options->energy_period_ms > 60000)
        return error_set(err, EINVAL, "--energy-period: expected a time from 10ms to 1m");
    if (command->id == COMMAND_AGENT && !options->manifests && !is_object_name(options->node_name))
        return error_set(err, EINVAL, "--node-name: \"%s\" cannot be the name of a Node",
                         options->node_name);
    if (!is_object_name(options->namespace) || strlen(options->namespace) >= LABEL_BYTES)
        return error_set(err, EINVAL, "--namespace: \"%s\" cannot be the name of one",
                         options->namespace);
    if (*options->runtime_endpoint != '/')
        return error_set(err, EINVAL, "--remote-runtime-endpoint: expected unix:///PATH");
    if (options->kubelet_port > UINT16_MAX)
        return error_set(err, EINVAL, "--kubelet-read-only-port: expected a port, or 0");
    if (options->kubelet_max_rate == 0 || options->kubelet_burst == 0)
        return error_set(err, EINVAL, "--kubelet-pod-cache-sync-%s: expected 1 or more",
                         options->kubelet_burst ? "max-rate" : "burst-bulk");
    if (!is_object_name(options->slo_namespace) || !is_object_name(options->slo_name))
        return error_set(err, EINVAL,
                         "--config-namespace, --slo-config-name: %s/%s cannot name a ConfigMap",
                         options->slo_namespace, options->slo_name);
    if (options->webhook_addr && !text_equal(options->webhook_addr, "0") &&
        !options->webhook_cert_dir == !options->webhook_service)
        return error_set(err, EINVAL,
                         "--webhook-addr needs --webhook-cert-dir or --webhook-service, not both");
    if ((options->webhook_service && !is_label_value(options->webhook_service)) ||
        (options->metrics_secret && !is_object_name(options->metrics_secret)))
        return error_set(err, EINVAL, "--webhook-service, --metrics-secret: expected a name");
    if ((command->id & ASKERS) && flag_was_given("run-dir") && names_a_cluster(options))
        return error_set(err, EINVAL,
                         "--run-dir is for this node's agent, and excludes --kubeconfig, "
                         "--context, --namespace and --node");
    if (text_equal(options->cpu_advisor_socket, options->cpu_plugin_socket))
        return error_set(err, EINVAL, "--cpu-plugin-sock-abs-path: that is the advisor's socket");
    return settings_check_flags(options, err);
}
