/* Questions about a machine that has been discovered. None of them makes a system call. */
#pragma once

#include "wattle/machine/control.h"

/* For a machine, CPU, policy or package row. */
#define HAS_OPTIONAL(row, kind) (((row)->optional_controls & CONTROL_BIT(kind)) != 0)

/* Each returns NULL for one that is offline or does not exist. */
const struct cpu_row *machine_cpu(const struct rows *machine, uint32_t id);
const struct cpufreq_policy_row *machine_cpufreq_policy(const struct rows *machine, uint32_t id);
const struct uncore_domain_row *machine_uncore(const struct rows *machine, uint32_t unit);
const struct package_row *machine_package(const struct rows *machine, uint32_t zone);

/* The package of a power limit or of its switch. NULL for any other control. */
const struct package_row *machine_control_package(const struct rows *machine, struct control_id id);

/* The sensor of the whole machine, or NULL. */
const struct power_sensor_row *machine_platform_sensor(const struct rows *machine);

bool machine_has_control(const struct rows *machine, struct control_id id);

/* Adds the online CPUs that a control affects; none for a control of a node or a package. */
void machine_control_cpus(const struct rows *machine, struct control_id id, struct cpus *out);

/* "max frequency", "idle state C6", "uncore min, package 0 die 1" */
struct control_label {
    char text[64];
};

struct control_label machine_control_label(const struct rows *machine, struct control_id id);

/* An amount on a scale from `low` to `high`; `unset` if it is neither absolute nor a share. */
uint32_t amount_on_scale(struct amount amount, uint32_t low, uint32_t high, uint32_t unset);

/* Where shares of the range end: at the table's top entry if that boosts, or else at the max. */
uint32_t policy_scale_top_khz(const struct cpufreq_policy_row *policy);

/* A profile's `min` or `max` on one policy, and on the machine as a whole. */
uint32_t policy_frequency_khz(const struct cpufreq_policy_row *policy, struct amount amount,
                              uint32_t unset_khz);
uint32_t machine_frequency_khz(const struct rows *machine, struct amount amount,
                               uint32_t unset_khz);

/* All zeros without cpufreq. */
struct cpufreq_policy_row machine_fastest_policy(const struct rows *machine);

/* A value of a cpufreq limit, with "no limit" as the hardware's bound. False if it has none. */
bool machine_limit_khz(const struct rows *machine, struct control_id id, const char *value,
                       uint32_t *khz);

/* The nearest entry of a frequency table, at or below `khz` if there is one; else `khz`. */
uint32_t policy_step_down(const struct cpufreq_policy_row *policy, uint32_t khz);

/* `khz` within limits, and on a table entry: the next one up, unless that is past the max. */
uint32_t policy_step_within(const struct cpufreq_policy_row *policy, uint32_t khz, uint32_t min_khz,
                            uint32_t max_khz);

/*
 * The whole step at or below `khz`, and the one at or above it, within two limits. Each write
 * interrupts the CPU, so what follows a load takes whole steps even where there is no table.
 */
uint32_t policy_step_at_most(const struct cpufreq_policy_row *policy, double khz, uint32_t min_khz,
                             uint32_t max_khz);
uint32_t policy_step_at_least(const struct cpufreq_policy_row *policy, double khz, uint32_t min_khz,
                              uint32_t max_khz);

/* Whether `actual` is what the kernel shows after a request for `target`, clamped and rounded. */
bool machine_shows(const struct rows *machine, struct control_id id, const char *target,
                   const char *actual);

/* The governor that follows load, or "" if none is offered. */
const char *policy_default_governor(const struct cpufreq_policy_row *policy);

/* `epp` is a name or a number. */
bool policy_offers_epp(const struct cpufreq_policy_row *policy, const char *epp);

/* A self-governing driver refuses any other EPP under the performance governor. */
bool policy_takes_epp(const struct cpufreq_policy_row *policy, const char *governor,
                      const char *epp);

/* The energy-performance bias that stands in for a named EPP on a CPU without EPP; else NULL. */
const char *machine_bias_for_epp(const struct rows *machine, const struct cpu_row *cpu,
                                 const char *epp);

/* "package 0" or "package 0 die 1" */
struct short_text die_text(uint32_t package, uint32_t die);
struct short_text package_text(const struct package_row *package);

/* "packagePowerLimitWatts" and "packageBurstLimitWatts" */
extern const char *const power_limit_fields[POWER_TERMS];

/* The control that holds one of a package's limits. False if it has no such limit. */
bool power_limit_control(const struct package_row *package, enum power_term term,
                         struct control_id *id);

/* The limits that are valid for one package row. */
struct power_range {
    uint64_t min_uw, max_uw;
};

struct power_range power_limit_range(const struct package_row *package, enum power_term term);

/* The same for a budget, in whole watts. A budget never lifts the firmware's limit. */
struct share_range {
    uint32_t min_watts, max_watts;
};

struct share_range power_share_range(const struct package_row *package);

/* The schedule's limit, else the strategy's, among those that the machine allows; or NULL. */
const struct power_limit_row *power_limit_in_force(const struct rows *machine,
                                                   const struct rows *intent, enum power_term term);

/* Returns -ENOTSUP if the machine has no such limit, or else 0 or -ERANGE. */
int power_limit_check(const struct rows *machine, enum power_term term, uint32_t watts,
                      struct error *err);

/* How many zones share the package's limit equally: one, or one for each die. */
uint64_t power_limit_zones(const struct rows *machine, const struct package_row *package);
