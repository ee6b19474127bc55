/* What the parts of the tuner share. */
#pragma once

#include "tuner.h"
#include "wattle/machine/machine.h"

#define MANAGED_EACH(tuner, control)                         \
    for (struct managed_control *control = (tuner)->managed; \
         (control) && (control) < (tuner)->managed + (tuner)->count; (control)++)

static inline const char *target_of(const struct managed_control *control)
{
    return *control->row.wanted ? control->row.wanted : control->row.original;
}

static inline bool is_turbo(struct control_id id)
{
    return id.kind <= CONTROL_POLICY_BOOST;
}

/* While the plan is holding, whatever belongs to particular CPUs stays as it is. */
static inline bool is_frozen(const struct plan *plan, struct control_id id)
{
    enum control_scope scope = controls[id.kind].scope;
    return plan->phase == PHASE_HOLDING && !is_turbo(id) &&
           (scope == SCOPE_POLICY || scope == SCOPE_CPU);
}

struct managed_control *tuner_find(const struct tuner *tuner, enum control_kind kind, uint32_t unit,
                                   uint32_t index);

/* Updates `row.actual`. */
int tuner_read(const struct tuner *tuner, struct managed_control *control);

/* Whether the control reads exactly so. Its descriptor stays open for as long as it does. */
bool readback_matches(struct tuner *tuner, struct managed_control *control, const char *value);
void readback_close(struct tuner *tuner, struct managed_control *control);

int originals_load(struct tuner *tuner, const char *run_dir, const struct rows *earlier,
                   struct error *err);

/* Takes all that differs from the hardware's defaults for another manager's leftovers. */
void originals_assume_defaults(struct tuner *tuner);

/* Journals the originals of all that this plan is about to change, directly or not. */
void originals_save(struct tuner *tuner, const struct plan *plan);

/* Drops the controls that are back at their originals. */
void originals_forget(struct tuner *tuner, const struct plan *plan, bool read_back);

/* Acts on a control that is pending or due; with `read_back`, checks it in any case. */
void converge(struct tuner *tuner, struct managed_control *control, bool read_back);
