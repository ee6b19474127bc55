/* The devices of the kernel's hwmon class, for the backends that use some of them. */
#pragma once

#include "workers/hardware/backend.h"

#define HWMON_DIRECTORY "sys/class/hwmon"
#define HSMP_HWMON_NAME "amd_hsmp_hwmon"

enum { MAX_HWMON_DEVICES = 64 }; /* of one name */

struct hwmon_devices {
    size_t count;
    struct hwmon_device {
        uint32_t number;
        struct sysfs_path directory; /* that has its files; below the host's root */
        char link[256];              /* where it is in sys/devices */
    } items[MAX_HWMON_DEVICES];
};

/* The devices of one name, in the order of their parents, which is that of the sockets. */
void hwmon_find(int root_fd, const char *name, struct hwmon_devices *out);

struct sysfs_path hwmon_file(const struct hwmon_device *device, const char *file);

/* The row of the package with this id, added with its CPUs if there is none. */
struct package_row *hwmon_package(const struct host *host, const struct machine_row *machine,
                                  uint32_t id, struct rows *out);
