#include <gnutls/gnutls.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "commands/cluster/cluster.h"
#include "commands/commands.h"
#include "daemon.h"
#include "wattle/base/log.h"

static int run_daemon(const struct daemon *daemon, const struct options *options)
{
    /* KPM's manifests use zap's levels: its names, and numbers that rise with the detail. */
    static const char *const levels[] = {
        [LOG_LEVEL_DEBUG] = "debug",
        [LOG_LEVEL_INFO] = "info",
        [LOG_LEVEL_WARNING] = "warning warn",
        [LOG_LEVEL_ERROR] = "error panic",
    };
    enum log_level level = 0;
    uint32_t verbosity;

    while (level < COUNT_OF(levels) && !text_has_word(levels[level], options->log_level))
        level++;
    if (text_to_u32(options->log_level, &verbosity))
        level = verbosity >= 5 ? LOG_LEVEL_DEBUG : LOG_LEVEL_INFO;
    if (level == COUNT_OF(levels))
        return command_fail("--log-level: \"%s\" is not debug, info, warning or error",
                            options->log_level);
    log_configure(level, text_equal(options->log_format, "json"));

    mallopt(M_ARENA_MAX, 1); /* or each of ZeroMQ's threads would get a heap of its own */
    return supervise(daemon, options);
}

static int command_agent(const struct options *options)
{
    /*
     * GnuTLS has been set up twice while loading, by itself and by libmicrohttpd. No worker of an
     * agent needs that, and each would fill the holes between its tables, and so copy their pages.
     */
    gnutls_global_deinit();
    gnutls_global_deinit();
    return run_daemon(&agent_daemon, options);
}

static int command_operator(const struct options *options)
{
    return run_daemon(&operator_daemon, options);
}

/* An agent that has run here answers, unless a flag or the program's name says otherwise. */
static bool asks_cluster(const struct options *options)
{
    AUTO_FREE char *table = text_format("%s/" TABLE_DIRECTORY, options->run_dir);

    if (flag_was_given("run-dir"))
        return false;
    return names_a_cluster(options) ||
           text_equal(program_invocation_short_name, "kubectl-wattle") ||
           (access(table, F_OK) < 0 && errno == ENOENT);
}

static int ask_status(const struct options *options)
{
    return asks_cluster(options) ? cluster_status(options) : command_status(options);
}

static int ask_explain(const struct options *options)
{
    return asks_cluster(options) ? cluster_explain(options) : command_explain(options);
}

static const struct command commands[] = {
    { COMMAND_AGENT, "agent", "nodeagent", command_agent, NULL, "Tune this node's CPUs",
      "Follows power.intel.com/v1 objects in a cluster, or in a directory." },
    { COMMAND_OPERATOR, "operator", "manager", command_operator, NULL,
      "Run the agents and report on them",
      "Keeps the DaemonSet, the PowerNodes, the base profiles and each object's status." },
    { COMMAND_DOCTOR, "doctor", NULL, command_doctor, NULL,
      "Report what this machine can do, and what would defeat a policy",
      "Changes nothing. Exits with 1 if something would defeat a policy." },
    { COMMAND_STATUS, "status", NULL, ask_status, NULL,
      "Show what is in force in the cluster, or on this node",
      "Asks this node's agent if there is one, and otherwise the cluster. Exits with 1 if a node\n"
      "or an object is not ready." },
    { COMMAND_TOP, "top", NULL, command_top, NULL,
      "Watch the frequency, watts and limits of sockets, pools and pods",
      "Prints one frame if it is not on a terminal, and then exits with 1 if the agent is not\n"
      "running." },
    { COMMAND_EXPLAIN, "explain", NULL, ask_explain, "CPU|NAMESPACE/POD",
      "Show why a CPU or a pod has its settings",
      "Asks this node's agent if there is one, and otherwise the cluster, where a CPU needs\n"
      "--node. Exits with 1 if it finds no such CPU, or no CPUs of the pod." },
    { COMMAND_PLAN, "plan", NULL, command_plan, NULL,
      "Show the writes that manifests would cause here",
      "Changes nothing. Exits with 1 if the manifests have errors." },
    { COMMAND_VALIDATE, "validate", NULL, command_validate, NULL,
      "Check manifests as the admission webhook would",
      "Needs no cluster. Exits with 1 if the manifests have errors; warnings do not count." },
    { COMMAND_RESTORE, "restore", NULL, command_restore, NULL, "Put back the original settings",
      "For when no agent is running. Exits with 1 if some could not be put back." },
    { COMMAND_UNINSTALL, "uninstall", NULL, command_uninstall, NULL,
      "Restore every node and remove what the operator made",
      "Leaves your own objects. Exits with 1, naming the nodes, if some are not restored in "
      "time." },
    { COMMAND_TOPOLOGY_SHOW, "topology show", NULL, command_topology_show, "[NODE]",
      "Show the nodes' NUMA zones and what is free in them",
      "Reads NodeResourceTopology objects from the cluster or -f. Exits with 1 if there is none." },
    { COMMAND_TOPOLOGY_FIT, "topology fit", NULL, command_topology_fit, "REQUESTS",
      "List the nodes with room for requests such as cpu=4,memory=8Gi",
      "Exits with 1 if no node has room." },
    { COMMAND_TOPOLOGY_PAD, "topology pad", NULL, command_topology_pad, "NODE",
      "Show what to consume so that only so much is left",
      "Without --zone, the first of several zones is left no cpu and no memory, and each other "
      "one\nthe requests. Exits with 1 if a zone has too little." },
    { COMMAND_TOPOLOGY_DIFF, "topology diff", NULL, command_topology_diff, "BEFORE AFTER",
      "Compare what is available in two files, or find the zone that paid",
      "Exits with 1 if they differ; with --consumed, if nothing paid." },
    { COMMAND_TOPOLOGY_WAIT, "topology wait", NULL, command_topology_wait, "BEFORE",
      "Wait until the cluster's zones differ from those in a file",
      "Prints the nodes that changed. Exits with 1 if the time runs out." },
};

/* The second word of a command's name if its first is `family`, else NULL. */
static const char *name_within(const struct command *command, const char *family)
{
    const char *rest = text_after(command->name, family);
    return rest && *rest == ' ' ? rest + 1 : NULL;
}

/* Lists one family of commands, or all commands if `family` is "". */
static void print_usage(FILE *to, const char *family)
{
    fprintf(to, "Wattle is a CPU power manager for Kubernetes.\n\nUsage: wattle COMMAND "
                "[FLAG]...\n\nCommands:\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (!*family || name_within(&commands[i], family))
            fprintf(to, "  %-15s%s\n", commands[i].name, commands[i].summary);
    fprintf(to, "\n`wattle help COMMAND` lists a command's flags, and `wattle --version` gives "
                "the version.\n"
                "Exit status: 0 yes, 1 no, 2 could not run.\n");
}

static void *allocate_for_json(size_t bytes)
{
    return check_alloc(malloc(bytes));
}

static int run(const struct command *command, int argc, char **argv)
{
    struct options options;
    struct error err;

    int result = command_line_parse(command, argc, argv, &options, &err);
    if (result < 0)
        return command_fail("%s; see `wattle %s --help`", err.text, command->name);
    log_identify(command->id & DAEMONS ? "supervisor" : command->name);
    int status = result > 0 ? EXIT_YES : command->run(&options);
    return fflush(stdout) == 0 ? status
                               : command_fail("cannot write the output: %s", strerror(errno));
}

/* Runs a command of two words, such as `topology show`. `argv` starts at the second. */
static int run_within(const char *family, int argc, char **argv)
{
    if (argc == 0) {
        print_usage(stderr, family);
        return EXIT_UNABLE;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *name = name_within(&commands[i], family);
        if (name && text_equal(name, argv[0]))
            return run(&commands[i], argc, argv);
    }
    if (!text_has_word("--help -h help", argv[0]))
        return command_fail("unknown command \"%s %s\"; see `wattle %s --help`", family, argv[0],
                            family);
    print_usage(stdout, family);
    return EXIT_YES;
}

/* `wattle help`, with the words of a command or of a family, or with none. */
static int print_help_on(char **words)
{
    AUTO_BUFFER struct buffer name = { 0 };

    while (*words)
        buffer_join(&name, " ", *words++);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (text_equal(commands[i].name, buffer_text(&name))) {
            command_print_help(&commands[i]);
            return EXIT_YES;
        }
        if (name.length == 0 || name_within(&commands[i], name.data)) {
            print_usage(stdout, buffer_text(&name));
            return EXIT_YES;
        }
    }
    return command_fail("unknown command \"%s\"; see `wattle --help`", name.data);
}

int main(int argc, char **argv)
{
    const char *first = argc > 1 ? argv[1] : "";

    json_set_alloc_funcs(allocate_for_json, free);
    json_object_seed(0); /* before the sandbox hides /dev/urandom */

    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++)
        if (argc > 0 && command->program && text_equal(basename(argv[0]), command->program))
            return run(command, argc, argv);
    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++) {
        if (text_equal(first, command->name))
            return run(command, argc - 1, argv + 1);
        if (name_within(command, first))
            return run_within(first, argc - 2, argv + 2);
    }

    if (text_has_word("--version version", first)) {
        puts("wattle " WATTLE_VERSION);
        return EXIT_YES;
    }
    if (text_has_word("--help -h help", first))
        return print_help_on(argv + 2);
    if (*first)
        return command_fail("unknown command \"%s\"; see `wattle --help`", first);
    print_usage(stderr, "");
    return EXIT_UNABLE;
}
