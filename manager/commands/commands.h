/* The commands other than the daemons. Most build a JSON report, and print it or its text form. */
#pragma once

#include "manager/cli/command_line.h"
#include "wattle/plan/plan.h"

int command_doctor(const struct options *options);
int command_status(const struct options *options);
int command_top(const struct options *options);
int command_explain(const struct options *options);
int command_plan(const struct options *options);
int command_validate(const struct options *options);
int command_restore(const struct options *options);
int command_uninstall(const struct options *options);
int command_topology_show(const struct options *options);
int command_topology_fit(const struct options *options);
int command_topology_pad(const struct options *options);
int command_topology_diff(const struct options *options);
int command_topology_wait(const struct options *options);

/* agent.c */

/* Reads the table in --run-dir. Returns whether its agent is running; -ENOENT if none has run. */
int agent_read(const struct options *options, row_mask types, struct rows *out, struct error *err);

/* {running, phase, machine} */
json_t *agent_report(const struct rows *rows, bool running);

/* A sentence on the agent's phase. `outcome` may be NULL. */
const char *agent_headline(const struct outcome_row *outcome, bool running);

/* report.c: from rows to JSON. `only` limits a report to some CPUs; NULL is the whole node. */
json_t *report_machine(const struct rows *rows);
json_t *report_pools(const struct rows *rows, const struct cpus *only);
json_t *report_controls(const struct rows *rows, const struct cpus *only);

/* JSON null while reclaim is off. */
json_t *report_reclaim(const struct rows *rows);

/* The advice that the agent holds, and the ranges that narrow some of these CPUs. */
json_t *report_advice(const struct rows *rows);
json_t *report_ranges(const struct rows *rows, const struct cpus *only);

/* The control rows as writes, each from `actual` to `wanted`. */
json_t *report_changes(const struct rows *rows);

json_t *report_problem(const struct problem_row *problem);
json_t *report_problems(const struct rows *rows);

/* print.c */

/* Prints to standard error and returns EXIT_UNABLE. */
int command_fail(const char *format, ...) PRINTF(1, 2);

/* With -o json, prints the report and returns true. */
bool print_json(const struct options *options, const json_t *report);

/* Steals an array of lines, each an array of cells, headings first. Empty columns are left out. */
void print_table(json_t *table);

/* A new string that is safe for a terminal and cut to a name's length; NULL if `text` is empty. */
json_t *printable_name(const char *text);

/* "Pod default/app", or "" for NULL. Newly allocated. */
char *object_text(const json_t *object);

/* The kHz under `key`, in MHz. */
struct short_text mhz_at(const json_t *entry, const char *key);

/* A new sentence that says whose CPUs those of a pool are, and which profile they have. */
json_t *pool_reason(const json_t *pool);

/* The text forms of the reports above. Each table starts with an empty line. */
void print_machine(const json_t *machine);
void print_pools(const json_t *pools);
void print_reclaim(const json_t *reclaim);
void print_advice(const json_t *advice);
void print_controls(const json_t *entries);
void print_changes(const json_t *changes);
void print_problems(const json_t *problems);

/* latency.c */

#define LATENCY_REPORT_ROWS (ROWS(latency) | ROWS(latency_goal) | ROWS(narrowed))

json_t *report_latency(const struct rows *rows, const struct latency_row *row);
json_t *report_latencies(const struct rows *rows, const struct cpus *only);

/* A new sentence about one entry of that list. */
json_t *latency_reason(const json_t *entry);
void print_latencies(const json_t *entries);

/* experiment.c. The report is JSON null while the node takes part in no experiment. */
json_t *report_experiment(const struct rows *rows);
void print_experiment(const json_t *experiment);

/* budget.c. `member` is an entry of a ledger, and `share` its PowerShare or NULL. */
json_t *report_member(const char *budget, const json_t *member, const json_t *share);

/* A list of such reports, with this node's if it has one. */
json_t *report_own_share(const struct rows *rows);
void print_budget_members(const json_t *members);
