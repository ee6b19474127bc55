/* A backend is one kernel interface. controls.def registers it, and says which controls it has. */
#pragma once

#include "host.h"
#include "wattle/machine/machine.h"

typedef void directory_fn(const char *path, void *context);

/* What the sandbox grants `hardware` for a backend. Paths are below the host's root. */
struct backend_access {
    size_t flag_offset;   /* of the bool in `struct options` that enables it; 0 if always enabled */
    const char *writable; /* a directory that outlives hotplug: Landlock binds to its inode */
    const char *readable;

    /* Calls `each` for every further directory to write in, whose name only the machine knows. */
    void (*find_writable)(int root_fd, directory_fn *each, void *context);
    const char *syscalls; /* names, with spaces between them */
    uint32_t ioctls[8];   /* request numbers, up to the first 0 */
    uint32_t capabilities;
};

/*
 * While a control's value is within `from` and `to`, the hardware acts as if it were
 * `effective`.
 */
struct override {
    struct control_id id;
    uint64_t from, to, effective;
    char cause[CAUSE_BYTES]; /* names the other setting and its value */
};

struct overrides {
    struct override *items;
    size_t count;
};

enum { NO_CPU = MAX_CPUS };

/* Every member may be left out. Without `path`, `read` and `write`, a control is its row's file. */
struct backend {
    struct backend_access access;

    /* Discovery: `discover_cpu` for each online CPU, and then `discover` once. */
    void (*discover_cpu)(const struct host *host, struct cpu_row *cpu);
    void (*discover)(const struct host *host, struct machine_row *machine, struct rows *out);

    /* Discovery is repeated when one of these changes. */
    const char *fingerprint_files[2];  /* below CPU_DIRECTORY */
    const char *fingerprint_directory; /* below the host's root */

    /* Adds a control row for each default: the value on a machine that nobody has tuned. */
    void (*defaults)(const struct host *host, const struct rows *machine, struct rows *out);

    /*
     * Adds an override for each other setting that governs a control, such as a global limit. It
     * may skip the kinds whose CONTROL_BIT() is not in `kind_bits`. This runs at every read-back,
     * so it must not interrupt any of the host's `quiet_cpus`.
     */
    void (*find_overrides)(const struct host *host, const struct rows *machine, uint32_t kind_bits,
                           struct overrides *out);

    /* What a read costs: the CPU that it interrupts, or NO_CPU. Left out, reads interrupt none. */
    uint32_t (*interrupted_cpu)(const struct host *host, const struct rows *machine,
                                struct control_id id);

    bool (*takes_over)(struct control_id id); /* from the backend that the control's row names */
    struct sysfs_path (*path)(struct control_id id);
    bool paths_from_root; /* rather than from CPU_DIRECTORY */
    int (*read)(const struct host *host, struct control_id id, char out[VALUE_BYTES]);
    int (*write)(const struct host *host, const struct rows *machine, struct control_id id,
                 const char *value);

    /* For the errno of a failed write: `cause` replaces the system's text, `advice` follows it. */
    struct hint {
        int code;
        const char *cause, *advice;
    } hints[4];
};

extern const struct backend *const backends[]; /* ends in NULL */

bool backend_enabled(const struct backend *backend, const struct options *options);

#define BACKENDS_EACH(options, each)                                                      \
    for (const struct backend *const *each##_at = backends, *each; ((each) = *each##_at); \
         each##_at++)                                                                     \
        if (backend_enabled(each, options))

/* Calls `each` for every directory that a backend may write in. Some may not exist. */
void backends_each_writable(const struct options *options, int root_fd, directory_fn *each,
                            void *context);

/* Fills an empty `out` with MACHINE_ROWS. CPUs and policies come in order of id. */
int machine_discover(const struct host *host, struct rows *out, struct error *err);

/* A cheap number that changes when it is worth discovering again. */
uint64_t machine_fingerprint(const struct host *host);

/* Adds a control row for each control that has a default, with the default as `wanted`. */
void machine_defaults(const struct host *host, const struct rows *machine, struct rows *out);

/* The overrides of controls of these kinds, by all backends. The caller frees `items`. */
struct overrides machine_overrides(const struct host *host, const struct rows *machine,
                                   uint32_t kind_bits);
void override_add(struct overrides *out, struct override override, const char *cause, ...)
    PRINTF(3, 4);

/* Whether reading the control would interrupt one of the host's `quiet_cpus`. */
bool machine_read_disturbs(const struct host *host, const struct rows *machine,
                           struct control_id id);

/* control_read(), with a cpufreq limit brought into its policy's range. */
int machine_read(const struct host *host, const struct rows *machine, struct control_id id,
                 char out[VALUE_BYTES]);
int machine_write(const struct host *host, const struct rows *machine, struct control_id id,
                  const char *value);

struct sysfs_path control_path(struct control_id id);
char *control_absolute_path(const struct host *host, struct control_id id); /* newly allocated */
int control_read(const struct host *host, struct control_id id, char out[VALUE_BYTES]);

/* What control_read() does for a backend without `read`. */
int control_read_file(const struct host *host, struct control_id id, char out[VALUE_BYTES]);
struct hint control_hint(struct control_id id, int code);
struct control_row *control_row_add(struct rows *out, struct control_id id, const char *wanted);

/* Adds a row for a package, or for one of its dies, that has neither meters nor limits yet. */
struct package_row *package_row_add(struct rows *out, uint32_t id, uint32_t die);

/* The control's number, or `otherwise` if it cannot be read. */
uint32_t control_u32(const struct host *host, struct control_id id, uint32_t otherwise);

/* The `optional_controls` of one CPU, policy or package. */
uint32_t probe_optional_controls(const struct host *host, enum control_scope scope, uint32_t unit);
