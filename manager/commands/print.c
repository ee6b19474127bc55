/* Reports as text. Their strings come from rows or from cluster_get(), so none is unprintable. */
#include <stdio.h>

#include "commands.h"
#include "wattle/machine/control.h"
#include "wattle/plan/plan.h"

enum { MAX_COLUMNS = 10 };

int command_fail(const char *format, ...)
{
    char message[2 * MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    text_vprint(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "wattle: %s\n", message);
    return EXIT_UNABLE;
}

bool print_json(const struct options *options, const json_t *report)
{
    if (!text_equal(options->output, "json"))
        return false;
    json_dumpf(report, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    putchar('\n');
    return true;
}

void print_table(json_t *table)
{
    AUTO_JSON json_t *lines = table;
    size_t widths[MAX_COLUMNS] = { 0 };
    bool used[MAX_COLUMNS] = { false };

    if (json_array_size(lines) < 2)
        return;
    JSON_EACH (lines, line) {
        JSON_EACH (line, cell) {
            widths[cell_index] = MAX(widths[cell_index], json_string_length(cell));
            used[cell_index] |= line_index > 0 && json_string_length(cell) > 0;
        }
    }

    putchar('\n');
    JSON_EACH (lines, line) {
        int padding = 0;
        JSON_EACH (line, cell) {
            const char *text = json_string_length(cell) ? json_string_value(cell) : "-";
            if (!used[cell_index])
                continue;
            printf("%*s%s", padding, "", text);
            padding = (int)(widths[cell_index] - strlen(text)) + 2;
        }
        putchar('\n');
    }
}

struct short_text mhz_at(const json_t *entry, const char *key)
{
    return text_mhz((uint32_t)json_integer_value(json_at(entry, key)));
}

void print_machine(const json_t *machine)
{
    if (json_integer_value(json_at(machine, "maxKHz")))
        printf("CPUs %s, %s-%s MHz, driver %s\n", json_text(machine, "cpus"),
               mhz_at(machine, "minKHz").text, mhz_at(machine, "maxKHz").text,
               json_text(machine, "driver"));
    else if (json_is_object(machine))
        printf("CPUs %s, no cpufreq driver\n", json_text(machine, "cpus"));
}

json_t *printable_name(const char *text)
{
    char name[NAME_BYTES];

    TEXT_COPY(name, text);
    return *name ? json_string(name) : NULL;
}

char *object_text(const json_t *object)
{
    const char *namespace = json_text(object, "namespace");
    return object ? text_format("%s %s%s%s", json_text(object, "kind"), namespace,
                                *namespace ? "/" : "", json_text(object, "name"))
                  : text_format("%s", "");
}

json_t *pool_reason(const json_t *pool)
{
    static const char *const claims[CLAIM_KINDS] = {
        [CLAIM_CONTAINER] = "held by",           [CLAIM_WORKLOAD] = "named by",
        [CLAIM_RESERVED] = "reserved by",        [CLAIM_SHARED] = "in the shared pool of",
        [CLAIM_POD_POOL] = "in the pod pool of", [CLAIM_RECLAIM] = "in the reclaim pool of",
        [CLAIM_NONE] = "claimed by nothing",
    };
    AUTO_BUFFER struct buffer text = { 0 };
    AUTO_FREE char *owner = object_text(json_at(pool, "owner"));
    AUTO_FREE char *schedule = object_text(json_at(pool, "schedule"));
    enum claim_kind kind = 0;

    while (kind < CLAIM_NONE && !text_equal(claim_kind_name(kind), json_text(pool, "pool")))
        kind++;
    buffer_printf(&text, "CPU %s is %s", json_text(pool, "cpus"), claims[kind]);
    if (kind == CLAIM_CONTAINER)
        buffer_printf(&text, " container %s of", json_text(pool, "container"));
    if (*owner)
        buffer_printf(&text, " %s", owner);
    if (json_at(pool, "experiment"))
        buffer_printf(&text, ", to which PowerExperiment %s gives %s%s for this block.",
                      json_text(pool, "experiment.name"),
                      json_at(pool, "profile") ? "profile " : "its original settings",
                      json_text(pool, "profile"));
    else if (json_at(pool, "advisor"))
        buffer_printf(&text, ", for which advisor %s has chosen profile %s.",
                      json_text(pool, "advisor"), json_text(pool, "profile"));
    else if (*schedule)
        buffer_printf(&text, ", for which %s has scheduled profile %s.", schedule,
                      json_text(pool, "profile"));
    else if (json_at(pool, "profile") && json_at(pool, "selectedBy"))
        buffer_printf(&text, ", which PowerWorkload %s selects for profile %s.",
                      json_text(pool, "selectedBy"), json_text(pool, "profile"));
    else if (json_at(pool, "profile"))
        buffer_printf(&text, ", which asks for profile %s.", json_text(pool, "profile"));
    else
        buffer_printf(&text, ", and has no profile.");
    return json_string(buffer_text(&text));
}

static json_t *pool_line(const json_t *pool)
{
    AUTO_BUFFER struct buffer limits = { 0 };
    AUTO_BUFFER struct buffer idle = { 0 };
    AUTO_BUFFER struct buffer why = { 0 };
    AUTO_FREE char *owner = object_text(json_at(pool, "owner"));
    AUTO_FREE char *schedule = object_text(json_at(pool, "schedule"));
    const char *state;
    json_t *enabled;

    if (json_at(pool, "maxKHz"))
        buffer_printf(&limits, "%s-%s", mhz_at(pool, "minKHz").text, mhz_at(pool, "maxKHz").text);
    json_object_foreach (json_at(pool, "idleStates"), state, enabled)
        buffer_printf(&idle, "%s%c%s", idle.length ? "," : "", json_is_true(enabled) ? '+' : '-',
                      state);
    if (json_at(pool, "resumeLatency"))
        buffer_printf(&idle, "%s<=%s", idle.length ? "," : "",
                      control_value_text((struct control_id){ .kind = CONTROL_RESUME_LATENCY },
                                         json_text(pool, "resumeLatency"))
                          .text);
    buffer_printf(&why, "%s", owner);
    if (json_at(pool, "container"))
        buffer_printf(&why, " (%s)", json_text(pool, "container"));
    if (json_at(pool, "selectedBy"))
        buffer_printf(&why, ", by PowerWorkload %s", json_text(pool, "selectedBy"));
    if (*schedule && !text_equal(schedule, owner))
        buffer_printf(&why, ", by %s", schedule);
    if (json_at(pool, "experiment"))
        buffer_printf(&why, ", by PowerExperiment %s", json_text(pool, "experiment.name"));
    if (json_at(pool, "advisor"))
        buffer_printf(&why, ", by advisor %s", json_text(pool, "advisor"));

    AUTO_FREE char *preference = json_at(pool, "energyPerfBias")
                                     ? text_format("bias %s", json_text(pool, "energyPerfBias"))
                                     : text_format("%s", json_text(pool, "epp"));
    return json_pack("[ssssssss]", json_text(pool, "cpus"), json_text(pool, "pool"),
                     json_text(pool, "profile"), buffer_text(&limits), json_text(pool, "governor"),
                     preference, buffer_text(&idle), buffer_text(&why));
}

void print_pools(const json_t *pools)
{
    json_t *table = json_pack("[[ssssssss]]", "CPUS", "POOL", "PROFILE", "MHZ", "GOVERNOR", "EPP",
                              "IDLE", "OWNER");

    JSON_EACH (pools, pool)
        json_array_append_new(table, pool_line(pool));
    print_table(table);
}

void print_reclaim(const json_t *reclaim)
{
    const json_t *advertised = json_at(reclaim, "advertised");

    if (!json_is_object(reclaim))
        return;
    if (!json_at(reclaim, "spareCpus")) {
        puts("\nReclaim is still measuring.");
        return;
    }
    printf("\nReclaim: %lld CPUs to spare", json_integer_value(json_at(reclaim, "spareCpus")));
    if (json_at(reclaim, "advisor"))
        printf(", by advisor %s", json_text(reclaim, "advisor"));
    if (json_at(reclaim, "cpus"))
        printf("; the pool is CPU %s", json_text(reclaim, "cpus"));
    if (advertised)
        printf("; advertising %lld millicpu and %lld MiB.\n",
               json_integer_value(json_at(advertised, "millicpus")),
               json_integer_value(json_at(advertised, "memoryBytes")) >> 20);
    else
        puts("; no report yet.");
}

void print_advice(const json_t *advice)
{
    json_t *table =
        json_pack("[[ssssss]]", "ADVISOR", "POOL", "SIZE", "PROFILE", "MIN MHZ", "MAX MHZ");

    JSON_EACH (advice, entry) {
        const json_t *size = json_at(entry, "size");
        json_array_append_new(
            table,
            json_pack("[ssosss]", json_text(entry, "advisor"), json_text(entry, "pool"),
                      size ? json_sprintf("%lld", json_integer_value(size)) : json_string(""),
                      json_text(entry, "profile"),
                      json_at(entry, "minKHz") ? mhz_at(entry, "minKHz").text : "",
                      json_at(entry, "maxKHz") ? mhz_at(entry, "maxKHz").text : ""));
    }
    print_table(table);
}

static struct short_text value_at(const json_t *entry, const char *key)
{
    struct control_id id = { .kind = control_named(json_text(entry, "control")) };
    return json_at(entry, key) ? control_value_text(id, json_text(entry, key))
                               : (struct short_text){ "" };
}

/* Empty for a control that is in force. */
static json_t *state_cell(const json_t *entry)
{
    const char *state = json_text(entry, "state");

    if (json_at(entry, "overriddenBy"))
        return json_sprintf("in effect %s: %s", value_at(entry, "effective").text,
                            json_text(entry, "overriddenBy"));
    return json_string(text_equal(state, control_state_name(CONTROL_IN_FORCE)) ? "" : state);
}

void print_controls(const json_t *entries)
{
    json_t *table =
        json_pack("[[ssssss]]", "CPUS", "CONTROL", "WANTED", "ACTUAL", "ORIGINAL", "STATE");

    JSON_EACH (entries, entry)
        json_array_append_new(
            table, json_pack("[ssssso]", json_text(entry, "cpus"), json_text(entry, "description"),
                             value_at(entry, "wanted").text, value_at(entry, "actual").text,
                             value_at(entry, "original").text, state_cell(entry)));
    print_table(table);
}

void print_changes(const json_t *changes)
{
    json_t *table = json_pack("[[ssss]]", "CPUS", "CONTROL", "FROM", "TO");

    JSON_EACH (changes, change)
        json_array_append_new(
            table, json_pack("[ssss]", json_text(change, "cpus"), json_text(change, "description"),
                             value_at(change, "from").text, value_at(change, "to").text));
    print_table(table);
}

void print_problems(const json_t *problems)
{
    JSON_EACH (problems, problem) {
        AUTO_FREE char *object = object_text(json_at(problem, "object"));
        printf("%s%s: %s%s%s\n", problem_index ? "" : "\n", json_text(problem, "severity"), object,
               *object ? ": " : "", json_text(problem, "message"));
    }
}
