#include "wattle/machine/control.h"

#include <fcntl.h>
#include <unistd.h>

#include "wattle/machine/rapl.h"

enum {
    MSR_UNCORE_RATIO_LIMIT = 0x620,
    RATIO_MASK = 0x7f,
    MIN_RATIO_SHIFT = 8,
};

const struct control_info controls[CONTROL_KINDS] = {
    [CONTROL_NO_TURBO] = { "noTurbo", "intel_pstate/no_turbo", SCOPE_NODE, false, false },
    [CONTROL_BOOST] = { "boost", "cpufreq/boost", SCOPE_NODE, false, false },
    [CONTROL_POLICY_BOOST] = { "policyBoost", "boost", SCOPE_POLICY, false, false },
    [CONTROL_RATED_MAX] = { "ratedMax", "cpuinfo_max_freq", SCOPE_POLICY, true, false },
    [CONTROL_GOVERNOR] = { "governor", "scaling_governor", SCOPE_POLICY, false, false },
    [CONTROL_EPP] = { "epp", "energy_performance_preference", SCOPE_POLICY, false, false },
    [CONTROL_MIN] = { "min", "scaling_min_freq", SCOPE_POLICY, true, true },
    [CONTROL_MAX] = { "max", "scaling_max_freq", SCOPE_POLICY, true, false },
    [CONTROL_SPEED] = { "speed", "scaling_setspeed", SCOPE_POLICY, true, false },
    [CONTROL_IDLE_DISABLE] = { "idleDisable", "disable", SCOPE_CPU, false, false },
    [CONTROL_UNCORE_MIN] = { "uncoreMin", "min_freq_khz", SCOPE_UNCORE, true, true },
    [CONTROL_UNCORE_MAX] = { "uncoreMax", "max_freq_khz", SCOPE_UNCORE, true, false },
    [CONTROL_POWER_LIMIT] = { "powerLimit", "power_limit_uw", SCOPE_PACKAGE, false, false },
    [CONTROL_POWER_LIMITING] = { "powerLimiting", "enabled", SCOPE_PACKAGE, false, false },
};

enum control_kind control_named(const char *name)
{
    enum control_kind kind = 0;
    while (kind < CONTROL_KINDS && !text_equal(controls[kind].name, name))
        kind++;
    return kind;
}

static bool is_msr(struct control_id id)
{
    return controls[id.kind].scope == SCOPE_UNCORE && id.index == UNCORE_MSR;
}

struct control_path control_path(struct control_id id)
{
    const char *file = controls[id.kind].file;
    enum control_scope scope = controls[id.kind].scope;
    struct control_path path;

    if (scope == SCOPE_PACKAGE)
        return rapl_path(id.unit, id.kind == CONTROL_POWER_LIMIT ? id.index : RAPL_NONE, file);
    if (scope == SCOPE_NODE)
        TEXT_PRINT(path.text, "%s", file);
    else if (scope == SCOPE_POLICY)
        TEXT_PRINT(path.text, "cpufreq/policy%u/%s", id.unit, file);
    else if (scope == SCOPE_CPU)
        TEXT_PRINT(path.text, "cpu%u/cpuidle/state%u/%s", id.unit, id.index, file);
    else if (id.index == UNCORE_LEGACY)
        TEXT_PRINT(path.text, UNCORE_DIRECTORY "/package_%02u_die_%02u/%s", id.unit >> 16,
                   id.unit & 0xffff, file);
    else if (id.index == UNCORE_TPMI)
        TEXT_PRINT(path.text, UNCORE_DIRECTORY "/uncore%02u/%s", id.unit, file);
    else
        TEXT_PRINT(path.text, MSR_DIRECTORY "/%u/msr", id.unit);
    return path;
}

/* Opens the MSR device and reads the register. Returns the descriptor. */
static int open_register(const struct host *host, struct control_id id, int access, uint64_t *value)
{
    if (!host->allow_msr)
        return -EPERM;

    AUTO_CLOSE int fd = openat(host->root_fd, control_path(id).text, access | O_CLOEXEC);
    ssize_t got = fd < 0 ? -1 : pread(fd, value, sizeof *value, MSR_UNCORE_RATIO_LIMIT);
    if (got != sizeof *value)
        return got < 0 ? -errno : -EIO;
    return take_fd(&fd);
}

static unsigned ratio_shift(struct control_id id)
{
    return id.kind == CONTROL_UNCORE_MIN ? MIN_RATIO_SHIFT : 0;
}

static int directory_of(const struct host *host, struct control_id id)
{
    return controls[id.kind].scope == SCOPE_PACKAGE ? host->root_fd : host->cpu_fd;
}

int control_open(const struct host *host, struct control_id id)
{
    enum { FLAGS = O_RDONLY | O_NOATIME | O_CLOEXEC };
    return is_msr(id) ? -1 : openat(directory_of(host, id), control_path(id).text, FLAGS);
}

int control_read(const struct host *host, struct control_id id, char out[VALUE_BYTES])
{
    if (!is_msr(id))
        return sysfs_read(directory_of(host, id), control_path(id).text, out, VALUE_BYTES);

    uint64_t value = 0;
    AUTO_CLOSE int fd = open_register(host, id, O_RDONLY, &value);
    out[0] = '\0';
    if (fd < 0)
        return fd;
    text_print(out, VALUE_BYTES, "%u",
               (unsigned)(value >> ratio_shift(id) & RATIO_MASK) * UNCORE_STEP_KHZ);
    return 0;
}

int control_write(const struct host *host, struct control_id id, const char *value)
{
    if (!is_msr(id))
        return sysfs_write(directory_of(host, id), control_path(id).text, value);

    uint32_t khz;
    if (!text_to_u32(value, &khz) || khz / UNCORE_STEP_KHZ > RATIO_MASK)
        return -EINVAL;

    uint64_t bits = 0;
    AUTO_CLOSE int fd = open_register(host, id, O_RDWR, &bits);
    if (fd < 0)
        return fd;
    bits &= ~((uint64_t)RATIO_MASK << ratio_shift(id));
    bits |= (uint64_t)(khz / UNCORE_STEP_KHZ) << ratio_shift(id);
    return pwrite(fd, &bits, sizeof bits, MSR_UNCORE_RATIO_LIMIT) < 0 ? -errno : 0;
}

bool control_is_limit(struct control_id id)
{
    return id.kind == CONTROL_MIN || id.kind == CONTROL_MAX;
}

const char *control_released(struct control_id id)
{
    return id.kind == CONTROL_MIN ? "0" : "2147483647";
}

const char *control_state_name(enum control_state state)
{
    static const char *const names[CONTROL_STATES] = { "inForce",   "settling", "held",
                                                       "contested", "failed",   "waiting" };
    return names[state];
}

struct short_text control_value_text(struct control_id id, const char *value)
{
    bool is_one = text_equal(value, "1");
    struct short_text out;
    uint32_t number;

    if (!*value)
        value = "unknown";
    else if ((control_is_limit(id) || id.kind == CONTROL_SPEED) &&
             text_equal(value, control_released(id)))
        value = "no limit";
    else if (id.kind == CONTROL_IDLE_DISABLE)
        value = is_one ? "disabled" : "enabled";
    else if (id.kind <= CONTROL_POLICY_BOOST || id.kind == CONTROL_POWER_LIMITING)
        value = is_one == (id.kind == CONTROL_NO_TURBO) ? "off" : "on";

    if (controls[id.kind].is_frequency && text_to_u32(value, &number))
        TEXT_PRINT(out.text, "%s MHz", text_mhz(number).text);
    else if (id.kind == CONTROL_POWER_LIMIT && text_to_u32(value, &number))
        TEXT_PRINT(out.text, "%.10g W", (double)number / UW_PER_WATT);
    else
        TEXT_COPY(out.text, value);
    return out;
}
