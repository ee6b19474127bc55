/* This node's agent, as seen from outside: its table and its lock. */
#include "commands.h"
#include "manager/supervisor/supervisor.h"
#include "wattle/model/qos.h"
#include "wattle/plan/plan.h"

int agent_read(const struct options *options, row_mask types, struct rows *out, struct error *err)
{
    struct error cause;

    int result = table_read(options->run_dir, types, out, &cause);
    if (result == -ENOENT)
        return error_set(err, ENOENT, "no agent has run with --run-dir %s", options->run_dir);
    if (result < 0)
        return error_set(err, -result, "%s%s", cause.text,
                         result == -EACCES ? "; run this as the agent's user" : "");
    rows_expire(out, monotonic_ms());
    return run_dir_in_use(options->run_dir);
}

json_t *agent_report(const struct rows *rows, bool running)
{
    const struct outcome_row *outcome = ROW_FIRST(rows, outcome);

    return json_pack("{sb,ss,so}", "running", running, "phase",
                     outcome ? phase_name(outcome->phase) : "starting", "machine",
                     report_machine(rows));
}

const char *agent_headline(const struct outcome_row *outcome, bool running)
{
    if (!running)
        return "The agent is not running. This is what it last reported.";
    if (!outcome)
        return "The agent is waiting for its first complete list of objects, and has written "
               "nothing.";
    if (outcome->phase == PHASE_HOLDING)
        return "The agent is waiting for the kubelet, and leaves the CPUs as they are.";
    if (outcome->phase == PHASE_RELEASED)
        return "No PowerConfig selects this node, so it has its original settings.";
    return outcome->failed_controls ? "The plan is applied, but for some controls."
                                    : "The plan is applied.";
}
