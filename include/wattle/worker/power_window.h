/* A package's mean power over consecutive windows, from its meter rows. */
#pragma once

#include "wattle/table/rows.h"

/* The package is held back from this share of its limit on. */
#define PRESSED 0.96

/* It starts zeroed. */
struct power_window {
    uint64_t total_uj, limit_uw;
    int64_t at_us;
};

/* NULL if `view` has none for that package and die. */
const struct package_limit_row *package_limit_of(const struct rows *view,
                                                 const struct package_row *package);

/*
 * True when a window of about `period_ms` has ended, with its mean in `watts`. A new limit starts a
 * new window, so that each is measured under one limit.
 */
bool power_window_advance(struct power_window *window, const struct rows *view,
                          const struct package_row *package, int64_t period_ms, double *watts);
