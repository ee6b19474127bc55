/* `wattle restore`: the agent's own tuner, given a plan that mentions nothing. */
#include <stdio.h>

#include "commands.h"
#include "manager/supervisor/supervisor.h"
#include "workers/hardware/tuner.h"

enum { RETRY_FOR_MS = 1000 }; /* a CPU hotplug makes writes fail with EBUSY for a moment */

static void restore_originals(struct tuner *tuner, struct rows *rows)
{
    const struct plan nothing = { .phase = PHASE_RELEASED };
    AUTO_ROWS struct rows before = { 0 };
    AUTO_ROWS struct rows after = { 0 };

    tuner_report(tuner, &nothing, &before);
    tuner_apply(tuner, &nothing, true, monotonic_ms());
    for (int64_t give_up_ms = monotonic_ms() + RETRY_FOR_MS; tuner_due_ms(tuner) < give_up_ms;) {
        sleep_ms(MAX(tuner_due_ms(tuner) - monotonic_ms(), 0));
        tuner_apply(tuner, &nothing, false, monotonic_ms());
    }
    tuner_report(tuner, &nothing, &after);
    rows_append(rows, &after, ROWS(problem));

    size_t waiting = 0;
    ROW_EACH (&before, control, control) {
        const struct control_row *remaining = find_control(&after, control->id);
        if (remaining)
            waiting += remaining->state == CONTROL_WAITING;
        else if (!machine_shows(&tuner->machine, control->id, control->original, control->actual))
            memcpy(control_row_add(rows, control->id, control->original)->actual, control->actual,
                   VALUE_BYTES);
    }
    if (waiting)
        problem_add(
            rows, &this_node, SEVERITY_ERROR,
            "%zu controls are out of reach and stay in the journal; bring their CPUs online, or "
            "give --allow-msr, and run this again",
            waiting);
    if (tuner->journal.unknown_count)
        problem_add(rows, &this_node, SEVERITY_ERROR,
                    "%zu controls stay in the journal because only a later release knows them; run "
                    "that release's `wattle restore`",
                    tuner->journal.unknown_count);
}

static void reset(const struct tuner *tuner, struct control_id id, const char *value,
                  struct rows *rows)
{
    char before[VALUE_BYTES] = "";

    if (machine_read(&tuner->host, &tuner->machine, id, before) < 0)
        return;

    /* A limit may read right only because something else caps it there. */
    bool differs = !machine_shows(&tuner->machine, id, value, before);
    int result = differs || control_is_limit(id)
                     ? machine_write(&tuner->host, &tuner->machine, id, value)
                     : 0;
    if (result < 0)
        problem_add(rows, &this_node, SEVERITY_ERROR, "cannot write %s to %s: %s", value,
                    control_path(id).text, strerror(-result));
    else if (differs)
        memcpy(control_row_add(rows, id, value)->actual, before, VALUE_BYTES);
}

int command_restore(const struct options *options)
{
    AUTO_ROWS struct rows rows = { 0 };
    AUTO_ROWS struct rows defaults = { 0 };
    struct error err;

    AUTO_CLOSE int lock_fd = run_dir_lock(options->run_dir, &err);
    if (lock_fd < 0)
        return command_fail("%s%s", err.text, lock_fd == -EWOULDBLOCK ? "; stop it first" : "");

    __attribute__((cleanup(tuner_close))) struct tuner tuner;
    if (tuner_open(&tuner, options, NULL, &err) < 0)
        return command_fail("%s", err.text);
    restore_originals(&tuner, &rows);
    if (options->defaults)
        machine_defaults(&tuner.host, &tuner.machine, &defaults);
    ROW_EACH (&defaults, control, control)
        reset(&tuner, control->id, control->wanted, &rows);
    rows_append(&rows, &tuner.machine, MACHINE_ROWS);

    AUTO_JSON json_t *report =
        json_pack("{so,so}", "writes", report_changes(&rows), "problems", report_problems(&rows));
    if (!print_json(options, report)) {
        size_t count = ROW_COUNT(&rows, control);
        printf(count ? "Restored %zu control%s.\n" : "Nothing was changed.\n", count,
               count == 1 ? "" : "s");
        print_changes(json_at(report, "writes"));
        print_problems(json_at(report, "problems"));
    }
    return ROW_COUNT(&rows, problem) ? EXIT_NO : EXIT_YES;
}
