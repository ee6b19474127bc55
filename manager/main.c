#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands/commands.h"
#include "daemon.h"
#include "wattle/log.h"

static int run_daemon(const struct daemon *daemon, const struct options *options)
{
    /* zap's names too, for KPM's manifests. Its numbers count up to more detail. */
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
    return run_daemon(&agent_daemon, options);
}

static int command_operator(const struct options *options)
{
    return run_daemon(&operator_daemon, options);
}

static const struct command commands[] = {
    { COMMAND_AGENT, "agent", "nodeagent", command_agent, NULL, "Tune this node's CPUs",
      "Follows power.intel.com/v1 objects in a cluster, or in a directory." },
    { COMMAND_OPERATOR, "operator", "manager", command_operator, NULL,
      "Run the agents and report on them",
      "Keeps the DaemonSet, the PowerNodes, the base profiles and each object's status." },
    { COMMAND_STATUS, "status", NULL, command_status, NULL, "Show what is in force on this node",
      "Exits with 1 if the plan is not applied, or the agent is not running." },
    { COMMAND_EXPLAIN, "explain", NULL, command_explain, "CPU|NAMESPACE/POD",
      "Show why a CPU or a pod has its settings",
      "Exits with 1 if the CPU is not online, or the pod holds no tuned CPU." },
    { COMMAND_PLAN, "plan", NULL, command_plan, NULL,
      "Show the writes that manifests would cause here",
      "Changes nothing. Exits with 1 if the manifests have errors." },
    { COMMAND_RESTORE, "restore", NULL, command_restore, NULL, "Put back the original settings",
      "For when no agent is running. Exits with 1 if some could not be put back." },
    { COMMAND_UNINSTALL, "uninstall", NULL, command_uninstall, NULL,
      "Restore every node and remove what the operator made",
      "Leaves your own objects. Exits with 1, naming the nodes, if some are not restored in "
      "time." },
};

static void print_usage(FILE *to)
{
    fprintf(to, "Wattle is a CPU power manager for Kubernetes.\n\nUsage: wattle COMMAND "
                "[FLAG]...\n\nCommands:\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(to, "  %-11s%s\n", commands[i].name, commands[i].summary);
    fprintf(to, "\n`wattle COMMAND --help` lists a command's flags, and `wattle --version` gives "
                "the version.\n"
                "Exit status: 0 yes, 1 no, 2 could not run.\n");
}

static void *allocate_for_json(size_t bytes)
{
    return must(malloc(bytes));
}

static int run(const struct command *command, int argc, char **argv)
{
    struct options options;
    struct error err;

    int result = command_line_parse(command, argc, argv, &options, &err);
    if (result < 0)
        return command_fail("%s; see `wattle %s --help`", err.text, command->name);
    log_identify(command->id & (COMMAND_AGENT | COMMAND_OPERATOR) ? "supervisor" : command->name);
    int status = result > 0 ? EXIT_YES : command->run(&options);
    return fflush(stdout) == 0 ? status
                               : command_fail("cannot write the output: %s", strerror(errno));
}

int main(int argc, char **argv)
{
    const char *first = argc > 1 ? argv[1] : "";

    json_set_alloc_funcs(allocate_for_json, free);
    json_object_seed(0); /* now, while /dev/urandom is still in reach */

    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++)
        if (argc > 0 && command->program && text_equal(basename(argv[0]), command->program))
            return run(command, argc, argv);
    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++)
        if (text_equal(first, command->name))
            return run(command, argc - 1, argv + 1);

    if (text_has_word("--version version", first)) {
        puts("wattle " WATTLE_VERSION);
        return EXIT_YES;
    }
    if (text_has_word("--help -h help", first)) {
        print_usage(stdout);
        return EXIT_YES;
    }
    if (*first)
        return command_fail("unknown command \"%s\"; see `wattle --help`", first);
    print_usage(stderr);
    return EXIT_UNABLE;
}
