#include "command_line.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "wattle/kube/quantity.h"

enum {
    FIRST_LONG_ONLY = 256, /* of getopt's codes */
    NS_PER_MS = 1000000,
};

/* clang-format off */
/* A default is parsed into the member itself, or into the `preset` of a struct flag_text. */
#define PRESET_OFFSET(member) _Generic((struct options){ 0 }.member, \
    struct flag_text: offsetof(struct options, member) + offsetof(struct flag_text, preset), \
    default: offsetof(struct options, member))

#define FLAG(name, commands, type, member, value, ...) \
    { name, commands, type, offsetof(struct options, member), PRESET_OFFSET(member), value, \
      .help = __VA_ARGS__ },
/* clang-format on */

static const struct flag {
    const char *name;
    unsigned commands;
    enum {
        TEXT,
        PATH,
        CHOICE,
        LIST,     /* may be repeated */
        SWITCH,   /* a bool */
        TOGGLE,   /* a switch that is kept as text, so that "false" differs from "not given" */
        NUMBER,   /* a uint32_t */
        DURATION, /* an int64_t of milliseconds, above 0 */
    } type;
    size_t offset, preset_offset;
    const char *value; /* what the help calls the value; for a choice, the choices */
    const char *help;  /* NULL for another name of the flag before */
    char letter;

    const char *preset;          /* the default, as it would be typed */
    const char *operator_preset; /* the operator's default, if that differs */
    const char *host_preset;     /* a default path below --host-root */
    const char *computed;        /* describes a default that the program works out */
} flags[] = {
#include "flags.def"
};

#define FLAGS_EACH(flag) \
    for (const struct flag *flag = flags; (flag) < flags + COUNT_OF(flags); (flag)++)

static bool given[COUNT_OF(flags)];

bool flag_was_given(const char *name)
{
    FLAGS_EACH (flag)
        if (given[flag - flags] && text_equal(flag->name, name))
            return true;
    return false;
}

static const char *preset_for(const struct command *command, const struct flag *flag)
{
    return command->id == COMMAND_OPERATOR && flag->operator_preset ? flag->operator_preset
                                                                    : flag->preset;
}

void command_print_help(const struct command *command)
{
    printf("Usage: wattle %s [FLAG]...%s%s\n\n%s.\n%s\n\nFlags:\n", command->name,
           command->operands ? " " : "", command->operands ? command->operands : "",
           command->summary, command->details);
    FLAGS_EACH (flag) {
        if (!(flag->commands & command->id))
            continue;
        printf("  ");
        if (flag->letter)
            printf("-%c, ", flag->letter);
        printf("--%s%s%s\n", flag->name, flag->value ? " " : "", flag->value ? flag->value : "");
        if (flag->help)
            printf("      %s%s", flag->help, flag->type == LIST ? "; may be repeated" : "");
        else
            printf("      the same as --%s", flag[-1].name);
        if (flag->host_preset)
            printf(" (default HOST-ROOT/%s)", flag->host_preset);
        else if (flag->preset || flag->computed)
            printf(" (default %s)", flag->preset ? preset_for(command, flag) : flag->computed);
        putchar('\n');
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

static int set_flag(const struct flag *flag, const char *value, void *member, struct error *err)
{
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
    FLAGS_EACH (flag)
        if ((flag->commands & command->id) && code == code_of(flag))
            return flag;
    return NULL;
}

static void list_flags(const struct command *command, struct option *out)
{
    FLAGS_EACH (flag)
        if (flag->commands & command->id)
            *out++ = (struct option){ flag->name,
                                      is_switch(flag) ? optional_argument : required_argument, NULL,
                                      code_of(flag) };
}

/*
 * getopt takes any unique start of a name, so a typo or a later release could change the
 * meaning.
 */
static bool is_abbreviated(const char *word, const char *name)
{
    const char *typed = text_after(word, "--");
    return typed && strcspn(typed, "=") != strlen(name);
}

/* `usage` has a word for each operand, in brackets if the operand may be left out. */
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
    memset(given, 0, sizeof given);
    optind = 0;
    for (int code, index = -1; (code = getopt_long(argc, argv, ":hf:n:o:", known, &index)) != -1;
         index = -1) {
        const struct flag *flag = flag_for(command, code);
        int letter = code == '?' ? optopt : code;
        const char *word = argv[optind - (optarg && optarg == argv[optind - 1] ? 2 : 1)];

        if (index >= 0 && is_abbreviated(word, known[index].name))
            return error_set(err, EINVAL, "unknown flag %s; did you mean --%s?", word,
                             known[index].name);
        if (code == 'h') {
            command_print_help(command);
            return 1;
        }
        if (code == ':')
            return error_set(err, EINVAL, "%s needs a value", argv[optind - 1]);
        if (!flag && letter)
            return error_set(err, EINVAL, "unknown flag -%c", letter);
        if (!flag)
            return error_set(err, EINVAL, "unknown flag %s", argv[optind - 1]);
        if (set_flag(flag, optarg, (char *)out + flag->offset, err) < 0)
            return error_wrap(err, "--%s", flag->name);
        given[flag - flags] = true;
    }

    return read_operands(command->operands, argv + optind, out, err);
}

/*
 * Fills in the defaults below --host-root. Makes paths absolute, as the daemons change
 * directory.
 */
static int resolve_paths(struct options *out, struct error *err)
{
    static char absolute[COUNT_OF(flags)][PATH_MAX];
    char here[PATH_MAX];

    FLAGS_EACH (flag) {
        const char **path = (const char **)((char *)out + flag->offset);
        char *resolved = absolute[flag - flags];
        if (flag->host_preset && !*path) {
            snprintf(resolved, PATH_MAX, "%s%s%s", out->host_root,
                     text_ends_with(out->host_root, "/") ? "" : "/", flag->host_preset);
            *path = resolved;
        }
        if (flag->type != PATH || !*path || **path == '/')
            continue;
        if (!getcwd(here, sizeof here) ||
            snprintf(resolved, PATH_MAX, "%s/%s", here, *path) >= PATH_MAX)
            return error_set(err, ENAMETOOLONG, "--%s: cannot make the path absolute", flag->name);
        *path = resolved;
    }
    return 0;
}

int command_line_parse(const struct command *command, int argc, char **argv, struct options *out,
                       struct error *err)
{
    *out = (struct options){ 0 };
    FLAGS_EACH (flag)
        if (flag->preset &&
            set_flag(flag, preset_for(command, flag), (char *)out + flag->preset_offset, err) < 0)
            return error_wrap(err, "the default of --%s", flag->name);

    int result = read_flags(command, argc, argv, out, err);
    if (result != 0)
        return result;

    options_complete(command, out);
    return resolve_paths(out, err) < 0 ? -err->code : options_check(command, out, err);
}
