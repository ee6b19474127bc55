/* RAPL: the energy counters and power limits of packages, through the kernel's powercap class. */
#pragma once

#include "wattle/machine/control.h"

#define POWERCAP_DIRECTORY "sys/devices/virtual/powercap"

/* AMD's zones are here too. Those of intel-rapl-mmio, beside it, only repeat these. */
#define RAPL_DIRECTORY POWERCAP_DIRECTORY "/intel-rapl"

#define UW_PER_WATT UINT64_C(1000000)
#define MAX_POWER_LIMIT_UW (4095 * UW_PER_WATT) /* 15 bits of 1/8 W */

enum { POWER_STEP_UW = 125000 }; /* the coarsest unit to which a limit is rounded down */

/* Adds a package row for each zone that stands for a package or a die. */
void rapl_discover(const struct host *host, const struct cpus *online, struct rows *out);

/* Changes when zones come or go. */
uint64_t rapl_fingerprint(const struct host *host);

/* A file of a package's zone, or of its constraint unless that is RAPL_NONE. */
struct control_path rapl_path(uint32_t zone, uint32_t constraint, const char *file);

/* A number in a package's zone, or in the zone of its memory. */
int rapl_read_counter(const struct host *host, const struct package_row *package, bool dram,
                      const char *file, uint64_t *out);

/* "package 0" or "package 0 die 1" */
struct short_text package_text(const struct package_row *package);

/*
 * Reads every counter, and brings the meter rows in `meters` up to date. A meter whose zone has
 * gone keeps its row. Returns the first failure, having read all the others.
 */
int meters_sample(const struct host *host, const struct rows *machine, struct rows *meters,
                  struct error *err);

/* Advances a meter to a new reading of a counter that wraps at `range_uj`. */
void meter_advance(struct meter_row *meter, uint64_t reading_uj, uint64_t range_uj, int64_t now_us);
