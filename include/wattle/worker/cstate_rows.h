/* The idle states that profiles, CStates objects and schedules ask for. */
#pragma once

#include "wattle/worker/reconcile.h"

/* Appends to an array the name of each idle state that some CPU has. */
void idle_list_states(const struct rows *machine, json_t *names);

/* Fails, listing the known names, if the map names a state that no CPU here has. */
int cstate_map_check(const struct rows *machine, const char *key, json_t *states,
                     struct decoder *decoder);

/* The same for all the maps in a CStates spec. `out` is the machine's rows, only read. */
decode_fn idle_check_spec;

/* Adds the rows for a spec that has passed idle_check_spec(). */
void idle_add_rows(struct pass *pass, const struct origin *origin, const struct cstates_spec *spec,
                   bool scheduled);
