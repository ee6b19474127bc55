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
#include "flags.def"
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
