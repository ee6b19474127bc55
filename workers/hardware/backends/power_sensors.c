/*
 * The hwmon sensors that meter a package without RAPL, and the one that meters the whole machine.
 * They give power, not energy. Sensors that overlap are never both chosen.
 */
#include "hwmon.h"

#define ACPI_METER "power_meter"

/* A package gets the first of these that it has. */
static const struct source {
    const char *name;
    const char *label; /* that `power1_oem_info` starts with, before the socket's number */
    const char *files[2];
} sources[] = {
    { HSMP_HWMON_NAME, NULL, { "power1_input" } },
    { "apm_xgene", NULL, { "power1_input", "power2_input" } },   /* Ampere: the cores, and I/O */
    { ACPI_METER, "Grace Power Socket ", { "power1_average" } }, /* includes the next */
    { ACPI_METER, "CPU Power Socket ", { "power1_average" } },
};

struct label {
    char text[64];
};

static struct label read_label(const struct host *host, const struct hwmon_device *device)
{
    struct label label;

    sysfs_read(host->root_fd, hwmon_file(device, "power1_oem_info").text, label.text,
               sizeof label.text);
    return label;
}

/* Sensors count sockets from 0, while an Arm package's id may be any number. */
static bool package_of_socket(const struct host *host, const struct machine_row *machine,
                              uint32_t socket, uint32_t *id)
{
    int64_t lowest = -1;

    for (uint32_t i = 0; i <= socket && lowest != INT64_MAX; i++) {
        int64_t before = lowest;
        lowest = INT64_MAX;
        CPUS_EACH (&machine->online, cpu) {
            int64_t own = cpu_topology_id(host, cpu, "physical_package_id");
            lowest = own > before ? MIN(lowest, own) : lowest;
        }
    }
    *id = (uint32_t)lowest;
    return lowest != INT64_MAX;
}

static bool is_metered(const struct rows *rows, const struct package_row *package)
{
    ROW_EACH (rows, power_sensor, sensor)
        if (sensor->package == package->id)
            return true;
    return package->zone != RAPL_NONE;
}

static bool add_sensor(const struct host *host, const struct hwmon_device *device, const char *file,
                       uint32_t package, struct rows *out)
{
    struct sysfs_path path = hwmon_file(device, file);

    /* It is not read here, since that may take the firmware a while. */
    if (!sysfs_exists(host->root_fd, path.text))
        return false;
    struct power_sensor_row *sensor = ROW_ADD(out, power_sensor);
    sensor->package = package;
    TEXT_COPY(sensor->path, path.text);
    return true;
}

static void add_source(const struct host *host, const struct machine_row *machine,
                       const struct source *source, struct rows *out)
{
    struct hwmon_devices devices;

    hwmon_find(host->root_fd, source->name, &devices);
    for (uint32_t i = 0; i < devices.count; i++) {
        const struct hwmon_device *device = &devices.items[i];
        struct label label = read_label(host, device);
        const char *number = source->label ? text_after(label.text, source->label) : NULL;
        uint32_t socket = i, id;

        if ((source->label && !(number && text_to_u32(number, &socket))) ||
            !package_of_socket(host, machine, socket, &id) ||
            is_metered(out, hwmon_package(host, machine, id, out)))
            continue;
        for (size_t file = 0; file < COUNT_OF(source->files) && source->files[file]; file++)
            add_sensor(host, device, source->files[file], id, out);
    }
}

/* A meter that names a socket covers only part of the machine. Of the others, one is taken. */
static void add_platform_meter(const struct host *host, struct rows *out)
{
    struct hwmon_devices devices;

    hwmon_find(host->root_fd, ACPI_METER, &devices);
    for (size_t i = 0; i < devices.count; i++)
        if (!strcasestr(read_label(host, &devices.items[i]).text, "socket") &&
            add_sensor(host, &devices.items[i], "power1_average", WHOLE_NODE, out))
            return;
}

static void discover(const struct host *host, struct machine_row *machine, struct rows *out)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        add_source(host, machine, &sources[i], out);
    add_platform_meter(host, out);
}

const struct backend power_sensors_backend = {
    .access.readable = "sys/devices", /* the links of HWMON_DIRECTORY may lead anywhere in it */
    .discover = discover,
    .fingerprint_directory = HWMON_DIRECTORY,
};
