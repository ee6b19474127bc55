/* `wattle top`: sockets, pools and pods, live on a terminal and as one frame anywhere else. */
#include "top.h"

#include <fcntl.h>
#include <stdio.h>

#include "wattle/machine/control.h"

enum {
    REFRESH_MS = 1000,
    USUAL_COLUMNS = 80,
    USUAL_LINES = 24,
};

static const char *note_on_agent(const struct outcome_row *outcome, bool running)
{
    if (!running)
        return "The agent is not running. Pools and limits are as it last reported them.";
    if (!outcome)
        return "The agent is waiting for its first complete list of objects.";
    if (outcome->phase == PHASE_HOLDING)
        return "The agent is waiting for the kubelet, and leaves the CPUs as they are.";
    return outcome->phase == PHASE_RELEASED ? "No PowerConfig selects this node." : NULL;
}

/* A meter's first reading says nothing about power. */
static bool has_watts(const struct rows *rows)
{
    ROW_EACH (rows, meter, meter)
        if (meter->live && meter->total_uj)
            return true;
    return false;
}

static const char *note_on_watts(const struct rows *rows)
{
    if (!ROW_FIRST(rows, machine))
        return NULL;
    if (!ROW_FIRST(rows, package))
        return "No RAPL counters or power sensors, so there are no watts.";
    if (!has_watts(rows))
        return "No watts until the agent has read its meters twice.";
    ROW_EACH (rows, package_energy, package)
        if (!package->floor.is_measured)
            return "The watts of pools and pods are guesses until the load has varied.";
    return ROW_FIRST(rows, activity) ? "The watts of pools and pods are estimates, above idle."
                                     : NULL;
}

static json_t *report_notes(const struct rows *rows, bool running)
{
    size_t problems = ROW_COUNT(rows, problem);
    AUTO_FREE char *problem_note =
        text_format("%zu problem%s: see `wattle status`.", problems, problems == 1 ? "" : "s");

    return json_pack("[s*s*s*]", note_on_agent(ROW_FIRST(rows, outcome), running),
                     problems ? problem_note : NULL, running ? note_on_watts(rows) : NULL);
}

static int read_report(const struct options *options, json_t **report, struct error *err)
{
    const row_mask types = MACHINE_ROWS | RESULT_ROWS | ROWS(control) | ROWS(problem) |
                           ROWS(meter) | ENERGY_ROWS | OBJECTS(NODE_POD) | ROWS(pin) |
                           LATENCY_REPORT_ROWS;
    AUTO_FREE char *cpu_path = text_format("%s/" CPU_DIRECTORY, options->host_root);
    AUTO_CLOSE int cpu_fd = open(cpu_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_ROWS struct rows rows = { 0 };

    if (cpu_fd < 0)
        return error_set(err, EINVAL, "--host-root: open %s: %s", cpu_path, strerror(errno));
    int running = agent_read(options, types, &rows, err);
    if (running < 0)
        return running;

    /* A stopped agent's last watts would be mistaken for current ones. */
    if (!running)
        rows_clear(&rows, ROWS(meter));
    if (!has_watts(&rows))
        rows_clear(&rows, ENERGY_ROWS);

    *report = agent_report(&rows, running);
    json_object_set_new(*report, "notes", report_notes(&rows, running));
    top_add_figures(*report, &rows, cpu_fd);
    return 0;
}

static void scroll(struct window *window, enum event event)
{
    size_t pods = event == EVENT_UP || event == EVENT_DOWN ? 1 : window->pods_shown;

    if (event == EVENT_DOWN || event == EVENT_PAGE_DOWN)
        window->first_pod += pods;
    if (event == EVENT_UP || event == EVENT_PAGE_UP)
        window->first_pod -= MIN(pods, window->first_pod);
}

/* The table comes and goes with the agent, so a failed read is shown and is not fatal. */
static int watch(const struct options *options)
{
    struct window window = { .columns = USUAL_COLUMNS, .lines = USUAL_LINES };
    struct terminal terminal;
    struct error err;

    if (terminal_open(&terminal, &err) < 0)
        return command_fail("%s", err.text);
    for (enum event event = EVENT_REFRESH; event != EVENT_QUIT;
         event = terminal_wait(&terminal, REFRESH_MS)) {
        AUTO_BUFFER struct buffer frame = { 0 };
        AUTO_JSON json_t *report = NULL;

        if (read_report(options, &report, &err) < 0)
            report = json_pack("{s[s+]}", "notes", "Waiting: ", err.text);
        scroll(&window, event);
        terminal_measure(&window);
        top_draw(report, &window, &frame);
        terminal_show(&terminal, &frame);
    }
    terminal_close(&terminal);
    return EXIT_YES;
}

int command_top(const struct options *options)
{
    bool live = text_equal(options->output, "text") && terminal_is_interactive();
    AUTO_BUFFER struct buffer frame = { 0 };
    AUTO_JSON json_t *report = NULL;
    struct error err;

    int result = read_report(options, &report, &err);
    if (live && (result == 0 || result == -ENOENT))
        return watch(options);
    if (result < 0)
        return command_fail("%s", err.text);
    if (!print_json(options, report)) {
        top_draw(report, &(struct window){ .columns = USUAL_COLUMNS, .lines = SIZE_MAX }, &frame);
        fputs(buffer_text(&frame), stdout);
    }
    return json_is_true(json_at(report, "running")) ? EXIT_YES : EXIT_NO;
}
