#include "hwmon.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

struct sysfs_path hwmon_file(const struct hwmon_device *device, const char *file)
{
    return sysfs_path("%s/%s", device->directory.text, file);
}

/*
 * Older drivers, such as ACPI's power meter in Linux 6.12, keep their files in the parent
 * device.
 */
static bool has_name(int root_fd, struct hwmon_device *device, const char *name)
{
    char found[32];

    device->directory = sysfs_path(HWMON_DIRECTORY "/hwmon%u", device->number);
    if (sysfs_read(root_fd, hwmon_file(device, "name").text, found, sizeof found) == -ENOENT) {
        device->directory = hwmon_file(device, "device");
        sysfs_read(root_fd, hwmon_file(device, "name").text, found, sizeof found);
    }
    return text_equal(found, name);
}

static int compare_links(const void *a, const void *b)
{
    const struct hwmon_device *first = a, *second = b;
    int order = strverscmp(first->link, second->link);
    return order ? order : COMPARE(first->number, second->number);
}

void hwmon_find(int root_fd, const char *name, struct hwmon_devices *out)
{
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandirat(root_fd, HWMON_DIRECTORY, &entries, NULL, NULL);

    out->count = 0;
    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        const char *number = text_after(entry->d_name, "hwmon");
        struct hwmon_device device = { 0 };

        if (!number || !text_to_u32(number, &device.number) || out->count == MAX_HWMON_DEVICES ||
            !has_name(root_fd, &device, name))
            continue;
        if (readlinkat(root_fd, sysfs_path(HWMON_DIRECTORY "/%s", entry->d_name).text, device.link,
                       sizeof device.link - 1) < 0)
            device.link[0] = '\0';
        out->items[out->count++] = device;
    }
    qsort(out->items, out->count, sizeof *out->items, compare_links);
}

struct package_row *hwmon_package(const struct host *host, const struct machine_row *machine,
                                  uint32_t id, struct rows *out)
{
    ROW_EACH (out, package, package)
        if (package->id == id)
            return (struct package_row *)package;

    struct package_row *package = package_row_add(out, id, RAPL_NONE);
    CPUS_EACH (&machine->online, cpu)
        if (cpu_topology_id(host, cpu, "physical_package_id") == id)
            cpus_add(&package->cpus, cpu);
    return package;
}
