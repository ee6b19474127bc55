/* The tuner's state as rows, with a problem that many CPUs share reported once. */
#include <stdlib.h>

#include "tuner_private.h"

enum { MAX_PROBLEMS = 64 };

struct control_problem {
    const struct origin *origin;
    enum severity severity;
    char text[256];
    struct cpus cpus;
};

/* False if all is well with the control. */
static bool describe(const struct tuner *tuner, const struct plan *plan,
                     const struct managed_control *control, struct control_problem *out)
{
    const struct control_row *row = &control->row;
    bool rounded =
        row->state == CONTROL_IN_FORCE && *row->wanted && !text_equal(row->wanted, row->actual);

    /* A message that came and went with the load, or quoted it, would be sent again and again. */
    bool held = (row->state == CONTROL_HELD || rounded) && !control->follows_load;
    if (row->state != CONTROL_FAILED && !held && !control->contested)
        return false;

    const struct planned_value *planned = plan_find(plan, row->id);
    struct control_label label = machine_control_label(&tuner->machine, row->id);
    struct short_text target = control_value_text(row->id, target_of(control));

    if (control->follows_load)
        TEXT_COPY(target.text, "what the load calls for");
    *out = (struct control_problem){ .origin = &this_node, .severity = SEVERITY_WARNING };
    if (row->state == CONTROL_FAILED) {
        struct hint hint = control_hint(row->id, control->failure);
        out->origin = planned ? planned->origin : &this_node;
        out->severity = SEVERITY_ERROR;
        TEXT_PRINT(out->text,
                   hint.advice ? "cannot set %s to %s: %s (%s)" : "cannot set %s to %s: %s",
                   label.text, target.text, hint.cause ? hint.cause : strerror(control->failure),
                   hint.advice);
    } else if (control->contested) {
        TEXT_PRINT(out->text,
                   "something else (TuneD, another power manager?) keeps changing %s away from %s",
                   label.text, target.text);
    } else {
        TEXT_PRINT(out->text, "the kernel holds %s at %s, not %s (%s)", label.text,
                   control_value_text(row->id, row->actual).text, target.text,
                   rounded ? "the nearest it has" : "a thermal or firmware limit, or turbo is off");
    }
    return true;
}

static void report_problems(const struct tuner *tuner, const struct plan *plan, struct rows *out)
{
    AUTO_FREE struct control_problem *problems = NULL;
    size_t count = 0;

    MANAGED_EACH (tuner, control) {
        struct control_problem found;
        if (!describe(tuner, plan, control, &found))
            continue;
        size_t at = 0;
        while (at < count &&
               (problems[at].origin != found.origin || !text_equal(problems[at].text, found.text)))
            at++;
        if (at == MAX_PROBLEMS)
            continue;
        if (at == count) {
            problems = check_alloc(reallocarray(problems, ++count, sizeof *problems));
            problems[at] = found;
        }
        machine_control_cpus(&tuner->machine, control->row.id, &problems[at].cpus);
    }

    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *list = cpus_format(&problems[i].cpus);
        problem_add(out, problems[i].origin, problems[i].severity, "%s%.300s%s%s",
                    *list ? "CPU " : "", list, *list ? ": " : "", problems[i].text);
    }
}

void tuner_report(const struct tuner *tuner, const struct plan *plan, struct rows *out)
{
    *ROW_ADD(out, outcome) = (struct outcome_row){ plan->phase, (uint32_t)tuner_unfinished(tuner) };
    *ROW_ADD(out, counters) = tuner->counters;
    MANAGED_EACH (tuner, control)
        if (!controls[control->row.id.kind].journal_only)
            *ROW_ADD(out, control) = control->row;

    report_problems(tuner, plan, out);
    if (tuner->without_undo)
        problem_add(out, &this_node, SEVERITY_ERROR,
                    "%zu controls are left alone because their originals cannot be saved: %s",
                    tuner->without_undo, tuner->undo_failure.text);
}
