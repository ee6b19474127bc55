/* Which power limits a machine allows, and what stays in force when one is refused. */
#pragma once

#include "wattle/table/rows.h"

#define POWER_LIMIT_FIELD "packagePowerLimitWatts"

/* Returns -ENOTSUP if the machine cannot limit its power at all, or else 0 or -ERANGE. */
int power_limit_check(const struct rows *machine, uint32_t watts, struct error *err);

/* A package with a zone for each die shares its limit equally between them. */
uint64_t power_limit_zones(const struct rows *machine, const struct package_row *package);
