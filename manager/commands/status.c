/* `wattle status`: what is in force on this node. */
#include <stdio.h>

#include "commands.h"

/* The controls that are not per CPU, or not in force. The table of pools shows the others. */
static json_t *noteworthy(const json_t *entries)
{
    json_t *kept = json_array();

    JSON_EACH (entries, entry)
        if (!json_at(entry, "cpus") ||
            !text_has_word("inForce settling", json_text(entry, "state")))
            json_array_append(kept, entry);
    return kept;
}

int command_status(const struct options *options)
{
    const row_mask types = MACHINE_ROWS | RESULT_ROWS | ROWS(control) | ROWS(problem) |
                           ROWS(settings) | ROWS(pinning) | ROWS(reclaim) | ROWS(advice) |
                           ROWS(overridden) | LATENCY_REPORT_ROWS | ROWS(experiment) | ROWS(share);
    AUTO_ROWS struct rows rows = { 0 };
    struct error err;

    int running = agent_read(options, types, &rows, &err);
    if (running < 0)
        return command_fail("%s", err.text);

    const struct outcome_row *outcome = ROW_FIRST(&rows, outcome);
    AUTO_JSON json_t *report = agent_report(&rows, running);
    json_object_update_new(
        report, json_pack("{so,so,so,so,so}", "pools", report_pools(&rows, NULL), "reclaim",
                          report_reclaim(&rows), "advice", report_advice(&rows), "controls",
                          report_controls(&rows, NULL), "problems", report_problems(&rows)));
    json_object_update_new(report, json_pack("{so,so,so}", "budgetMembers", report_own_share(&rows),
                                             "latency", report_latencies(&rows, NULL), "experiment",
                                             report_experiment(&rows)));

    if (!print_json(options, report)) {
        AUTO_JSON json_t *controls_of_note = noteworthy(json_at(report, "controls"));
        puts(agent_headline(outcome, running));
        print_machine(json_at(report, "machine"));
        if (ROW_FIRST(&rows, machine) && !ROW_FIRST(&rows, package))
            puts("No RAPL counters or power sensors, so the CPUs' energy is not metered");
        print_pools(json_at(report, "pools"));
        print_latencies(json_at(report, "latency"));
        print_experiment(json_at(report, "experiment"));
        print_budget_members(json_at(report, "budgetMembers"));
        print_advice(json_at(report, "advice"));
        print_reclaim(json_at(report, "reclaim"));
        print_controls(controls_of_note);
        print_problems(json_at(report, "problems"));
    }
    return running && outcome && outcome->phase != PHASE_HOLDING && !outcome->failed_controls
               ? EXIT_YES
               : EXIT_NO;
}
