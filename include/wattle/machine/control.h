/*
 * A control is one value that Wattle may write. Its id gives the file:
 *
 *   cpufreq kinds   unit is the policy's number
 *   idle states     unit is the CPU, and index the state
 *   uncore          index is the uncore_interface; unit is UNCORE_DIE(package, die) in the
 *                   legacy layout, the directory's number under TPMI, and a CPU for the MSR
 *   power limits    unit is the RAPL zone's number, and index the constraint's
 */
#pragma once

#include "wattle/model/options.h"
#include "wattle/table/rows.h"

#define CPU_DIRECTORY "sys/devices/system/cpu"
#define UNCORE_DIRECTORY "intel_uncore_frequency"
#define MSR_DIRECTORY "dev/cpu"
#define CPUINFO_FILE "proc/cpuinfo"
#define UNCORE_DIE(package, die) ((package) << 16 | (die))

enum { UNCORE_STEP_KHZ = 100000 };

/* The machine's files. */
struct host {
    int root_fd, cpu_fd;
    bool allow_msr;
};

int host_open(struct host *host, const struct options *options, struct error *err);
void host_close(struct host *host);

/* The first line of a file, trimmed. On failure, `out` is empty. */
int sysfs_read(int directory_fd, const char *path, char *out, size_t out_bytes);

/* The same for a whole number. On failure, `out` is 0. */
int sysfs_read_number(int directory_fd, const char *path, uint64_t *out);
int sysfs_write(int directory_fd, const char *path, const char *value);

enum control_scope {
    SCOPE_NODE,
    SCOPE_POLICY,
    SCOPE_CPU,
    SCOPE_UNCORE,
    SCOPE_PACKAGE,
};

struct control_info {
    const char *name; /* in the journal and in JSON output: never change one */
    const char *file;
    enum control_scope scope;
    bool is_frequency; /* in kHz */
    bool is_floor;     /* the next kind is the ceiling that it must not cross */
};

extern const struct control_info controls[CONTROL_KINDS];

/* CONTROL_KINDS if there is none of that name. */
enum control_kind control_named(const char *name);

/* Orders ids, or structs that start with one, as they are to be written. */
static inline int control_compare(const void *a, const void *b)
{
    const struct control_id *first = a, *second = b;

    if (first->kind != second->kind)
        return COMPARE(first->kind, second->kind);
    return first->unit != second->unit ? COMPARE(first->unit, second->unit)
                                       : COMPARE(first->index, second->index);
}

struct control_path {
    char text[112];
};

/* Relative to CPU_DIRECTORY, or to the host's root for an MSR or a RAPL zone. */
struct control_path control_path(struct control_id id);

/* For reading again and again. Negative for a control that is no file of its own. */
int control_open(const struct host *host, struct control_id id);
int control_read(const struct host *host, struct control_id id, char out[VALUE_BYTES]);
int control_write(const struct host *host, struct control_id id, const char *value);

/* Whether it is a cpufreq limit, where a write is a request and a read gives the result. */
bool control_is_limit(struct control_id id);

/* The request that leaves a limit to the hardware, however its range may move. */
const char *control_released(struct control_id id);

const char *control_state_name(enum control_state state);

/* "2400 MHz", "150 W", "disabled", "powersave" */
struct short_text control_value_text(struct control_id id, const char *value);
