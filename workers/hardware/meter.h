/* The packages' energy, as totals that only grow. */
#pragma once

#include "tuner.h"

/*
 * Reads every counter and sensor, and brings the meter rows in `meters` up to date. A meter that
 * has gone keeps its row. Returns the first failure, having read all the others.
 */
int meters_sample(const struct tuner *tuner, struct rows *meters, struct error *err);

/* Advances a meter to a new reading of a counter that wraps at `range_uj`. */
void meter_advance(struct meter_row *meter, uint64_t reading_uj, uint64_t range_uj, int64_t now_us);

/* Adds a warning if the kernel reads a counter on one of the plan's quiet CPUs. */
void meters_report_interrupts(const struct rows *machine, const struct plan *plan,
                              struct rows *out);
