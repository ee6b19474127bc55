/* Questions about a discovered machine. */
#include "wattle/machine/machine.h"

#include <stdlib.h>

/* CPU and policy rows both start with their id. */
static int compare_id(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static const void *find_by_id(const struct row_list *list, size_t row_bytes, uint32_t id)
{
    const char *rows = list->items;

    if (list->count == 0)
        return NULL;

    /* On most machines the ids have no gaps. */
    if (id < list->count && compare_id(&id, rows + id * row_bytes) == 0)
        return rows + id * row_bytes;
    return bsearch(&id, rows, list->count, row_bytes, compare_id);
}

const struct cpu_row *machine_cpu(const struct rows *machine, uint32_t id)
{
    return find_by_id(&machine->of[ROW_cpu], sizeof(struct cpu_row), id);
}

const struct cpufreq_policy_row *machine_cpufreq_policy(const struct rows *machine, uint32_t id)
{
    return find_by_id(&machine->of[ROW_cpufreq_policy], sizeof(struct cpufreq_policy_row), id);
}

const struct uncore_domain_row *machine_uncore(const struct rows *machine, uint32_t unit)
{
    ROW_EACH (machine, uncore_domain, domain)
        if (domain->unit == unit)
            return domain;
    return NULL;
}

const struct package_row *machine_package(const struct rows *machine, uint32_t zone)
{
    ROW_EACH (machine, package, package)
        if (package->zone == zone)
            return package;
    return NULL;
}

const struct package_row *machine_control_package(const struct rows *machine, struct control_id id)
{
    enum control_scope scope = controls[id.kind].scope;

    if (scope == SCOPE_PACKAGE || scope == SCOPE_POWER_CONSTRAINT)
        return machine_package(machine, id.unit);
    ROW_EACH (machine, package, package)
        if (scope == SCOPE_HSMP_SOCKET && package->id == id.index)
            return package;
    return NULL;
}

const struct power_sensor_row *machine_platform_sensor(const struct rows *machine)
{
    ROW_EACH (machine, power_sensor, sensor)
        if (sensor->package == WHOLE_NODE)
            return sensor;
    return NULL;
}

static bool holds_limit(const struct package_row *package, struct control_id id)
{
    struct control_id own;

    return power_limit_control(package, id.kind == CONTROL_BURST_LIMIT ? SHORT_TERM : LONG_TERM,
                               &own) &&
           control_compare(&own, &id) == 0;
}

bool machine_has_control(const struct rows *machine, struct control_id id)
{
    const struct cpu_row *cpu = machine_cpu(machine, id.unit);
    const struct cpufreq_policy_row *policy = machine_cpufreq_policy(machine, id.unit);
    const struct uncore_domain_row *domain = machine_uncore(machine, id.unit);
    const struct package_row *package = machine_control_package(machine, id);
    bool always = !controls[id.kind].optional;

    switch (controls[id.kind].scope) {
    case SCOPE_NODE:
        return always || HAS_OPTIONAL(ROW_FIRST(machine, machine), id.kind);
    case SCOPE_CPU:
        return cpu && (always || HAS_OPTIONAL(cpu, id.kind));
    case SCOPE_IDLE_STATE:
        return cpu && id.index < cpu->idle_states;
    case SCOPE_CPUFREQ_POLICY:
        return policy && (always || HAS_OPTIONAL(policy, id.kind));
    case SCOPE_UNCORE:
        return domain && domain->interface == id.index;
    case SCOPE_PACKAGE:
        return package && (always || HAS_OPTIONAL(package, id.kind));
    case SCOPE_POWER_CONSTRAINT:
    case SCOPE_HSMP_SOCKET:
        return package && holds_limit(package, id);
    }
    return false;
}

void machine_control_cpus(const struct rows *machine, struct control_id id, struct cpus *out)
{
    bool of_policy = controls[id.kind].scope == SCOPE_CPUFREQ_POLICY;

    /* A policy is numbered after its first CPU, which stands for it while all are offline. */
    if (of_policy ? !machine_cpufreq_policy(machine, id.unit) : control_is_per_cpu(id))
        cpus_add(out, id.unit);
    if (of_policy)
        ROW_EACH (machine, cpu, cpu)
            if (cpu->policy == id.unit)
                cpus_add(out, cpu->id);
}

struct short_text die_text(uint32_t package, uint32_t die)
{
    struct short_text out;

    TEXT_PRINT(out.text, die == NO_DIE ? "package %u" : "package %u die %u", package, die);
    return out;
}

struct short_text package_text(const struct package_row *package)
{
    return die_text(package->id, package->die);
}

struct control_label machine_control_label(const struct rows *machine, struct control_id id)
{
    const char *name = controls[id.kind].label;
    enum control_scope scope = controls[id.kind].scope;
    const struct cpu_row *cpu = machine_cpu(machine, id.unit);
    const struct uncore_domain_row *domain = machine_uncore(machine, id.unit);
    const struct package_row *package = machine_control_package(machine, id);
    struct control_label label;

    if (scope == SCOPE_IDLE_STATE && cpu && id.index < cpu->idle_states)
        TEXT_PRINT(label.text, "%s %s", name, cpu->idle_names[id.index]);
    else if (scope == SCOPE_UNCORE && domain)
        TEXT_PRINT(label.text, "%s, %s", name, die_text(domain->package, domain->die).text);
    else if (package)
        TEXT_PRINT(label.text, "%s, %s", name, package_text(package).text);
    else
        TEXT_COPY(label.text, name);
    return label;
}
