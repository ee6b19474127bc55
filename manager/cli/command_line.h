/* Commands and their flags. */
#pragma once

#include "wattle/base/error.h"
#include "wattle/model/options.h"

enum exit_status {
    EXIT_YES,
    EXIT_NO,
    EXIT_UNABLE,
};

enum command_id {
    COMMAND_AGENT = 1 << 0,
    COMMAND_OPERATOR = 1 << 1,
    COMMAND_STATUS = 1 << 2,
    COMMAND_TOP = 1 << 3,
    COMMAND_EXPLAIN = 1 << 4,
    COMMAND_PLAN = 1 << 5,
    COMMAND_VALIDATE = 1 << 6,
    COMMAND_RESTORE = 1 << 7,
    COMMAND_UNINSTALL = 1 << 8,
    COMMAND_TOPOLOGY_SHOW = 1 << 9,
    COMMAND_TOPOLOGY_FIT = 1 << 10,
    COMMAND_TOPOLOGY_PAD = 1 << 11,
    COMMAND_TOPOLOGY_DIFF = 1 << 12,
    COMMAND_TOPOLOGY_WAIT = 1 << 13,
    COMMAND_DOCTOR = 1 << 14,

    DAEMONS = COMMAND_AGENT | COMMAND_OPERATOR,
    PRINTERS = COMMAND_STATUS | COMMAND_TOP | COMMAND_EXPLAIN | COMMAND_PLAN | COMMAND_RESTORE,
    ON_MACHINE = COMMAND_AGENT | COMMAND_PLAN | COMMAND_RESTORE,
    QUERIES = COMMAND_TOPOLOGY_SHOW | COMMAND_TOPOLOGY_FIT | COMMAND_TOPOLOGY_PAD,
    TOPOLOGY = QUERIES | COMMAND_TOPOLOGY_DIFF | COMMAND_TOPOLOGY_WAIT,
    ASKERS = COMMAND_STATUS | COMMAND_EXPLAIN,
    CLIENTS = ASKERS | COMMAND_UNINSTALL | QUERIES | COMMAND_TOPOLOGY_WAIT,
    ADMITTERS = COMMAND_OPERATOR | COMMAND_VALIDATE,
};

struct command {
    enum command_id id;
    const char *name;    /* one word, or two */
    const char *program; /* KPM's binary: a link of this name runs the command */
    int (*run)(const struct options *options);
    const char *operands; /* as the usage line shows them; NULL if it takes none */
    const char *summary, *details;
};

/* `argv` starts at the name's last word. Returns 1 if it printed the help. */
int command_line_parse(const struct command *command, int argc, char **argv, struct options *out,
                       struct error *err);

/* Whether the command line that was parsed last had this flag. */
bool flag_was_given(const char *name);

void command_print_help(const struct command *command);

/* Works out the defaults that depend on other flags or on the environment. */
void options_complete(const struct command *command, struct options *out);

/* Whether a flag of `status` or `explain` makes sense only for a cluster. */
bool names_a_cluster(const struct options *options);

/* Refuses values that are out of range, and flags that contradict each other. */
int options_check(const struct command *command, const struct options *options, struct error *err);
