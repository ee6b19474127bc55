/* The tuner's state as rows, with a problem that many CPUs share reported once. */
#include "tuner_private.h"
#include "wattle/table/cpu_problems.h"

struct short_text target_text(const struct tuner *tuner, struct control_id id, const char *target,
                              bool follows_load)
{
    uint32_t khz;

    /* A message that quoted a value which follows the load would be sent again and again. */
    if (follows_load)
        return (struct short_text){ "what the load calls for" };
    if (control_is_limit(id) && machine_limit_khz(&tuner->machine, id, target, &khz))
        return control_value_text(id, control_number(khz).text);
    return control_value_text(id, target);
}

static enum control_state state_of(const struct tuner *tuner, const struct managed_control *control)
{
    const struct control_row *row = &control->row;

    if (row->state <= CONTROL_HELD && find_overridden(&tuner->overridden, row->id))
        return CONTROL_OVERRIDDEN;

    /* Without a request for a floor, whichever floor the driver chooses is the right one. */
    if (row->state == CONTROL_HELD && controls[row->id.kind].is_floor &&
        control_is_released(row->id, row->wanted))
        return CONTROL_IN_FORCE;
    return row->state;
}

/* Whether the hardware has no step at the value that a control in force was given. */
static bool is_rounded(const struct tuner *tuner, const struct control_row *row)
{
    const struct cpufreq_policy_row *policy =
        control_is_limit(row->id) ? machine_cpufreq_policy(&tuner->machine, row->id.unit) : NULL;
    uint32_t khz;

    if (policy && policy->top_step_boosts && text_to_u32(row->wanted, &khz) &&
        khz >= policy_scale_top_khz(policy))
        return false;
    return *row->wanted && !control_is_released(row->id, row->wanted) &&
           !controls[row->id.kind].has_names && !text_equal(row->wanted, row->actual);
}

/* Returns the CPUs of the control's problem, or NULL if all is well with it. */
static struct cpus *describe(const struct tuner *tuner, const struct plan *plan,
                             const struct managed_control *control, struct cpu_problems *problems)
{
    const struct control_row *row = &control->row;
    enum control_state state = state_of(tuner, control);
    bool rounded = state == CONTROL_IN_FORCE && is_rounded(tuner, row);
    bool held = (state == CONTROL_HELD || rounded) && !control->follows_load;

    if (state != CONTROL_FAILED && !held && !control->contested)
        return NULL;

    const struct planned_value *planned = plan_find(plan, row->id);
    struct control_label label = machine_control_label(&tuner->machine, row->id);
    struct short_text target =
        target_text(tuner, row->id, target_of(control), control->follows_load);

    if (state == CONTROL_FAILED) {
        struct hint hint = control_hint(row->id, control->failure);
        return cpu_problem(problems, planned ? planned->origin : &this_node,
                           lacks_turbo(control) ? SEVERITY_WARNING : SEVERITY_ERROR,
                           hint.advice ? "cannot set %s to %s: %s (%s)" : "cannot set %s to %s: %s",
                           label.text, target.text,
                           hint.cause ? hint.cause : strerror(control->failure), hint.advice);
    }
    if (control->contested)
        return cpu_problem(
            problems, &this_node, SEVERITY_WARNING,
            "something else (TuneD, another power manager?) keeps changing %s away from %s",
            label.text, target.text);
    return cpu_problem(
        problems, &this_node, SEVERITY_WARNING, "the kernel holds %s at %s, not %s (%s)",
        label.text, control_value_text(row->id, row->actual).text, target.text,
        rounded ? "the nearest it has" : "a thermal or firmware limit, or turbo is off");
}

/* Where inotify fails, nothing looks after the controls that the read-back leaves out. */
static void report_unwatched(const struct tuner *tuner, struct cpu_problems *problems)
{
    MANAGED_EACH (tuner, control)
        if (tuner->watch_failure && !control->file.watch &&
            machine_read_disturbs(&tuner->host, &tuner->machine, control->row.id))
            machine_control_cpus(
                &tuner->machine, control->row.id,
                cpu_problem(problems, &this_node, SEVERITY_WARNING,
                            "a change of %s would not be repaired, because inotify fails: %s; "
                            "raise fs.inotify.max_user_instances and max_user_watches",
                            controls[control->row.id.kind].label, strerror(tuner->watch_failure)));
}

void tuner_report(const struct tuner *tuner, const struct plan *plan, struct rows *out)
{
    struct cpu_problems problems = { 0 };

    *ROW_ADD(out, outcome) = (struct outcome_row){ plan->phase, (uint32_t)tuner_unfinished(tuner) };
    *ROW_ADD(out, counters) = tuner->counters;
    MANAGED_EACH (tuner, control) {
        if (controls[control->row.id.kind].journal_only)
            continue;
        struct control_row *row = ROW_ADD(out, control);
        *row = control->row;
        row->state = state_of(tuner, control);

        struct cpus *cpus = describe(tuner, plan, control, &problems);
        if (cpus)
            machine_control_cpus(&tuner->machine, row->id, cpus);
    }
    report_unwatched(tuner, &problems);
    cpu_problems_flush(&problems, out);

    rows_append(out, &tuner->overridden, ROWS(overridden));
    tuner_report_overrides(tuner, plan, out);
    if (tuner->without_undo)
        problem_add(out, &this_node, SEVERITY_ERROR,
                    "%zu controls are left alone because their originals cannot be saved: %s",
                    tuner->without_undo, tuner->undo_failure.text);
}
