/* The experiment in which a node takes part, as `wattle status` shows it. */
#include <stdio.h>

#include "commands.h"

json_t *report_experiment(const struct rows *rows)
{
    const struct experiment_row *row = ROW_FIRST(rows, experiment);

    if (!row)
        return json_null();
    return json_pack("{so*,ss,sI,sI,so*}", "name", printable_name(row->origin.name), "endTime",
                     text_timestamp(row->end_s).text, "pairs", (json_int_t)row->pairs,
                     "measuredPairs", (json_int_t)row->measured_pairs, "result",
                     json_loads(row->result, 0, NULL));
}

static double number_at(const json_t *result, const char *key)
{
    return json_number_value(json_at(result, key));
}

static void print_line(const char *heading, const char *text)
{
    char line[MESSAGE_BYTES];

    TEXT_COPY(line, text);
    if (*line)
        printf("  %s%s\n", heading, line);
}

void print_experiment(const json_t *experiment)
{
    const json_t *result = json_at(experiment, "result");

    if (!json_is_object(experiment))
        return;
    printf("\nPowerExperiment %s has measured %.0f of %.0f pairs here, and %s at %s.\n",
           json_text(experiment, "name"), number_at(experiment, "measuredPairs"),
           number_at(experiment, "pairs"), result ? "ended" : "ends",
           json_text(experiment, "endTime"));
    print_line("Verdict: ", json_text(result, "verdict"));
    if (json_at(result, "savingPercent"))
        printf("  Saving:  %.1f%% (95%% interval %.1f to %.1f), or %.1f of %.1f W\n",
               number_at(result, "savingPercent"), number_at(result, "lowPercent"),
               number_at(result, "highPercent"), number_at(result, "savingWatts"),
               number_at(result, "baseline.watts"));
    print_line("Work:    ", json_text(result, "work"));
    JSON_EACH (json_at(result, "notes"), note)
        print_line("", json_is_string(note) ? json_string_value(note) : "");
}
