/* What this machine has, judged only by the files present. */
#pragma once

#include "wattle/machine/control.h"

/* Replaces the MACHINE_ROWS in `out`. CPUs and policies come in order of id. */
int machine_discover(const struct host *host, struct rows *out, struct error *err);

/* Adds a control row for each control that has a default, with that as `wanted`. */
void machine_defaults(const struct host *host, const struct rows *machine, struct rows *out);

/* A cheap number that changes when it is worth discovering again. */
uint64_t machine_fingerprint(const struct host *host);

/* NULL if it is offline or does not exist. */
const struct cpu_row *machine_cpu(const struct rows *machine, uint32_t id);
const struct cpufreq_policy_row *machine_cpufreq_policy(const struct rows *machine, uint32_t id);
const struct uncore_domain_row *machine_uncore(const struct rows *machine, uint32_t unit);
const struct package_row *machine_package(const struct rows *machine, uint32_t zone);

bool machine_has_control(const struct rows *machine, struct control_id id);

/* Adds the online CPUs that a control bears on. Those of a node or a package add none. */
void machine_control_cpus(const struct rows *machine, struct control_id id, struct cpus *out);

/* "max frequency", "idle state C6", "uncore min, package 0 die 1" */
struct control_label {
    char text[64];
};

struct control_label machine_control_label(const struct rows *machine, struct control_id id);

/* The nearest entry of a frequency table, at or below `khz` if there is one; else `khz`. */
uint32_t policy_step_down(const struct cpufreq_policy_row *policy, uint32_t khz);

/* `khz` within limits, and on a table entry: the next one up, unless that is past the max. */
uint32_t policy_step_within(const struct cpufreq_policy_row *policy, uint32_t khz, uint32_t min_khz,
                            uint32_t max_khz);

/* Whether `actual` is what the kernel shows after a request for `target`, clamped and rounded. */
bool machine_shows(const struct rows *machine, struct control_id id, const char *target,
                   const char *actual);

/* control_read(), with a limit clamped as the kernel would, for machines that are simulated. */
int machine_read(const struct host *host, const struct rows *machine, struct control_id id,
                 char out[VALUE_BYTES]);

/*
 * The most that may be asked of a policy now. Where boost is further entries in a table, turning
 * it off only lowers the request for the max, so a higher request would turn it on again.
 */
uint32_t policy_request_limit_khz(const struct host *host, const struct cpufreq_policy_row *policy);

/* control_write(), kept within that limit, and out of a RAPL zone that is no package. */
int machine_write(const struct host *host, const struct rows *machine, struct control_id id,
                  const char *value);

/* The governor that follows load, or "" if none is offered. */
const char *policy_default_governor(const struct cpufreq_policy_row *policy);

/* A self-governing driver refuses any other EPP under the performance governor. */
bool policy_takes_epp(const struct cpufreq_policy_row *policy, const char *governor,
                      const char *epp);
