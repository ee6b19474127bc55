// SPDX-License-Identifier: GPL-2.0-only
/* intel_uncore_frequency in its legacy layout, with one die in each package, at 800-2400 MHz. */
#include <linux/cpu.h>
#include <linux/module.h>

#include "standin.h"

enum { STEP_KHZ = 100000, HIGHEST_RATIO = 127 };
enum { FLOOR, CEILING, LIMITS };

static const unsigned initial_khz[LIMITS] = { 800000, 2400000 };
static unsigned limits_khz[PACKAGES][LIMITS];
static struct kobject *root, *dies[PACKAGES];

static unsigned package_of(const struct kobject *die)
{
    return die == dies[0] ? 0 : 1;
}

static unsigned limit_of(const struct kobj_attribute *file)
{
    return strstr(file->attr.name, "min") ? FLOOR : CEILING;
}

static ssize_t show_initial(struct kobject *die, struct kobj_attribute *file, char *out)
{
    return sysfs_emit(out, "%u\n", initial_khz[limit_of(file)]);
}

static ssize_t show_limit(struct kobject *die, struct kobj_attribute *file, char *out)
{
    interrupt_package(package_of(die), UNCORE_READ);
    return sysfs_emit(out, "%u\n", limits_khz[package_of(die)][limit_of(file)]);
}

static ssize_t store_limit(struct kobject *die, struct kobj_attribute *file, const char *text,
                           size_t length)
{
    unsigned khz;

    if (kstrtouint(text, 10, &khz) < 0 || khz < STEP_KHZ || khz / STEP_KHZ > HIGHEST_RATIO)
        return -EINVAL;
    interrupt_package(package_of(die), UNCORE_WRITE);
    limits_khz[package_of(die)][limit_of(file)] = rounddown(khz, STEP_KHZ);
    return length;
}

static struct kobj_attribute files[] = {
    __ATTR(initial_min_freq_khz, 0444, show_initial, NULL),
    __ATTR(initial_max_freq_khz, 0444, show_initial, NULL),
    __ATTR(min_freq_khz, 0644, show_limit, store_limit),
    __ATTR(max_freq_khz, 0644, show_limit, store_limit),
};

static int add_die(unsigned package)
{
    char name[32];
    int result = 0;

    memcpy(limits_khz[package], initial_khz, sizeof initial_khz);
    snprintf(name, sizeof name, "package_%02u_die_00", package);
    dies[package] = kobject_create_and_add(name, root);
    if (!dies[package])
        return -ENOMEM;
    for (size_t i = 0; result == 0 && i < ARRAY_SIZE(files); i++)
        result = sysfs_create_file(dies[package], &files[i].attr);
    return result;
}

static void remove(void)
{
    for (unsigned package = 0; package < PACKAGES; package++)
        kobject_put(dies[package]);
    kobject_put(root);
}

static int add(void)
{
    int result = 0;

    root = kobject_create_and_add("intel_uncore_frequency", get_cpu_device(0)->kobj.parent);
    if (!root)
        return -ENOMEM;
    for (unsigned package = 0; result == 0 && package < PACKAGES; package++)
        result = add_die(package);
    if (result < 0)
        remove();
    return result;
}

const struct part legacy_uncore = { "uncore", add, remove };
