/* What the parts of the tuner share. */
#pragma once

#include "tuner.h"

#define MANAGED_EACH(tuner, control)                         \
    for (struct managed_control *control = (tuner)->managed; \
         (control) && (control) < (tuner)->managed + (tuner)->count; (control)++)

static inline const char *target_of(const struct managed_control *control)
{
    return *control->row.wanted ? control->row.wanted : control->row.original;
}

static inline bool is_turbo(struct control_id id)
{
    return controls[id.kind].is_turbo;
}

/* While the plan is holding, whatever belongs to particular CPUs stays as it is. */
static inline bool is_frozen(const struct plan *plan, struct control_id id)
{
    return (plan->frozen_kinds & CONTROL_BIT(id.kind)) ||
           (plan->phase == PHASE_HOLDING && control_is_per_cpu(id) && !is_turbo(id));
}

/* Many drivers offer a switch for a boost that the CPU or its firmware lacks. That is no fault. */
static inline bool lacks_turbo(const struct managed_control *control)
{
    return control->row.state == CONTROL_FAILED && is_turbo(control->row.id) &&
           text_equal(control_value_text(control->row.id, control->row.wanted).text, "on");
}

/*
 * A RAPL zone's switch shows the long-term limit alone, but a 0 also switches off the short-term
 * one, which the firmware relies on. So where there is such a limit, the switch stays on.
 */
static inline bool must_stay_on(const struct tuner *tuner, struct control_id id)
{
    const struct package_row *package = machine_control_package(&tuner->machine, id);

    return id.kind == CONTROL_POWER_LIMITING && package &&
           package->constraints[SHORT_TERM].number != RAPL_NONE;
}

int tuner_discover(struct tuner *tuner, struct error *err);

/* Watches the controls that are not watched yet, if the tuner `watches_writes`. */
void write_watch_extend(struct tuner *tuner);
void write_watch_close(struct tuner *tuner);

/* A control's target as a message gives it. */
struct short_text target_text(const struct tuner *tuner, struct control_id id, const char *target,
                              bool follows_load);

/* Updates `row.actual`. */
int tuner_read(const struct tuner *tuner, struct managed_control *control);

/* Sorts the managed controls, and keeps the last of any that share an id. */
void originals_sort(struct tuner *tuner);

int originals_load(struct tuner *tuner, const char *run_dir, const struct rows *earlier,
                   struct error *err);

/* Journals the default as the original of each control that another manager left changed. */
void originals_assume_defaults(struct tuner *tuner);

/* Journals the originals of all that this plan is about to change, directly or not. */
void originals_save(struct tuner *tuner, const struct plan *plan);

/*
 * Tells administrators' limits from the kernel's caps among those that are about to be written, and
 * with `boost` among all ceilings. Returns whether it has changed an original.
 */
bool probe_limits(struct tuner *tuner, const struct plan *plan, bool boost);

/* Whether applying the plan will write the control. */
bool will_change(const struct tuner *tuner, const struct plan *plan,
                 const struct managed_control *control);

/* Drops the controls that are back at their originals. */
void originals_forget(struct tuner *tuner, const struct plan *plan, bool read_back);

/* Acts on a control that is pending or due; with `read_back`, checks it in any case. */
void converge(struct tuner *tuner, struct managed_control *control, bool read_back);
