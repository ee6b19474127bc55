/* What a policy can set on this machine, and how to get what is missing. */
#include "doctor.h"

/* Each returns whether the machine has the ability, and if so describes it. */
typedef bool ability_fn(const struct rows *machine, struct buffer *detail);

static bool has_frequency(const struct rows *machine, struct buffer *detail)
{
    const struct cpufreq_policy_row *policy = ROW_FIRST(machine, cpufreq_policy);

    if (policy)
        buffer_printf(detail, "%zu policies; governors: %s", ROW_COUNT(machine, cpufreq_policy),
                      policy->governors);
    return policy != NULL;
}

static bool has_base(const struct rows *machine, struct buffer *detail)
{
    uint32_t base_khz = machine_fastest_policy(machine).base_khz;

    if (base_khz)
        buffer_printf(detail, "%s MHz on the fastest CPU", text_mhz(base_khz).text);
    return base_khz > 0;
}

static bool has_turbo(const struct rows *machine, struct buffer *detail)
{
    const struct machine_row *node = ROW_FIRST(machine, machine);
    const struct cpufreq_policy_row *policy = ROW_FIRST(machine, cpufreq_policy);
    const char *file = HAS_OPTIONAL(node, CONTROL_NO_TURBO) ? controls[CONTROL_NO_TURBO].file
                       : HAS_OPTIONAL(node, CONTROL_BOOST)  ? controls[CONTROL_BOOST].file
                       : policy && HAS_OPTIONAL(policy, CONTROL_POLICY_BOOST)
                           ? "each policy's boost"
                           : NULL;
    if (file)
        buffer_printf(detail, "through %s", file);
    return file != NULL;
}

static bool has_preference(const struct rows *machine, struct buffer *detail)
{
    const struct cpufreq_policy_row *policy = ROW_FIRST(machine, cpufreq_policy);
    const struct cpu_row *cpu = ROW_FIRST(machine, cpu);

    if (policy && *policy->preferences)
        buffer_printf(detail, "EPP, by name%s", policy->numeric_epp ? " or number" : "");
    else if (cpu && HAS_OPTIONAL(cpu, CONTROL_EPB))
        buffer_printf(detail, "no EPP; a name sets energy_perf_bias");
    return detail->length > 0;
}

static bool has_idle_states(const struct rows *machine, struct buffer *detail)
{
    const struct cpu_row *cpu = ROW_FIRST(machine, cpu);

    for (uint32_t i = 0; cpu && i < cpu->idle_states; i++)
        buffer_printf(detail, "%s%s (%u us)", i ? ", " : "", cpu->idle_names[i],
                      cpu->idle_latency_us[i]);
    return detail->length > 0;
}

static bool has_uncore(const struct rows *machine, struct buffer *detail)
{
    const struct uncore_domain_row *first = ROW_FIRST(machine, uncore_domain);

    if (first)
        buffer_printf(detail, "%zu domains; the first has %s-%s MHz",
                      ROW_COUNT(machine, uncore_domain), text_mhz(first->min_khz).text,
                      text_mhz(first->max_khz).text);
    return first != NULL;
}

static bool has_limit(const struct rows *machine, enum power_term term, struct buffer *detail)
{
    const struct package_row *package = ROW_FIRST(machine, package);
    struct control_id id;

    if (!package || !power_limit_control(package, term, &id))
        return false;
    buffer_printf(detail, "through %s; the firmware's is %llu W",
                  id.kind == CONTROL_SOCKET_CAP ? "amd_hsmp" : "RAPL",
                  (unsigned long long)(package->constraints[term].firmware_uw *
                                       power_limit_zones(machine, package) / UW_PER_WATT));
    return true;
}

static bool has_power_limit(const struct rows *machine, struct buffer *detail)
{
    return has_limit(machine, LONG_TERM, detail);
}

static bool has_burst_limit(const struct rows *machine, struct buffer *detail)
{
    return has_limit(machine, SHORT_TERM, detail);
}

static bool has_package_meter(const struct rows *machine, struct buffer *detail)
{
    const struct package_row *package = ROW_FIRST(machine, package);

    if (package)
        buffer_printf(detail, "through %s", package->zone == RAPL_NONE ? "hwmon" : "RAPL");
    return package != NULL;
}

static bool has_platform_meter(const struct rows *machine, struct buffer *detail)
{
    const struct power_sensor_row *sensor = machine_platform_sensor(machine);

    if (sensor)
        buffer_printf(detail, "/%s", sensor->path);
    return sensor != NULL;
}

static const struct {
    const char *name;
    ability_fn *has;
    const char *advice; /* for a machine without it */
} abilities[] = {
    { "frequency limits", has_frequency,
      "In the firmware's setup, hand power management to the operating system. A virtual machine "
      "has no cpufreq." },
    { "base frequency", has_base, "`base` means the highest frequency here. Use a percentage." },
    { "turbo switch", has_turbo, "Leave `turbo` out for this node, and lower `max` instead." },
    { "energy preference", has_preference,
      "Enable HWP or CPPC in the firmware, and on AMD boot with amd_pstate=active." },
    { "idle states", has_idle_states,
      "Enable C-states in the firmware, and boot without idle=poll or max_cstate=0." },
    { "uncore limits", has_uncore,
      "Only Intel's CPUs have them. There, load intel_uncore_frequency or use --allow-msr." },
    { "power limit", has_power_limit,
      "On Intel, load intel_rapl_msr. On an EPYC, enable HSMP in the firmware and load amd_hsmp." },
    { "burst limit", has_burst_limit, "Only Intel's RAPL has one. There, load intel_rapl_msr." },
    { "package meter", has_package_meter,
      "Load intel_rapl_msr on x86, xgene_hwmon on Ampere, or acpi_power_meter on Grace." },
    { "platform meter", has_platform_meter,
      "If the firmware has one, load acpi_power_meter, and acpi_ipmi if it asks the BMC." },
};

void find_abilities(struct examination *exam)
{
    for (size_t i = 0; i < COUNT_OF(abilities); i++) {
        AUTO_BUFFER struct buffer detail = { 0 };
        bool available = abilities[i].has(exam->machine, &detail);

        json_array_append_new(exam->abilities,
                              json_pack("{ss,sb,ss*,ss*}", "name", abilities[i].name, "available",
                                        available, "detail", detail.data, "advice",
                                        available ? NULL : abilities[i].advice));
    }
}
