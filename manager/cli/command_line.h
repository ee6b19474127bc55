/* Commands and their flags. */
#pragma once

#include "wattle/base/error.h"
#include "wattle/model/options.h"

/* Below the host's root. */
#define CPU_ADVISOR_SOCKET "var/lib/katalyst/qrm_advisor/cpu_advisor.sock"
#define CPU_PLUGIN_SOCKET "var/lib/katalyst/qrm_advisor/cpu_plugin.sock"
#define PLUGIN_DIRECTORY "var/lib/katalyst/plugin-socks"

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
    COMMAND_TOP = 1 << 8,
    COMMAND_TOPOLOGY_SHOW = 1 << 9,
    COMMAND_TOPOLOGY_FIT = 1 << 10,
    COMMAND_TOPOLOGY_PAD = 1 << 11,
    COMMAND_TOPOLOGY_DIFF = 1 << 12,
    COMMAND_TOPOLOGY_WAIT = 1 << 13,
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

/* options.c */
struct options options_defaults(const struct command *command);

/* Once the flags are read: adds the defaults that depend on them, or on the environment. */
void options_complete(struct options *out);

/* Once the paths are absolute: checks the whole, and places the advisors' sockets. */
int options_settle(const struct command *command, struct options *out, struct error *err);
