// SPDX-License-Identifier: GPL-2.0-only
/*
 * Power sensors under the kernel's hwmon core, each with a steady reading.
 *
 *   part              hwmon name       readings
 *   hsmp              amd_hsmp_hwmon   80 W and 90 W, one for each socket, and a cap on each
 *   xgene             apm_xgene        60 W for the CPU and 15 W for I/O
 *   power_meter       power_meter      300 W for the whole machine
 *   old_power_meter   power_meter      the same, with its files in the parent device, as in 6.12
 */
#include <linux/hwmon.h>
#include <linux/module.h>
#include <linux/platform_device.h>

#include "standin.h"

enum { UW_PER_MW = 1000, DEFAULT_CAP_MW = 200000, HIGHEST_CAP_MW = 240000 };

/* A platform device, and the hwmon devices below it. */
struct chip {
    struct platform_device *parent;
    struct device *sensors[PACKAGES];
    size_t count;
};

static int chip_add(struct chip *chip, const char *name)
{
    chip->parent = platform_device_register_simple(name, PLATFORM_DEVID_NONE, NULL, 0);
    return PTR_ERR_OR_ZERO(chip->parent);
}

static void chip_remove(struct chip *chip)
{
    while (chip->count > 0)
        hwmon_device_unregister(chip->sensors[--chip->count]);
    platform_device_unregister(chip->parent);
}

/* Takes the result of a registration. If that failed, the whole chip goes. */
static int chip_keep(struct chip *chip, struct device *sensor)
{
    if (IS_ERR(sensor))
        chip_remove(chip);
    else
        chip->sensors[chip->count++] = sensor;
    return PTR_ERR_OR_ZERO(sensor);
}

static struct socket_power {
    long draw_mw, cap_mw;
} sockets[PACKAGES] = { { 80000, DEFAULT_CAP_MW }, { 90000, DEFAULT_CAP_MW } };

static umode_t hsmp_mode(const void *socket, enum hwmon_sensor_types type, u32 file, int channel)
{
    return file == hwmon_power_cap ? 0644 : 0444;
}

static int hsmp_read(struct device *sensor, enum hwmon_sensor_types type, u32 file, int channel,
                     long *uw)
{
    const struct socket_power *socket = dev_get_drvdata(sensor);

    if (file == hwmon_power_input)
        *uw = socket->draw_mw * UW_PER_MW;
    else
        *uw = (file == hwmon_power_cap ? socket->cap_mw : HIGHEST_CAP_MW) * UW_PER_MW;
    return 0;
}

/* The firmware takes a cap that is too high as its highest. */
static int hsmp_write(struct device *sensor, enum hwmon_sensor_types type, u32 file, int channel,
                      long uw)
{
    struct socket_power *socket = dev_get_drvdata(sensor);

    socket->cap_mw = clamp_val(uw / UW_PER_MW, 0, HIGHEST_CAP_MW);
    return 0;
}

static const struct hwmon_ops hsmp_ops = {
    .is_visible = hsmp_mode,
    .read = hsmp_read,
    .write = hsmp_write,
};

static const struct hwmon_channel_info *hsmp_channels[] = {
    HWMON_CHANNEL_INFO(power, HWMON_P_INPUT | HWMON_P_CAP | HWMON_P_CAP_MAX),
    NULL,
};

static const struct hwmon_chip_info hsmp_info = { .ops = &hsmp_ops, .info = hsmp_channels };
static struct chip hsmp;

static int hsmp_add(void)
{
    int result = chip_add(&hsmp, "amd_hsmp");

    for (size_t i = 0; result == 0 && i < PACKAGES; i++)
        result =
            chip_keep(&hsmp, hwmon_device_register_with_info(&hsmp.parent->dev, "amd_hsmp_hwmon",
                                                             &sockets[i], &hsmp_info, NULL));
    return result;
}

static void hsmp_remove(void)
{
    chip_remove(&hsmp);
}

const struct part hsmp_sensors = { "hsmp", hsmp_add, hsmp_remove };

/* The other sensors are files whose text never changes. */
struct fixed_file {
    struct device_attribute file;
    const char *text;
};

static ssize_t show_fixed(struct device *device, struct device_attribute *file, char *out)
{
    return sysfs_emit(out, "%s\n", container_of(file, struct fixed_file, file)->text);
}

#define FIXED(name, text) \
    (&(struct fixed_file){ __ATTR(name, 0444, show_fixed, NULL), text }.file.attr)

static struct attribute *xgene_attrs[] = {
    FIXED(power1_label, "CPU power"),
    FIXED(power1_input, "60000000"),
    FIXED(power2_label, "IO power"),
    FIXED(power2_input, "15000000"),
    NULL,
};
ATTRIBUTE_GROUPS(xgene);
static struct chip xgene;

static int xgene_add(void)
{
    int result = chip_add(&xgene, "APMC0D8A:00");

    if (result < 0)
        return result;
    return chip_keep(&xgene, hwmon_device_register_with_groups(&xgene.parent->dev, "apm_xgene",
                                                               NULL, xgene_groups));
}

static void xgene_remove(void)
{
    chip_remove(&xgene);
}

const struct part xgene_sensor = { "xgene", xgene_add, xgene_remove };

static struct attribute *meter_attrs[] = {
    FIXED(power1_average, "300000000"),
    FIXED(power1_average_interval, "1000"),
    FIXED(power1_oem_info, "Stand-in power supply"),
    NULL,
};
ATTRIBUTE_GROUPS(meter);
static struct chip meter;

static int meter_add(void)
{
    int result = chip_add(&meter, "ACPI000D:00");

    if (result < 0)
        return result;
    return chip_keep(&meter, hwmon_device_register_with_groups(&meter.parent->dev, "power_meter",
                                                               NULL, meter_groups));
}

static int old_meter_add(void)
{
    static struct fixed_file name = { __ATTR(name, 0444, show_fixed, NULL), "power_meter" };
    int result = chip_add(&meter, "ACPI000D:00");

    if (result < 0)
        return result;
    result = device_create_file(&meter.parent->dev, &name.file);
    if (result == 0)
        result = sysfs_create_groups(&meter.parent->dev.kobj, meter_groups);
    return chip_keep(&meter,
                     result < 0 ? ERR_PTR(result) : hwmon_device_register(&meter.parent->dev));
}

static void meter_remove(void)
{
    chip_remove(&meter);
}

const struct part platform_meter = { "power_meter", meter_add, meter_remove };
const struct part old_platform_meter = { "old_power_meter", old_meter_add, meter_remove };
