/* Passes each request on to the backends that controls.def registers. */
#include <stdlib.h>
#include <xxhash.h>

#include "backend.h"
#include "wattle/base/simulated.h"

#define BACKEND(name) extern const struct backend name##_backend;
#include "wattle/machine/controls.def"

const struct backend *const backends[] = {
#define BACKEND(name) &name##_backend,
#include "wattle/machine/controls.def"
    NULL,
};

static const struct backend *const backend_of_kind[CONTROL_KINDS] = {
#define CONTROL(kind, backend, ...) &backend##_backend,
#include "wattle/machine/controls.def"
};

bool backend_enabled(const struct backend *backend, const struct options *options)
{
    size_t offset = backend->access.flag_offset;
    return !offset || *(const bool *)((const char *)options + offset);
}

void backends_each_writable(const struct options *options, int root_fd, directory_fn *each,
                            void *context)
{
    BACKENDS_EACH (options, backend) {
        if (backend->access.writable)
            each(backend->access.writable, context);
        if (backend->access.find_writable)
            backend->access.find_writable(root_fd, each, context);
    }
}

static const struct backend *backend_of(struct control_id id)
{
    for (size_t i = 0; backends[i]; i++)
        if (backends[i]->takes_over && backends[i]->takes_over(id))
            return backends[i];
    return backend_of_kind[id.kind];
}

struct sysfs_path control_path(struct control_id id)
{
    const struct backend *backend = backend_of(id);
    return backend->path ? backend->path(id)
                         : sysfs_path(controls[id.kind].file, id.unit, id.index);
}

char *control_absolute_path(const struct host *host, struct control_id id)
{
    return text_format("%s/%s/%s", host->options->host_root,
                       backend_of(id)->paths_from_root ? "." : CPU_DIRECTORY,
                       control_path(id).text);
}

int control_read_file(const struct host *host, struct control_id id, char out[VALUE_BYTES])
{
    int directory_fd = backend_of(id)->paths_from_root ? host->root_fd : host->cpu_fd;
    return sysfs_reread(host, directory_fd, control_path(id).text, out);
}

int control_read(const struct host *host, struct control_id id, char out[VALUE_BYTES])
{
    const struct backend *backend = backend_of(id);

    out[0] = '\0';
    if (!backend_enabled(backend, host->options))
        return -EPERM;
    return (backend->read ? backend->read : control_read_file)(host, id, out);
}

bool machine_read_disturbs(const struct host *host, const struct rows *machine,
                           struct control_id id)
{
    const struct backend *backend = backend_of(id);
    return backend->interrupted_cpu &&
           cpus_has(&host->quiet_cpus, backend->interrupted_cpu(host, machine, id));
}

uint32_t control_u32(const struct host *host, struct control_id id, uint32_t otherwise)
{
    char value[VALUE_BYTES];
    uint32_t number;
    return control_read(host, id, value) == 0 && text_to_u32(value, &number) ? number : otherwise;
}

int machine_read(const struct host *host, const struct rows *machine, struct control_id id,
                 char out[VALUE_BYTES])
{
    const struct cpufreq_policy_row *policy = machine_cpufreq_policy(machine, id.unit);
    int result = control_read(host, id, out);

    if (policy && control_is_limit(id))
        simulated_clamp(out, policy->min_khz, policy->max_khz);
    return result;
}

int machine_write(const struct host *host, const struct rows *machine, struct control_id id,
                  const char *value)
{
    const struct backend *backend = backend_of(id);
    int directory_fd = backend->paths_from_root ? host->root_fd : host->cpu_fd;

    if (!backend_enabled(backend, host->options))
        return -EPERM;
    return backend->write ? backend->write(host, machine, id, value)
                          : sysfs_write(directory_fd, control_path(id).text, value);
}

struct hint control_hint(struct control_id id, int code)
{
    const struct backend *backend = backend_of(id);

    for (size_t i = 0; i < COUNT_OF(backend->hints); i++)
        if (backend->hints[i].code == code)
            return backend->hints[i];
    return (struct hint){ .advice = code == EROFS ? "sysfs is mounted read-only" : NULL };
}

uint32_t probe_optional_controls(const struct host *host, enum control_scope scope, uint32_t unit)
{
    char value[VALUE_BYTES];
    uint32_t found = 0;

    for (struct control_id id = { .unit = unit }; id.kind < CONTROL_KINDS; id.kind++)
        if (controls[id.kind].optional && controls[id.kind].scope == scope &&
            control_read(host, id, value) == 0)
            found |= CONTROL_BIT(id.kind);
    return found;
}

static int read_cpus(const struct host *host, const char *path, struct cpus *out, struct error *err)
{
    char text[CPU_LIST_BYTES];
    int result = sysfs_read(host->cpu_fd, path, text, sizeof text);

    result = result < 0 ? result : cpus_parse(text, out);
    if (result == -ERANGE)
        return error_set(err, ERANGE, "this machine has CPUs beyond the limit of %d", MAX_CPUS);
    return result < 0 ? error_system(err, -result, "read " CPU_DIRECTORY "/%s", path) : 0;
}

int machine_discover(const struct host *host, struct rows *out, struct error *err)
{
    struct machine_row machine = { 0 };

    if (read_cpus(host, "online", &machine.online, err) < 0)
        return -err->code;
    if (read_cpus(host, "present", &machine.present, err) < 0)
        machine.present = machine.online;

    /* A kernel without these features has no file, or one that says "(null)". */
    if (read_cpus(host, "isolated", &machine.isolated, err) < 0)
        machine.isolated = (struct cpus){ 0 };
    if (read_cpus(host, "nohz_full", &machine.nohz_full, err) < 0)
        machine.nohz_full = (struct cpus){ 0 };
    fd_cache_free(host->open_controls);
    machine.optional_controls = probe_optional_controls(host, SCOPE_NODE, 0);

    CPUS_EACH (&machine.online, id) {
        struct cpu_row *cpu = ROW_ADD(out, cpu);
        cpu->id = id;
        cpu->optional_controls = probe_optional_controls(host, SCOPE_CPU, id);
        BACKENDS_EACH (host->options, backend)
            if (backend->discover_cpu)
                backend->discover_cpu(host, cpu);
    }
    BACKENDS_EACH (host->options, backend)
        if (backend->discover)
            backend->discover(host, &machine, out);
    *ROW_ADD(out, machine) = machine;
    return 0;
}

static uint64_t hash_file(const struct host *host, const char *path, uint64_t seed)
{
    char text[CPU_LIST_BYTES];

    sysfs_read(host->cpu_fd, path, text, sizeof text);
    return XXH64(text, strlen(text), seed);
}

uint64_t machine_fingerprint(const struct host *host)
{
    uint64_t hash = hash_file(host, "online", 0);

    BACKENDS_EACH (host->options, backend) {
        for (size_t i = 0; i < COUNT_OF(backend->fingerprint_files); i++)
            if (backend->fingerprint_files[i])
                hash = hash_file(host, backend->fingerprint_files[i], hash);
        if (backend->fingerprint_directory)
            hash += sysfs_listing_fingerprint(host->root_fd, backend->fingerprint_directory);
    }
    return hash;
}

struct control_row *control_row_add(struct rows *out, struct control_id id, const char *wanted)
{
    struct control_row *control = ROW_ADD(out, control);

    control->id = id;
    TEXT_COPY(control->wanted, wanted);
    return control;
}

struct package_row *package_row_add(struct rows *out, uint32_t id, uint32_t die)
{
    struct package_row *package = ROW_ADD(out, package);

    package->id = id;
    package->die = die;
    package->zone = package->dram_zone = RAPL_NONE;
    package->constraints[LONG_TERM].number = package->constraints[SHORT_TERM].number = RAPL_NONE;
    package->hsmp_hwmon = NO_HWMON;
    return package;
}

void machine_defaults(const struct host *host, const struct rows *machine, struct rows *out)
{
    BACKENDS_EACH (host->options, backend)
        if (backend->defaults)
            backend->defaults(host, machine, out);
}

void override_add(struct overrides *out, struct override override, const char *cause, ...)
{
    va_list arguments;

    va_start(arguments, cause);
    text_vprint(override.cause, sizeof override.cause, cause, arguments);
    va_end(arguments);
    if (out->count % 64 == 0)
        out->items = check_alloc(reallocarray(out->items, out->count + 64, sizeof override));
    out->items[out->count++] = override;
}

struct overrides machine_overrides(const struct host *host, const struct rows *machine,
                                   uint32_t kind_bits)
{
    struct overrides found = { 0 };

    BACKENDS_EACH (host->options, backend)
        if (backend->find_overrides)
            backend->find_overrides(host, machine, kind_bits, &found);
    return found;
}
