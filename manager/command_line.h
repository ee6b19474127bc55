/* Commands and their flags. */
#pragma once

#include "wattle/error.h"
#include "wattle/options.h"

enum exit_status {
    EXIT_YES,
    EXIT_NO,
    EXIT_UNABLE,
};

enum command_id {
    COMMAND_AGENT = 1 << 0,
    COMMAND_OPERATOR = 1 << 1,
    COMMAND_STATUS = 1 << 2,
    COMMAND_EXPLAIN = 1 << 3,
    COMMAND_PLAN = 1 << 4,
    COMMAND_RESTORE = 1 << 5,
    COMMAND_UNINSTALL = 1 << 6,
    COMMAND_VALIDATE = 1 << 7,
    COMMAND_TOP = 1 << 12,
    COMMAND_TOPOLOGY_SHOW = 1 << 16,
    COMMAND_TOPOLOGY_FIT = 1 << 17,
    COMMAND_TOPOLOGY_PAD = 1 << 18,
    COMMAND_TOPOLOGY_DIFF = 1 << 19,
    COMMAND_TOPOLOGY_WAIT = 1 << 20,
};

struct command {
    enum command_id id;
    const char *name;    /* one word, or two */
    const char *program; /* KPM's name for it: a link of this name needs no command */
    int (*run)(const struct options *options);
    const char *operands; /* as the usage line shows them; NULL if it takes none */
    const char *summary, *details;
};

/* `argv` starts at the name's last word. Returns 1 if it printed the help. */
int command_line_parse(const struct command *command, int argc, char **argv, struct options *out,
                       struct error *err);
