/* `wattle plan`: the agent's own reconcilers and planner, run once, writing nothing. */
#include "wattle/plan/plan.h"

#include <stdio.h>

#include "commands.h"
#include "manager/daemon.h"
#include "wattle/model/manifest.h"
#include "workers/hardware/tuner.h"

struct input {
    json_t *files;
    struct rows *problems;
};

/* A file that cannot be understood is a finding, not a failure to run. */
static void read_file(int fd, const char *path, void *context)
{
    struct input *input = context;
    struct error err;
    json_t *objects;

    if (manifest_read(fd, path, &objects, &err) == 0)
        json_object_set_new_nocheck(input->files, path, objects);
    else
        problem_add(input->problems, &this_node, SEVERITY_ERROR, "%s", err.text);
}

/*
 * Adds a control row for each planned value to `rows`, and for those that differ to `writes`
 * too.
 */
static void compare_with_hardware(const struct host *host, const struct plan *plan,
                                  struct rows *rows, struct rows *writes)
{
    rows_append(writes, rows, MACHINE_ROWS);
    for (size_t i = 0; i < plan->value_count; i++) {
        struct control_row *control =
            control_row_add(rows, plan->values[i].id, plan->values[i].value);
        machine_read(host, rows, control->id, control->actual);
        if (!machine_shows(rows, control->id, control->wanted, control->actual))
            *ROW_ADD(writes, control) = *control;
    }
}

int command_plan(const struct options *options)
{
    __attribute__((cleanup(plan_free))) struct plan plan = { 0 };
    AUTO_JSON json_t *files = json_object();
    AUTO_ROWS struct rows rows = { 0 };
    AUTO_ROWS struct rows writes = { 0 };
    struct options standalone = *options;
    struct error err;

    if (!options->files[0])
        return command_fail("name the manifests with -f PATH; see `wattle plan --help`");
    if (manifest_visit(options->files, read_file, &(struct input){ files, &rows }, &err) < 0)
        return command_fail("%s", err.text);

    __attribute__((cleanup(tuner_close))) struct tuner tuner;
    if (tuner_inspect(&tuner, options, &err) < 0)
        return command_fail("%s", err.text);
    rows_append(&rows, &tuner.machine, MACHINE_ROWS);

    standalone.manifests = options->files[0];
    manifest_assemble(files, &standalone, &rows);
    daemon_reconcile_once(&standalone, &rows, wall_clock_s());
    plan_make(&rows, &rows, &plan);
    compare_with_hardware(&tuner.host, &plan, &rows, &writes);
    rows_append(&rows, &plan.rows, ALL_ROWS);
    tuner_find_overrides(&tuner, &plan);
    tuner_report_overrides(&tuner, &plan, &rows);
    if (plan.phase == PHASE_RELEASED)
        problem_add(&rows, &this_node, SEVERITY_WARNING, "the PowerConfig does not select node %s",
                    options->node_name);

    AUTO_JSON json_t *report = json_pack(
        "{so,so,so,so}", "machine", report_machine(&rows), "pools", report_pools(&rows, NULL),
        "writes", report_changes(&writes), "problems", report_problems(&rows));
    if (!print_json(options, report)) {
        print_machine(json_at(report, "machine"));
        print_pools(json_at(report, "pools"));
        print_changes(json_at(report, "writes"));
        if (ROW_COUNT(&writes, control) == 0)
            puts("\nNothing would be written.");
        print_problems(json_at(report, "problems"));
    }

    ROW_EACH (&rows, problem, problem)
        if (problem->severity == SEVERITY_ERROR)
            return EXIT_NO;
    return EXIT_YES;
}
