/* Questions about a discovered machine. */
#include "wattle/machine/machine.h"

#include <stdlib.h>

#include "wattle/machine/rapl.h"

/* CPU and policy rows both start with their id. */
static int compare_id(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static const void *find_by_id(const struct row_list *list, size_t row_bytes, uint32_t id)
{
    return list->count ? bsearch(&id, list->items, list->count, row_bytes, compare_id) : NULL;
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

bool machine_has_control(const struct rows *machine, struct control_id id)
{
    const struct machine_row *whole = ROW_FIRST(machine, machine);

    switch (controls[id.kind].scope) {
    case SCOPE_NODE:
        return id.kind == CONTROL_NO_TURBO ? whole->has_no_turbo : whole->has_boost;
    case SCOPE_POLICY: {
        const struct cpufreq_policy_row *policy = machine_cpufreq_policy(machine, id.unit);
        return policy && (id.kind != CONTROL_EPP || *policy->preferences) &&
               (id.kind != CONTROL_POLICY_BOOST || policy->has_boost);
    }
    case SCOPE_CPU: {
        const struct cpu_row *cpu = machine_cpu(machine, id.unit);
        return cpu && id.index < cpu->idle_states;
    }
    case SCOPE_PACKAGE: {
        const struct package_row *package = machine_package(machine, id.unit);
        return package && (id.kind == CONTROL_POWER_LIMIT ? package->constraint == id.index
                                                          : package->has_switch);
    }
    default: {
        const struct uncore_domain_row *domain = machine_uncore(machine, id.unit);
        return domain && domain->interface == id.index;
    }
    }
}

void machine_control_cpus(const struct rows *machine, struct control_id id, struct cpus *out)
{
    if (controls[id.kind].scope == SCOPE_CPU)
        cpus_add(out, id.unit);
    if (controls[id.kind].scope != SCOPE_POLICY)
        return;

    /* A policy is numbered after its first CPU, which stands for it while all are offline. */
    if (!machine_cpufreq_policy(machine, id.unit))
        cpus_add(out, id.unit);
    ROW_EACH (machine, cpu, cpu)
        if (cpu->policy == id.unit)
            cpus_add(out, cpu->id);
}

struct control_label machine_control_label(const struct rows *machine, struct control_id id)
{
    static const char *const labels[CONTROL_KINDS] = {
        [CONTROL_NO_TURBO] = "turbo",          [CONTROL_BOOST] = "turbo",
        [CONTROL_POLICY_BOOST] = "turbo",      [CONTROL_RATED_MAX] = "rated frequency",
        [CONTROL_GOVERNOR] = "governor",       [CONTROL_EPP] = "energy preference",
        [CONTROL_MIN] = "min frequency",       [CONTROL_MAX] = "max frequency",
        [CONTROL_SPEED] = "set frequency",     [CONTROL_IDLE_DISABLE] = "idle state",
        [CONTROL_UNCORE_MIN] = "uncore min",   [CONTROL_UNCORE_MAX] = "uncore max",
        [CONTROL_POWER_LIMIT] = "power limit", [CONTROL_POWER_LIMITING] = "power limiting",
    };
    enum control_scope scope = controls[id.kind].scope;
    const struct cpu_row *cpu = machine_cpu(machine, id.unit);
    const struct uncore_domain_row *domain = machine_uncore(machine, id.unit);
    const struct package_row *package = machine_package(machine, id.unit);
    struct control_label label;

    if (scope == SCOPE_CPU && cpu && id.index < cpu->idle_states)
        TEXT_PRINT(label.text, "%s %s", labels[id.kind], cpu->idle_names[id.index]);
    else if (scope == SCOPE_UNCORE && domain)
        TEXT_PRINT(label.text, "%s, package %u die %u", labels[id.kind], domain->package,
                   domain->die);
    else if (scope == SCOPE_PACKAGE && package)
        TEXT_PRINT(label.text, "%s, %s", labels[id.kind], package_text(package).text);
    else
        TEXT_COPY(label.text, labels[id.kind]);
    return label;
}

uint32_t policy_step_down(const struct cpufreq_policy_row *policy, uint32_t khz)
{
    uint32_t best = 0;
    for (uint32_t i = 0; i < policy->steps; i++)
        if (policy->step_khz[i] <= khz)
            best = MAX(best, policy->step_khz[i]);
    return best ? best : khz;
}

static uint32_t policy_step_up(const struct cpufreq_policy_row *policy, uint32_t khz)
{
    uint32_t best = UINT32_MAX;
    for (uint32_t i = 0; i < policy->steps; i++)
        if (policy->step_khz[i] >= khz)
            best = MIN(best, policy->step_khz[i]);
    return best != UINT32_MAX ? best : khz;
}

uint32_t policy_step_within(const struct cpufreq_policy_row *policy, uint32_t khz, uint32_t min_khz,
                            uint32_t max_khz)
{
    khz = policy_step_up(policy, CLAMP(khz, min_khz, max_khz));
    return MIN(khz, policy_step_down(policy, max_khz));
}

/* What a request for a limit comes to when nothing else caps the policy. */
static uint32_t effective_khz(const struct cpufreq_policy_row *policy, enum control_kind kind,
                              uint32_t khz)
{
    khz = CLAMP(khz, policy->min_khz, policy->current_max_khz);
    if (kind == CONTROL_MAX || policy_step_up(policy, khz) == khz)
        return policy_step_down(policy, khz);
    return policy_step_up(policy, khz);
}

bool machine_shows(const struct rows *machine, struct control_id id, const char *target,
                   const char *actual)
{
    const struct cpufreq_policy_row *policy =
        control_is_limit(id) ? machine_cpufreq_policy(machine, id.unit) : NULL;
    uint32_t asked, shown;

    if ((!policy && id.kind != CONTROL_POWER_LIMIT) || !text_to_u32(target, &asked) ||
        !text_to_u32(actual, &shown))
        return text_equal(target, actual);
    if (!policy)
        return shown <= asked && asked - shown < POWER_STEP_UW;
    return effective_khz(policy, id.kind, asked) == effective_khz(policy, id.kind, shown);
}

int machine_read(const struct host *host, const struct rows *machine, struct control_id id,
                 char out[VALUE_BYTES])
{
    const struct cpufreq_policy_row *policy =
        control_is_limit(id) ? machine_cpufreq_policy(machine, id.unit) : NULL;
    int result = control_read(host, id, out);
    uint32_t khz;

    if (policy && text_to_u32(out, &khz) && (khz < policy->min_khz || khz > policy->max_khz))
        text_print(out, VALUE_BYTES, "%u", CLAMP(khz, policy->min_khz, policy->max_khz));
    return result;
}

uint32_t policy_request_limit_khz(const struct host *host, const struct cpufreq_policy_row *policy)
{
    char value[VALUE_BYTES];

    for (enum control_kind kind = CONTROL_BOOST;
         policy->unboosted_max_khz && kind <= CONTROL_POLICY_BOOST; kind++)
        if (control_read(host, (struct control_id){ kind, policy->id, 0 }, value) == 0 &&
            text_equal(value, "0"))
            return policy->unboosted_max_khz;
    return UINT32_MAX;
}

int machine_write(const struct host *host, const struct rows *machine, struct control_id id,
                  const char *value)
{
    const struct cpufreq_policy_row *policy =
        id.kind == CONTROL_MAX ? machine_cpufreq_policy(machine, id.unit) : NULL;
    uint32_t limit_khz = policy ? policy_request_limit_khz(host, policy) : UINT32_MAX, khz;
    char limited[VALUE_BYTES];

    /* The kernel hands out a zone's number again, perhaps to something else. */
    if (controls[id.kind].scope == SCOPE_PACKAGE && !machine_has_control(machine, id))
        return -ENODEV;
    if (!text_to_u32(value, &khz) || khz <= limit_khz)
        return control_write(host, id, value);
    TEXT_PRINT(limited, "%u", limit_khz);
    return control_write(host, id, limited);
}

const char *policy_default_governor(const struct cpufreq_policy_row *policy)
{
    if (policy->self_governing)
        return "powersave";
    if (text_has_word(policy->governors, "schedutil"))
        return "schedutil";
    return text_has_word(policy->governors, "ondemand") ? "ondemand" : "";
}

bool policy_takes_epp(const struct cpufreq_policy_row *policy, const char *governor,
                      const char *epp)
{
    bool forced = policy->self_governing && text_equal(governor, "performance");
    return text_has_word(policy->preferences, epp) && (!forced || text_equal(epp, "performance"));
}
