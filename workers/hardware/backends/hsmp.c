/*
 * AMD's cap on a socket's power, through the hwmon devices of amd_hsmp. EPYC's RAPL only meters.
 * A read or a write is a message to the socket's management processor, and interrupts no CPU.
 */
#include "hwmon.h"

enum { MAX_SOCKETS = 8 }; /* MAX_AMD_SOCKETS */

static void find_writable(int root_fd, directory_fn *each, void *context)
{
    struct hwmon_devices sockets;

    hwmon_find(root_fd, HSMP_HWMON_NAME, &sockets);
    for (size_t i = 0; i < sockets.count; i++)
        each(sockets.items[i].directory.text, context);
}

static void discover(const struct host *host, struct machine_row *machine, struct rows *out)
{
    struct hwmon_devices sockets;

    hwmon_find(host->root_fd, HSMP_HWMON_NAME, &sockets);
    for (uint32_t id = 0; id < MIN(sockets.count, (size_t)MAX_SOCKETS); id++) {
        const struct hwmon_device *socket = &sockets.items[id];
        int64_t cap_uw = sysfs_number(host->root_fd, hwmon_file(socket, "power1_cap").text);
        int64_t max_uw = sysfs_number(host->root_fd, hwmon_file(socket, "power1_cap_max").text);
        if (cap_uw < 0)
            continue;

        struct package_row *package = hwmon_package(host, machine, id, out);
        package->hsmp_hwmon = socket->number;
        package->constraints[LONG_TERM].firmware_uw = (uint64_t)cap_uw;
        package->constraints[LONG_TERM].max_uw = (uint64_t)MAX(max_uw, 0);
    }
}

static int write_control(const struct host *host, const struct rows *machine, struct control_id id,
                         const char *value)
{
    /* The kernel reuses a device's number, perhaps for the power cap of a GPU. */
    return machine_has_control(machine, id)
               ? sysfs_write(host->root_fd, control_path(id).text, value)
               : -ENODEV;
}

const struct backend hsmp_backend = {
    .access = { .readable = HWMON_DIRECTORY, .find_writable = find_writable },
    .discover = discover,
    .paths_from_root = true,
    .write = write_control,
    .hints = { { ENOMSG, .cause = "the firmware does not offer it; enable HSMP in the BIOS" } },
};
