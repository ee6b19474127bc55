/* RAPL: the energy counters and power limits of packages, through the kernel's powercap class. */
#pragma once

#include "workers/hardware/backend.h"

#define POWERCAP_DIRECTORY "sys/devices/virtual/powercap"

/* A file of a package's zone, or of one of its subzones unless `child` is RAPL_NONE. */
struct sysfs_path rapl_zone_path(uint32_t zone, uint32_t child, const char *file);

/* The CPU that any read of the package's zones interrupts, or NO_CPU. */
uint32_t rapl_reading_cpu(const struct rows *machine, const struct package_row *package);
