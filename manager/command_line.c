#include "command_line.h"

#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "wattle/quantity.h"
#include "wattle/settings.h"

#define CPU_ADVISOR_SOCKET "var/lib/katalyst/qrm_advisor/cpu_advisor.sock"
#define CPU_PLUGIN_SOCKET "var/lib/katalyst/qrm_advisor/cpu_plugin.sock"
#define PLUGIN_DIRECTORY "var/lib/katalyst/plugin-socks"

enum {
    DAEMONS = COMMAND_AGENT | COMMAND_OPERATOR,
    PRINTERS = COMMAND_STATUS | COMMAND_TOP | COMMAND_EXPLAIN | COMMAND_PLAN | COMMAND_RESTORE,
    ON_MACHINE = COMMAND_AGENT | COMMAND_PLAN | COMMAND_RESTORE,
    QUERIES = COMMAND_TOPOLOGY_SHOW | COMMAND_TOPOLOGY_FIT | COMMAND_TOPOLOGY_PAD,
    TOPOLOGY = QUERIES | COMMAND_TOPOLOGY_DIFF | COMMAND_TOPOLOGY_WAIT,
    ADMITTERS = COMMAND_OPERATOR | COMMAND_VALIDATE,
    FIRST_LONG_ONLY = 256,
    NS_PER_MS = 1000000,
};

static const struct flag {
    const char *name;
    char letter;
    unsigned commands;
    enum {
        TEXT,
        PATH,
        CHOICE,
        LIST,     /* may be repeated */
        SWITCH,   /* a bool */
        TOGGLE,   /* a switch that is kept as text, to tell "false" from "not given" */
        NUMBER,   /* a uint32_t */
        DURATION, /* an int64_t of milliseconds, above 0 */
    } type;
    size_t offset;
    const char *value; /* what the help calls it; for a choice, the choices */
    const char *help;  /* NULL for another name of the flag before */
} flags[] = {
#define AT(member) offsetof(struct options, member)
    { "filename", 'f', COMMAND_PLAN | COMMAND_VALIDATE | QUERIES, LIST, AT(files), "PATH",
      "a manifest, a directory of them, or - for standard input" },
    { "defaults", 0, COMMAND_RESTORE, SWITCH, AT(defaults), NULL,
      "then also reset limits, governor, EPP, idle states and uncore to the hardware's defaults" },
    { "output", 'o', PRINTERS | COMMAND_VALIDATE | TOPOLOGY, CHOICE, AT(output), "text|json",
      "the format (default text)" },
    { "kubeconfig", 0, DAEMONS | COMMAND_UNINSTALL | QUERIES | COMMAND_TOPOLOGY_WAIT, PATH,
      AT(kubeconfig), "FILE",
      "how to reach the cluster (default $KUBECONFIG, else the pod's own account)" },
    { "manifests", 0, COMMAND_AGENT, PATH, AT(manifests), "DIR",
      "no cluster: follow the YAML and JSON files in DIR" },
    { "node-name", 0, COMMAND_AGENT | COMMAND_PLAN, TEXT, AT(node_name), "NAME",
      "this node (default $NODE_NAME, else the host name)" },
    { "namespace", 0, DAEMONS | COMMAND_UNINSTALL | COMMAND_PLAN | COMMAND_VALIDATE, TEXT,
      AT(namespace), "NAME", "where the power objects are (default intel-power)" },
    { "host-root", 0, ON_MACHINE | COMMAND_TOP, PATH, AT(host_root), "DIR",
      "prefix of sys/, proc/, dev/ and var/lib/kubelet/ (default /)" },
    { "run-dir", 0, DAEMONS | (PRINTERS & ~COMMAND_PLAN), PATH, AT(run_dir), "DIR",
      "the table, sockets, journal and lock (default /run/wattle)" },
    { "state-dir", 0, COMMAND_AGENT, PATH, AT(state_dir), "DIR",
      "last good settings, which outlive a boot (default /var/lib/wattle)" },
    { "locking-file", 0, COMMAND_AGENT, PATH, AT(locking_file), "FILE",
      "a lock to hold besides the run directory's; a second agent waits for both" },
    { "checkpoint-manager-directory", 0, COMMAND_AGENT, PATH, AT(checkpoint_dir), "DIR",
      "where the policy is kept, for a start while the API is down (default the state directory)" },
    { "config-checkpoint-grace-time", 0, COMMAND_AGENT, DURATION, AT(checkpoint_grace_ms), "TIME",
      "how old that checkpoint may be (default 2h)" },
    { "config-ttl", 0, COMMAND_AGENT, DURATION, AT(config_ttl_ms), "TIME",
      "the time between reads of objects that cannot be watched (default 15s)" },
    { "config-skip-failed-dynamic-update", 0, COMMAND_AGENT, SWITCH, AT(skip_failed_load), NULL,
      "go on if the first load of the policy fails; =false exits instead (default true)" },
    { "kubelet-read-only-port", 0, COMMAND_AGENT, NUMBER, AT(kubelet_port), "PORT",
      "where to get the pods while the API is down, and with --manifests (default 0, off)" },
    { "allow-msr", 0, ON_MACHINE, SWITCH, AT(allow_msr), NULL,
      "set the uncore through MSR 0x620 where its driver is missing" },
    { "on-exit", 0, COMMAND_AGENT, CHOICE, AT(on_exit), "keep|restore",
      "what becomes of the tuning (default keep; restore with --manifests)" },
    { "originals", 0, COMMAND_AGENT, CHOICE, AT(originals), "found|defaults",
      "what a new journal takes for the originals; defaults is for taking over from KPM (default "
      "found)" },
    { "energy-period", 0, COMMAND_AGENT, DURATION, AT(energy_period_ms), "DURATION",
      "how often to read the energy counters and share them out, from 10ms to 1m (default 5s)" },
    { "default-cpu-policy", 0, COMMAND_AGENT, CHOICE, AT(default_cpu_policy),
      "none|exclusive|numa|immovable",
      "how to pin a pod that does not say, where pinning is on (default exclusive)" },
    { "remote-runtime-endpoint", 0, COMMAND_AGENT, TEXT, AT(runtime_endpoint), "SOCKET",
      "the container runtime, for pinning (default unix:///run/containerd/containerd.sock)" },
    { "runtime-pod-cache-sync-period", 0, COMMAND_AGENT, DURATION, AT(runtime_sync_ms), "TIME",
      "how often to list the containers while no pod changes (default 30s)" },
    { "kubelet-pod-cache-sync-period", 0, COMMAND_AGENT, DURATION, AT(kubelet_sync_ms), "TIME",
      "how often to ask the kubelet while no pod changes (default 30s)" },
    { "kubelet-pod-cache-sync-max-rate", 0, COMMAND_AGENT, NUMBER, AT(kubelet_max_rate), "CALLS",
      "the most calls a second to the kubelet (default 40)" },
    { "kubelet-pod-cache-sync-burst-bulk", 0, COMMAND_AGENT, NUMBER, AT(kubelet_burst), "CALLS",
      "how many calls may run ahead of that rate (default 5)" },
    { "enable-reclaim", 0, COMMAND_AGENT, TOGGLE, AT(enable_reclaim), NULL,
      "advertise the CPU and memory that pods leave idle" },
    { "reserved-resource-for-report", 0, COMMAND_AGENT, TEXT, AT(reserved_for_report), "LIST",
      "what to take off the advertised figures (default cpu=0,memory=0)" },
    { "min-reclaimed-resource-for-report", 0, COMMAND_AGENT, TEXT, AT(min_for_report), "LIST",
      "the least to advertise (default cpu=4,memory=5Gi)" },
    { "reserved-resource-for-allocate", 0, COMMAND_AGENT, TEXT, AT(reserved_for_allocate), "LIST",
      "what ordinary pods keep beyond their measured use (default cpu=4,memory=5Gi)" },
    { "min-reclaimed-resource-for-allocate", 0, COMMAND_AGENT, TEXT, AT(min_for_allocate), "LIST",
      "the least that is left for reclaimed pods (default cpu=4,memory=5Gi)" },
    { "reclaim-period", 0, COMMAND_AGENT, DURATION, AT(reclaim_period_ms), "TIME",
      "how often reclaim measures; its warm-up and its reports take six periods each (default "
      "5s)" },
    { "cpu-resource-plugin-advisor", 0, COMMAND_AGENT, TOGGLE, AT(advisor_toggle), NULL,
      "take advice on the pools (default on if one of the next three is given)" },
    { "cpu-advisor-sock-abs-path", 0, COMMAND_AGENT, PATH, AT(cpu_advisor_socket), "SOCKET",
      "where an advisor listens (default HOST-ROOT/" CPU_ADVISOR_SOCKET ")" },
    { "cpu-plugin-sock-abs-path", 0, COMMAND_AGENT, PATH, AT(cpu_plugin_socket), "SOCKET",
      "where to listen for advisors (default HOST-ROOT/" CPU_PLUGIN_SOCKET ")" },
    { "plugin-registration-dir", 0, COMMAND_AGENT, PATH, AT(plugin_dir), "DIR",
      "where further advisors put their sockets (default HOST-ROOT/" PLUGIN_DIRECTORY ")" },
    { "advice-ttl", 0, COMMAND_AGENT, DURATION, AT(advice_ttl_ms), "TIME",
      "how long advice lasts unless it is repeated (default 30s)" },
    { "enable-leader-election", 0, COMMAND_OPERATOR, SWITCH, AT(leader_election), NULL,
      "let only the replica that holds the Lease write" },
    { "operator", 0, COMMAND_UNINSTALL, TEXT, AT(operator_name), "NAME",
      "the operator's Deployment, to delete first; without it, stop the operator yourself" },
    { "timeout", 0, COMMAND_UNINSTALL, TEXT, AT(timeout), "SECONDS",
      "how long to wait in all (default 240)" },
    { "group", 0, TOPOLOGY, CHOICE, AT(group), "k8s|crane",
      "read only this API group (default both, and k8s for a node that is in both)" },
    { "max-allocatable", 0, COMMAND_TOPOLOGY_SHOW, TEXT, AT(max_allocatable), "RESOURCE",
      "print only the most of it that one zone has" },
    { "policy", 0, COMMAND_TOPOLOGY_FIT, LIST, AT(policies), "POLICY",
      "only nodes with this policy, such as single-numa-node or RestrictedPodLevel; may be "
      "repeated" },
    { "zones", 0, COMMAND_TOPOLOGY_FIT, TEXT, AT(zones), "N", "only nodes with exactly N zones" },
    { "leave", 0, COMMAND_TOPOLOGY_PAD, TEXT, AT(leave), "REQUESTS",
      "what is to stay available, such as cpu=2,memory=4Gi (required)" },
    { "zone", 0, COMMAND_TOPOLOGY_PAD, TEXT, AT(zone), "ZONE",
      "pad only the zone of this name or number" },
    { "consumed", 0, COMMAND_TOPOLOGY_DIFF, TEXT, AT(consumed), "REQUESTS",
      "print the zone that lost at least this much" },
    { "qos", 0, COMMAND_TOPOLOGY_DIFF, TEXT, AT(qos), "CLASS",
      "the consumer's; Burstable and BestEffort leave out cpu and memory (default Guaranteed)" },
    { "scope", 0, COMMAND_TOPOLOGY_FIT | COMMAND_TOPOLOGY_DIFF, CHOICE, AT(scope), "zone|node",
      "hold the requests against single zones, or a node's totals (default zone)" },
    { "timeout", 0, COMMAND_TOPOLOGY_WAIT, DURATION, AT(wait_ms), "DURATION",
      "how long to wait, such as 90s or 5m (default 30s)" },
    { "agent-image", 0, COMMAND_OPERATOR, TEXT, AT(agent_image), "IMAGE",
      "the agents' image (default the template's, else wattle:" WATTLE_VERSION ")" },
    { "webhook-addr", 0, COMMAND_OPERATOR, TEXT, AT(webhook_addr), "ADDRESS",
      "serves the admission webhook, over TLS (default none)" },
    { "webhook-cert-dir", 0, COMMAND_OPERATOR, PATH, AT(webhook_cert_dir), "DIR",
      "holds the webhook's tls.crt and tls.key" },
    { "config-namespace", 0, ADMITTERS, TEXT, AT(slo_namespace), "NAME",
      "where Koordinator's SLO ConfigMap is (default koordinator-system)" },
    { "slo-config-name", 0, ADMITTERS, TEXT, AT(slo_name), "NAME",
      "the name of that ConfigMap (default slo-controller-config)" },
    { "watch-slo-config", 0, COMMAND_OPERATOR, SWITCH, AT(watch_slo_config), NULL,
      "follow that ConfigMap, so that the webhook can check Nodes against it (default true)" },
    { "node-strategy-name-need-check", 0, ADMITTERS, SWITCH, AT(check_strategy_names), NULL,
      "deny node strategies that have no name, or the same one" },
    { "metrics-addr", 0, DAEMONS, TEXT, AT(metrics_addr), "ADDRESS",
      "serves /metrics, /healthz and /readyz; 0 for none (default :10001, operator :8080)" },
    { "workers", 0, DAEMONS, TEXT, AT(workers), "LIST",
      "reconcilers to run: *, NAME, -NAME or NAME=REPLICAS; a name's first mention wins (default "
      "*)" },
    { "agents", 0, DAEMONS, TEXT, AT(workers), "LIST", NULL },
    { "log-format", 0, DAEMONS, CHOICE, AT(log_format), "text|json",
      "one line a record in either (default text)" },
    { "log-level", 0, DAEMONS, TEXT, AT(log_level), "LEVEL",
      "debug, info, warning or error; a number from 5 up means debug (default info)" },
    { "zap-log-level", 0, DAEMONS, TEXT, AT(log_level), "LEVEL", NULL },
#undef AT
};

static void print_help(const struct command *command)
{
    printf("Usage: wattle %s [FLAG]...%s%s\n\n%s.\n%s\n\nFlags:\n", command->name,
           command->operands ? " " : "", command->operands ? command->operands : "",
           command->summary, command->details);
    for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        if (!(flag->commands & command->id))
            continue;
        printf("  ");
        if (flag->letter)
            printf("-%c, ", flag->letter);
        printf("--%s%s%s\n", flag->name, flag->value ? " " : "", flag->value ? flag->value : "");
        if (flag->help)
            printf("      %s\n", flag->help);
        else
            printf("      the same as --%s\n", flag[-1].name);
    }
    printf("  -h, --help\n      this text\n");
}

static bool is_switch(const struct flag *flag)
{
    return flag->type == SWITCH || flag->type == TOGGLE;
}

static bool is_choice(const char *choices, const char *value)
{
    AUTO_FREE char *all = text_format("|%s|", choices);
    AUTO_FREE char *one = text_format("|%s|", value);
    return !strchr(value, '|') && strstr(all, one);
}

static int set_duration(const char *value, int64_t *ms, struct error *err)
{
    int64_t ns;

    if (!duration_parse(value, &ns) || ns < NS_PER_MS)
        return error_set(err, EINVAL,
                         "expected a time from 1ms up, such as 30s or 2h, found \"%s\"", value);
    *ms = ns / NS_PER_MS;
    return 0;
}

static int set_flag(const struct flag *flag, const char *value, struct options *out,
                    struct error *err)
{
    void *member = (char *)out + flag->offset;
    const char **text = member;
    const char *choices = is_switch(flag)        ? "true|false"
                          : flag->type == CHOICE ? flag->value
                                                 : NULL;

    value = value ? value : "true";
    if (!*value && flag->offset != offsetof(struct options, workers))
        return error_set(err, EINVAL, "the value is empty");
    if (choices && !is_choice(choices, value))
        return error_set(err, EINVAL, "expected %s, found \"%s\"", choices, value);

    switch (flag->type) {
    case SWITCH:
        *(bool *)member = text_equal(value, "true");
        return 0;
    case NUMBER:
        return text_to_u32(value, member)
                   ? 0
                   : error_set(err, EINVAL, "expected a whole number, found \"%s\"", value);
    case DURATION:
        return set_duration(value, member, err);
    default:
        while (flag->type == LIST && *text)
            if (++text == (const char **)member + MAX_REPEATS)
                return error_set(err, EINVAL, "given more than %d times", MAX_REPEATS);
        *text = value;
        return 0;
    }
}

static const struct flag *flag_for(int code)
{
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (code == (flags[i].letter ? flags[i].letter : FIRST_LONG_ONLY + (int)i))
            return &flags[i];
    return NULL;
}

/* `usage` has a word for each, in brackets if it may be left out. */
static int read_operands(const char *usage, char **rest, struct options *out, struct error *err)
{
    for (const char **operand = out->operands; usage && *usage; operand++) {
        int length = (int)strcspn(usage, " ");
        if (!*rest && *usage != '[')
            return error_set(err, EINVAL, "expected %.*s", length, usage);
        *operand = *rest ? *rest++ : NULL;
        usage += length + (usage[length] == ' ');
    }
    return *rest ? error_set(err, EINVAL, "unexpected argument \"%s\"", *rest) : 0;
}

static int read_flags(const struct command *command, int argc, char **argv, struct options *out,
                      struct error *err)
{
    struct option known[COUNT_OF(flags) + 2] = { { "help", no_argument, NULL, 'h' } };
    size_t count = 1;

    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (flags[i].commands & command->id)
            known[count++] =
                (struct option){ flags[i].name,
                                 is_switch(&flags[i]) ? optional_argument : required_argument, NULL,
                                 flags[i].letter ? flags[i].letter : FIRST_LONG_ONLY + (int)i };

    optind = 0;
    for (int code; (code = getopt_long(argc, argv, ":hf:o:", known, NULL)) != -1;) {
        const struct flag *flag = flag_for(code);
        if (code == 'h') {
            print_help(command);
            return 1;
        }
        if (code == ':')
            return error_set(err, EINVAL, "%s needs a value", argv[optind - 1]);
        if (flag && !(flag->commands & command->id))
            return error_set(err, EINVAL, "unknown flag -%c", flag->letter);
        if (!flag)
            return error_set(err, EINVAL, "unknown flag %s", argv[optind - 1]);
        if (set_flag(flag, optarg, out, err) < 0)
            return error_wrap(err, "--%s", flag->name);
    }

    return read_operands(command->operands, argv + optind, out, err);
}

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

/* The daemons change directory. */
static int make_paths_absolute(struct options *out, struct error *err)
{
    static char absolute[COUNT_OF(flags)][PATH_MAX];
    char here[PATH_MAX];

    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        const char **path = (const char **)((char *)out + flags[i].offset);
        if (flags[i].type != PATH || !*path || **path == '/')
            continue;
        if (!getcwd(here, sizeof here) ||
            snprintf(absolute[i], PATH_MAX, "%s/%s", here, *path) >= PATH_MAX)
            return error_set(err, ENAMETOOLONG, "--%s: cannot make the path absolute",
                             flags[i].name);
        *path = absolute[i];
    }
    return 0;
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

static int check_node_flags(struct options *out, struct error *err)
{
    const char *socket = text_after(out->runtime_endpoint, "unix://");

    out->runtime_endpoint = socket ? socket : out->runtime_endpoint;
    if (*out->runtime_endpoint != '/')
        return error_set(err, EINVAL, "--remote-runtime-endpoint: expected unix:///PATH");
    if (!out->checkpoint_dir)
        out->checkpoint_dir = out->state_dir;
    if (out->kubelet_port > UINT16_MAX)
        return error_set(err, EINVAL, "--kubelet-read-only-port: expected a port, or 0");
    if (out->kubelet_max_rate == 0 || out->kubelet_burst == 0)
        return error_set(err, EINVAL, "--kubelet-pod-cache-sync-%s: expected 1 or more",
                         out->kubelet_burst ? "max-rate" : "burst-bulk");
    if (!is_object_name(out->slo_namespace) || !is_object_name(out->slo_name))
        return error_set(err, EINVAL,
                         "--config-namespace, --slo-config-name: %s/%s cannot name a ConfigMap",
                         out->slo_namespace, out->slo_name);
    if (out->webhook_addr && !text_equal(out->webhook_addr, "0") && !out->webhook_cert_dir)
        return error_set(err, EINVAL, "--webhook-addr needs --webhook-cert-dir");
    return settings_check_flags(out, err);
}

int command_line_parse(const struct command *command, int argc, char **argv, struct options *out,
                       struct error *err)
{
    *out = (struct options){
        .node_name = from_environment("NODE_NAME"),
        .namespace = "intel-power",
        .host_root = "/",
        .run_dir = "/run/wattle",
        .state_dir = "/var/lib/wattle",
        .metrics_addr = command->id == COMMAND_OPERATOR ? ":8080" : ":10001",
        .slo_namespace = "koordinator-system",
        .slo_name = "slo-controller-config",
        .watch_slo_config = true,
        .workers = "*",
        .originals = "found",
        .energy_period_ms = 5000,
        .timeout = "240",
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
    int result = read_flags(command, argc, argv, out, err);
    if (result != 0)
        return result;

    if (out->manifests && out->kubeconfig)
        return error_set(err, EINVAL, "--manifests and --kubeconfig exclude each other");
    if (out->files[0] && out->kubeconfig)
        return error_set(err, EINVAL, "--filename and --kubeconfig exclude each other");
    /* In a longer time, a counter could wrap twice. */
    if (out->energy_period_ms < 10 || out->energy_period_ms > 60000)
        return error_set(err, EINVAL, "--energy-period: expected a time from 10ms to 1m");
    if (!out->manifests && !out->kubeconfig)
        out->kubeconfig = from_environment("KUBECONFIG");
    if (out->leader_election)
        out->identity = new_identity();
    if (!out->on_exit)
        out->on_exit = out->manifests ? "restore" : "keep";
    if (!out->node_name)
        out->node_name = host_name();
    if (command->id == COMMAND_AGENT && !out->manifests && !is_object_name(out->node_name))
        return error_set(err, EINVAL, "--node-name: \"%s\" cannot be the name of a Node",
                         out->node_name);
    if (!is_object_name(out->namespace) || strlen(out->namespace) >= LABEL_BYTES)
        return error_set(err, EINVAL, "--namespace: \"%s\" cannot be the name of one",
                         out->namespace);
    if (check_node_flags(out, err) < 0 || make_paths_absolute(out, err) < 0)
        return -err->code;
    return settle_advisor_flags(out, err);
}
