/* Wishes about idle states, as profiles, CStates objects and schedules all make them. */
#pragma once

#include "wattle/worker/reconcile.h"

/* Appends to an array the name of each idle state that some CPU has. */
void idle_list_states(const struct rows *machine, json_t *names);

/* Fails, listing the known names, if a wish names a state that no CPU here has. */
int cstate_map_check(const struct rows *machine, const char *key, json_t *wishes,
                     struct decoder *decoder);

/* The same for all the wishes in a CStates spec. `out` is the machine's rows, only read. */
decode_fn idle_check_spec;

/* Adds the rows for a spec that has passed idle_check_spec(). */
void idle_add_rows(struct pass *pass, const struct origin *origin, const struct cstates_spec *spec,
                   bool scheduled);
