/* RAPL: the energy counters and power limits of packages, through the kernel's powercap class. */
#pragma once

#include "workers/hardware/backend.h"

#define POWERCAP_DIRECTORY "sys/devices/virtual/powercap"

/* A file of a package's zone, or of one of its subzones unless `child` is RAPL_NONE. */
struct sysfs_path rapl_zone_path(uint32_t zone, uint32_t child, const char *file);

/* A number of the package's long-term constraint; 0 if it cannot be read. */
uint64_t rapl_read_constraint(const struct host *host, const struct package_row *package,
                              const char *file);

/* The CPU that any read of the package's zones interrupts, or NO_CPU. */
uint32_t rapl_reading_cpu(const struct rows *machine, const struct package_row *package);

/*
 * Reads every counter, and brings the meter rows in `meters` up to date. A meter whose zone has
 * gone keeps its row. Returns the first failure, having read all the others.
 */
int meters_sample(const struct host *host, const struct rows *machine, struct rows *meters,
                  struct error *err);

/* Advances a meter to a new reading of a counter that wraps at `range_uj`. */
void meter_advance(struct meter_row *meter, uint64_t reading_uj, uint64_t range_uj, int64_t now_us);
