#include "command_line.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "wattle/kube/quantity.h"

enum {
    DAEMONS = COMMAND_AGENT | COMMAND_OPERATOR,
    PRINTERS = COMMAND_STATUS | COMMAND_TOP | COMMAND_EXPLAIN | COMMAND_PLAN | COMMAND_RESTORE,
    ON_MACHINE = COMMAND_AGENT | COMMAND_PLAN | COMMAND_RESTORE,
    QUERIES = COMMAND_TOPOLOGY_SHOW | COMMAND_TOPOLOGY_FIT | COMMAND_TOPOLOGY_PAD,
    TOPOLOGY = QUERIES | COMMAND_TOPOLOGY_DIFF | COMMAND_TOPOLOGY_WAIT,
    ADMITTERS = COMMAND_OPERATOR | COMMAND_VALIDATE,
    FOREIGN_FLAG = 256, /* as a code of getopt's: one that only other commands take */
    FIRST_LONG_ONLY,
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
    case LIST:
        while (*text)
            if (++text == (const char **)member + MAX_REPEATS)
                return error_set(err, EINVAL, "given more than %d times", MAX_REPEATS);
        break;
    case TEXT:
    case PATH:
    case CHOICE:
    case TOGGLE:
        break;
    }
    *text = value;
    return 0;
}

static int code_of(const struct flag *flag)
{
    return flag->letter ? flag->letter : FIRST_LONG_ONLY + (int)(flag - flags);
}

static const struct flag *flag_for(const struct command *command, int code)
{
    for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++)
        if ((flag->commands & command->id) && code == code_of(flag))
            return flag;
    return NULL;
}

/* Those of other commands follow, or getopt would take --zone to be short for --zones. */
static void list_flags(const struct command *command, struct option *out)
{
    struct option *own = out, *foreign = out + COUNT_OF(flags);

    for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        int value = is_switch(flag) ? optional_argument : required_argument;
        if (flag->commands & command->id)
            *own++ = (struct option){ flag->name, value, NULL, code_of(flag) };
        else
            *--foreign = (struct option){ flag->name, optional_argument, NULL, FOREIGN_FLAG };
    }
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
    struct option known[COUNT_OF(flags) + 2] = { { "help", optional_argument, NULL, 'h' } };

    list_flags(command, known + 1);
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, ":hf:o:", known, NULL)) != -1;) {
        const struct flag *flag = flag_for(command, code);
        int letter = code == '?' ? optopt : code;
        if (code == 'h') {
            print_help(command);
            return 1;
        }
        if (code == ':')
            return error_set(err, EINVAL, "%s needs a value", argv[optind - 1]);
        if (!flag && letter && letter != FOREIGN_FLAG)
            return error_set(err, EINVAL, "unknown flag -%c", letter);
        if (!flag)
            return error_set(err, EINVAL, "unknown flag %s", argv[optind - 1]);
        if (set_flag(flag, optarg, out, err) < 0)
            return error_wrap(err, "--%s", flag->name);
    }

    return read_operands(command->operands, argv + optind, out, err);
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

int command_line_parse(const struct command *command, int argc, char **argv, struct options *out,
                       struct error *err)
{
    *out = options_defaults(command);
    int result = read_flags(command, argc, argv, out, err);
    if (result != 0)
        return result;

    options_complete(out);
    return make_paths_absolute(out, err) < 0 ? -err->code : options_settle(command, out, err);
}
