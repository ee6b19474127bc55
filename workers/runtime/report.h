/* Problem rows for the pins that are not in force, at most one for each pod. */
#pragma once

#include "containers.h"
#include "wattle/table/rows.h"

enum { TOLERATED_FAILURES = 2 }; /* a container may end between the listing and its update */

/* Reports each pod with a container whose updates keep failing, and the node itself. */
void report_failed_updates(const struct containers *containers, const struct rows *view,
                           struct rows *out);

/* Reports each pod that has a pin. For use while no pin can be applied. */
void report_waiting_pods(const struct rows *view, const char *cause, struct rows *out);

/*
 * Warns each pod with a pin or a pool that has an unanswered container, or that `api` has
 * missed.
 */
void report_placed_late(const struct containers *containers, const struct rows *view,
                        struct rows *out);
