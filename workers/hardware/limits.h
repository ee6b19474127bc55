/* The packages' long-term limits, for `share` and `shedder`. */
#pragma once

#include "tuner.h"

/* Adds a package_limit row for each package. It reads nothing. `plan` has been applied, or is
 * empty. */
void limits_report(const struct tuner *tuner, const struct plan *plan, struct rows *out);
