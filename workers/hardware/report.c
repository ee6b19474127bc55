/* The tuner's state as rows, with like troubles on many CPUs told once. */
#include <stdlib.h>

#include "tuner_private.h"

enum { MAX_TROUBLES = 64 };

struct trouble {
    const struct origin *origin;
    enum severity severity;
    char text[256];
    struct cpus cpus;
};

static const char *advice(const struct managed_control *control)
{
    if (control->failure == EPERM && control->row.id.kind == CONTROL_IDLE_DISABLE)
        return " (it needs CAP_SYS_ADMIN)";
    if (control->failure == EPERM && is_turbo(control->row.id))
        return " (the firmware has turbo off)";
    if (control->failure == EACCES && controls[control->row.id.kind].scope == SCOPE_PACKAGE)
        return " (it is locked, or the agent may not write it)";
    return control->failure == EROFS ? " (sysfs is mounted read-only)" : "";
}

/* The powercap core hides its drivers' errors behind these two. A lock is the usual one. */
static const char *cause(const struct managed_control *control)
{
    if (controls[control->row.id.kind].scope == SCOPE_PACKAGE &&
        (control->failure == ENODATA || control->failure == ENOSYS))
        return "the firmware has locked it; look for a power limit lock in the BIOS setup";
    return strerror(control->failure);
}

/* False if all is well with the control. */
static bool describe(const struct tuner *tuner, const struct plan *plan,
                     const struct managed_control *control, struct trouble *out)
{
    const struct control_row *row = &control->row;
    bool rounded =
        row->state == CONTROL_IN_FORCE && *row->wanted && !text_equal(row->wanted, row->actual);

    /* A message that came and went with the load, or quoted it, would be sent again and again. */
    bool held = (row->state == CONTROL_HELD || rounded) && !control->follows_load;
    if (row->state != CONTROL_FAILED && !held && !control->contested)
        return false;

    const struct planned_value *setting = plan_find(plan, row->id);
    struct control_label label = machine_control_label(&tuner->machine, row->id);
    struct short_text target = control_value_text(row->id, target_of(control));

    if (control->follows_load)
        TEXT_COPY(target.text, "what the load calls for");
    *out = (struct trouble){ .origin = &this_node, .severity = SEVERITY_WARNING };
    if (row->state == CONTROL_FAILED) {
        out->origin = setting ? setting->origin : &this_node;
        out->severity = SEVERITY_ERROR;
        TEXT_PRINT(out->text, "cannot set %s to %s: %s%s", label.text, target.text, cause(control),
                   advice(control));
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

static void report_troubles(const struct tuner *tuner, const struct plan *plan, struct rows *out)
{
    AUTO_FREE struct trouble *troubles = NULL;
    size_t count = 0;

    MANAGED_EACH (tuner, control) {
        struct trouble found;
        if (!describe(tuner, plan, control, &found))
            continue;
        size_t at = 0;
        while (at < count &&
               (troubles[at].origin != found.origin || !text_equal(troubles[at].text, found.text)))
            at++;
        if (at == MAX_TROUBLES)
            continue;
        if (at == count) {
            troubles = check_alloc(reallocarray(troubles, ++count, sizeof *troubles));
            troubles[at] = found;
        }
        machine_control_cpus(&tuner->machine, control->row.id, &troubles[at].cpus);
    }

    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *list = cpus_format(&troubles[i].cpus);
        problem_add(out, troubles[i].origin, troubles[i].severity, "%s%.300s%s%s",
                    *list ? "CPU " : "", list, *list ? ": " : "", troubles[i].text);
    }
}

void tuner_report(const struct tuner *tuner, const struct plan *plan, struct rows *out)
{
    *ROW_ADD(out, outcome) = (struct outcome_row){ plan->phase, (uint32_t)tuner_unfinished(tuner) };
    *ROW_ADD(out, counters) = tuner->counters;
    MANAGED_EACH (tuner, control)
        if (control->row.id.kind != CONTROL_RATED_MAX)
            *ROW_ADD(out, control) = control->row;

    report_troubles(tuner, plan, out);
    if (tuner->without_undo)
        problem_add(out, &this_node, SEVERITY_ERROR,
                    "%zu controls are left alone because their originals cannot be saved: %s",
                    tuner->without_undo, tuner->undo_failure.text);
}
