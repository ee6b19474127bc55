#include "row_types.h"

/* clang-format off */
#define FIELD(row, field) (((struct row##_row *)0)->field)
#define RULE(test, row, field, width, limit) \
    { test, offsetof(struct row##_row, field), sizeof FIELD(row, field), width, limit }

#define TEXT(row, field)         RULE(RULE_TEXT, row, field, sizeof FIELD(row, field), 0)
#define TEXTS(row, field)        RULE(RULE_TEXT, row, field, sizeof FIELD(row, field)[0], 0)
#define BELOW(row, field, limit) RULE(RULE_BELOW, row, field, sizeof(uint32_t), limit)
#define FLAG(row, field)         RULE(RULE_BELOW, row, field, sizeof(bool), 2)

#define ORIGIN(row, at) \
    BELOW(row, at.kind, KINDS), TEXT(row, at.name), TEXT(row, at.namespace), TEXT(row, at.uid)
#define CSTATE_MAP(row, at) \
    BELOW(row, at.count, COUNT_OF(FIELD(row, at.names)) + 1), FLAG(row, at.enabled), \
    TEXTS(row, at.names)

#define TYPE(row, max_rows, ...) \
    [ROW_##row] = { #row, sizeof(struct row##_row), max_rows, { __VA_ARGS__ } }
#define NO_RULES { RULE_END, 0, 0, 0, 0 }

enum {
    MAX_SETTINGS = 64,
    MAX_CONTROLS = MAX_CPUS * (CONTROL_KINDS + MAX_IDLE_STATES),
};

const struct row_type_info row_types[ROW_TYPES] = {
    TYPE(machine, 1,
         FLAG(machine, has_no_turbo), FLAG(machine, has_boost), FLAG(machine, max_unknown),
         TEXT(machine, driver)),
    TYPE(cpu, MAX_CPUS,
         BELOW(cpu, id, MAX_CPUS), BELOW(cpu, policy, NO_POLICY + 1),
         BELOW(cpu, idle_states, MAX_IDLE_STATES + 1), TEXTS(cpu, idle_names)),
    TYPE(cpufreq_policy, MAX_CPUS,
         BELOW(cpufreq_policy, id, MAX_CPUS), BELOW(cpufreq_policy, steps, MAX_TABLE_STEPS + 1),
         FLAG(cpufreq_policy, self_governing), FLAG(cpufreq_policy, has_boost), TEXT(cpufreq_policy, governors),
         TEXT(cpufreq_policy, preferences)),
    TYPE(uncore_domain, MAX_CPUS,
         BELOW(uncore_domain, interface, UNCORE_INTERFACES)),
    TYPE(package, MAX_ZONES,
         FLAG(package, has_switch)),

    TYPE(kubelet, 1, NO_RULES),
    TYPE(grant, MAX_CLAIMS,
         FLAG(grant, late), FLAG(grant, omits_sidecars), TEXT(grant, pod_uid),
         TEXT(grant, container)),
    TYPE(unknown_holder, MAX_CPUS,
         TEXT(unknown_holder, namespace), TEXT(unknown_holder, pod),
         TEXT(unknown_holder, container)),
    TYPE(kubelet_config, 1,
         FLAG(kubelet_config, static_cpus), TEXT(kubelet_config, topology_policy),
         TEXT(kubelet_config, topology_scope), TEXT(kubelet_config, reserved_cpus_text)),
    TYPE(cpu_manager, 1, NO_RULES),
    TYPE(zone_resource, MAX_ZONE_RESOURCES,
         TEXT(zone_resource, resource)),

    TYPE(pinning, 1,
         FLAG(pinning, refused)),
    TYPE(pin, MAX_CLAIMS,
         FLAG(pin, dedicated), TEXT(pin, local_uid), TEXT(pin, container)),
    TYPE(zone, MAX_ZONES, NO_RULES),

    TYPE(reclaim, 1,
         FLAG(reclaim, reported), TEXT(reclaim, advisor)),
    TYPE(advice, MAX_ADVICE,
         BELOW(advice, pool, QOS_RESERVE), FLAG(advice, sized), TEXT(advice, advisor),
         TEXT(advice, profile)),

    TYPE(config, 1,
         FLAG(config, selected)),
    TYPE(settings, 1,
         ORIGIN(settings, origin), BELOW(settings, default_cpu_policy, CPU_POLICIES),
         FLAG(settings, pinning), FLAG(settings, reclaim), TEXT(settings, reclaim_profile)),
    TYPE(source, MAX_SETTINGS,
         TEXT(source, setting), TEXT(source, value), TEXT(source, source)),
    TYPE(base_profile, MAX_PROFILES,
         TEXT(base_profile, name)),
    TYPE(custom_device, MAX_PROFILES,
         TEXT(custom_device, name)),
    TYPE(profile, 2 * MAX_PROFILES,
         ORIGIN(profile, origin), CSTATE_MAP(profile, idle),
         BELOW(profile, min.unit, AMOUNT_UNITS), BELOW(profile, max.unit, AMOUNT_UNITS),
         BELOW(profile, max_latency_us.unit, AMOUNT_UNITS), FLAG(profile, shared),
         BELOW(profile, rank, PROFILE_RANKS), TEXT(profile, name), TEXT(profile, governor),
         TEXT(profile, epp)),
    TYPE(claim, MAX_CLAIMS,
         ORIGIN(claim, origin), BELOW(claim, kind, CLAIM_NONE), FLAG(claim, missed),
         TEXT(claim, container), TEXT(claim, profile)),
    TYPE(pending_pods, 1, NO_RULES),
    TYPE(idle, MAX_CLAIMS,
         ORIGIN(idle, origin), CSTATE_MAP(idle, wishes), BELOW(idle, scope, IDLE_SCOPES),
         BELOW(idle, cpu, MAX_CPUS), FLAG(idle, scheduled), TEXT(idle, profile)),
    TYPE(uncore, MAX_CPUS,
         ORIGIN(uncore, origin)),
    TYPE(turbo, 1,
         ORIGIN(turbo, origin), FLAG(turbo, enabled), FLAG(turbo, scheduled),
         TEXT(turbo, source)),
    TYPE(power_limit, 1,
         ORIGIN(power_limit, origin), FLAG(power_limit, scheduled), TEXT(power_limit, source)),
    TYPE(overlay, MAX_CLAIMS,
         ORIGIN(overlay, origin), TEXT(overlay, pod_uid), TEXT(overlay, profile)),
    TYPE(range, MAX_CPUS,
         BELOW(range, source, RANGE_SOURCES), TEXT(range, author)),

    TYPE(observed, MAX_STATUS_ROWS,
         ORIGIN(observed, origin)),
    TYPE(problem, MAX_STATUS_ROWS,
         ORIGIN(problem, origin), BELOW(problem, severity, SEVERITIES), TEXT(problem, reason),
         TEXT(problem, message)),

    TYPE(outcome, 1,
         BELOW(outcome, phase, PHASES)),
    TYPE(effective_profile, 2 * MAX_PROFILES,
         FLAG(effective_profile, shared), TEXT(effective_profile, name), TEXT(effective_profile, epp)),
    TYPE(pool, MAX_CPUS,
         ORIGIN(pool, claim.origin), ORIGIN(pool, schedule), BELOW(pool, claim.kind, CLAIM_KINDS),
         FLAG(pool, claim.missed), TEXT(pool, claim.container), TEXT(pool, claim.profile),
         TEXT(pool, advisor)),
    TYPE(narrowed, RANGE_SOURCES * (size_t)MAX_CPUS,
         BELOW(narrowed, range.source, RANGE_SOURCES), TEXT(narrowed, range.author)),
    TYPE(scaled, MAX_CPUS,
         ORIGIN(scaled, pod), BELOW(scaled, cpu, MAX_CPUS), TEXT(scaled, container)),
    TYPE(control, MAX_CONTROLS,
         BELOW(control, id.kind, CONTROL_KINDS), BELOW(control, state, CONTROL_STATES),
         TEXT(control, wanted), TEXT(control, actual), TEXT(control, original)),
    TYPE(counters, 1, NO_RULES),
    TYPE(meter, MAX_CPUS,
         FLAG(meter, dram), FLAG(meter, live)),

    TYPE(package_energy, MAX_ZONES, NO_RULES),
    TYPE(profile_energy, 2 * MAX_PROFILES + 1,
         TEXT(profile_energy, name)),
    TYPE(pod_energy, MAX_PODS,
         TEXT(pod_energy, uid), TEXT(pod_energy, namespace), TEXT(pod_energy, name)),
    TYPE(activity, MAX_CPUS,
         BELOW(activity, cpu, MAX_CPUS)),

    TYPE(release_request, 1,
         FLAG(release_request, dismissed)),
    TYPE(lifecycle, 1,
         FLAG(lifecycle, stopping), FLAG(lifecycle, restoring)),
};
/* clang-format on */

const char *row_type_name(unsigned type)
{
    if (type < KINDS)
        return kinds[type].alias ? kinds[type].alias : kinds[type].plural;
    return type == ROW_request ? "request" : row_types[type].name;
}
