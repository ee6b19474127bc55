/* The flags' defaults, and the values that they cannot take. */
#include <ctype.h>
#include <limits.h>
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

/* In lower case, as the kubelet registers it. */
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
    TEXT_PRINT(identity, "%s_%llx", host_name(), (unsigned long long)jitter_ms(UINT32_MAX));
    return identity;
}

struct options options_defaults(const struct command *command)
{
    return (struct options){
        .node_name = from_environment("NODE_NAME"),
        .namespace = "intel-power",
        .host_root = "/",
        .run_dir = "/run/wattle",
        .state_dir = "/var/lib/wattle",
        .metrics_addr = command->id == COMMAND_OPERATOR ? ":8080" : ":10001",
        .slo_namespace = "koordinator-system",
        .slo_name = "slo-controller-config",
        .webhook_koordinator = true,
        .webhook_nodes = true,
        .watch_slo_config = true,
        .workers = "*",
        .originals = "found",
        .energy_period_ms = 5000,
        .timeout_s = 240,
        .wait_ms = 30000,
        .log_format = "text",
        .log_level = "info",
        .output = "text",
        .runtime_endpoint = "/run/containerd/containerd.sock",
        .checkpoint_grace_ms = 7200000,
        .config_ttl_ms = 15000,
        .skip_failed_load = true,
        .runtime_sync_ms = 30000,
        .kubelet_sync_ms = 30000,
        .kubelet_max_rate = 40,
        .kubelet_burst = 5,
        .reclaim_period_ms = 5000,
        .advice_ttl_ms = 30000,
    };
}

static int settle_advisor_flags(struct options *out, struct error *err)
{
    static const char *const usual[] = { CPU_ADVISOR_SOCKET, CPU_PLUGIN_SOCKET, PLUGIN_DIRECTORY };
    static char defaults[COUNT_OF(usual)][PATH_MAX];
    const char **paths[] = { &out->cpu_advisor_socket, &out->cpu_plugin_socket, &out->plugin_dir };

    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        snprintf(defaults[i], PATH_MAX, "%s%s%s", out->host_root,
                 text_ends_with(out->host_root, "/") ? "" : "/", usual[i]);
        out->advisor |= *paths[i] != NULL;
        *paths[i] = *paths[i] ? *paths[i] : defaults[i];
    }
    if (out->advisor_toggle)
        out->advisor = text_equal(out->advisor_toggle, "true");
    return text_equal(out->cpu_advisor_socket, out->cpu_plugin_socket)
               ? error_set(err, EINVAL, "--cpu-plugin-sock-abs-path: that is the advisor's socket")
               : 0;
}

void options_complete(struct options *out)
{
    const char *socket = text_after(out->runtime_endpoint, "unix://");

    if (socket)
        out->runtime_endpoint = socket;
    if (!out->checkpoint_dir)
        out->checkpoint_dir = out->state_dir;
    if (!out->manifests && !out->files[0] && !out->kubeconfig)
        out->kubeconfig = from_environment("KUBECONFIG");
    if (out->leader_election)
        out->identity = new_identity();
    if (!out->on_exit)
        out->on_exit = out->manifests ? "restore" : "keep";
    if (!out->node_name)
        out->node_name = host_name();
}

static int check_flags(const struct command *command, const struct options *options,
                       struct error *err)
{
    if (options->manifests && options->kubeconfig)
        return error_set(err, EINVAL, "--manifests and --kubeconfig exclude each other");
    if (options->files[0] && options->kubeconfig)
        return error_set(err, EINVAL, "--filename and --kubeconfig exclude each other");
    /* In a longer time, a counter could wrap twice. */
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
        !options->webhook_cert_dir)
        return error_set(err, EINVAL, "--webhook-addr needs --webhook-cert-dir");
    return settings_check_flags(options, err);
}

int options_settle(const struct command *command, struct options *out, struct error *err)
{
    return check_flags(command, out, err) < 0 ? -err->code : settle_advisor_flags(out, err);
}
