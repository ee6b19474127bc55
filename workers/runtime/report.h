/* Problem rows for the pins that are not in force. A pod gets one at most. */
#pragma once

#include "containers.h"
#include "wattle/table/rows.h"

enum { TOLERATED_FAILURES = 2 }; /* a container may end between the listing and its update */

/* For the node, and for each pod with a container that keeps failing. */
void report_failed_updates(const struct containers *containers, const struct rows *view,
                           struct rows *out);

/* For each pod that has a pin, while no pin can be applied. */
void report_waiting_pods(const struct rows *view, const char *cause, struct rows *out);
