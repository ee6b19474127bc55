/* PowerProfile: checks each against this machine, and fills in what it leaves to a preset. */
#include "wattle/machine/machine.h"
#include "wattle/worker/cstate_rows.h"
#include "wattle/worker/request.h"

enum {
    PRESET_SPAN_KHZ = 200000,
    FASTEST_TURBO_KHZ = 7000000, /* no CPU goes beyond this */
};

/* Where the top entry of a table boosts, the band is placed on the table's entries. */
static void apply_preset(struct profile_row *profile, const struct rows *in)
{
    const struct preset *preset = preset_for_epp(profile->epp);
    if (!preset || !preset->has_band || profile->min.unit != AMOUNT_UNSET ||
        profile->max.unit != AMOUNT_UNSET)
        return;

    const struct machine_row *machine = ROW_FIRST(in, machine);
    struct cpufreq_policy_row fastest = machine_fastest_policy(in);
    uint32_t top_khz = MAX(policy_scale_top_khz(&fastest), machine->min_khz);
    uint64_t range_khz = top_khz - machine->min_khz;
    uint32_t max_khz = top_khz - (uint32_t)(range_khz * preset->below_top_percent / 100);

    max_khz = MAX(max_khz - max_khz % 1000, machine->min_khz);
    uint32_t min_khz = max_khz - MIN(PRESET_SPAN_KHZ, max_khz - machine->min_khz);
    if (fastest.top_step_boosts) {
        min_khz = policy_step_within(&fastest, min_khz, min_khz, max_khz);
        max_khz = max_khz == top_khz ? machine->max_khz : policy_step_down(&fastest, max_khz);
    }
    profile->min = (struct amount){ AMOUNT_ABSOLUTE, min_khz };
    profile->max = (struct amount){ AMOUNT_ABSOLUTE, max_khz };
}

static int check_limit(const char *field, struct amount limit, const struct machine_row *machine,
                       struct decoder *decoder)
{
    uint32_t top_khz = machine->max_unknown ? FASTEST_TURBO_KHZ : machine->max_khz;

    /* A range such as 307.2-2803.2 MHz takes the whole numbers on either side of its ends. */
    if (limit.unit != AMOUNT_ABSOLUTE ||
        (limit.value + 1000 > machine->min_khz && limit.value < top_khz + 1000))
        return 0;

    char hint[64] = "";
    if (limit.value <= 100 * 1000)
        TEXT_PRINT(hint, "; for a percentage, write \"%s%%\"", text_mhz(limit.value).text);
    return decode_fail(decoder, "%s %s MHz is outside this node's %s-%s%s", field,
                       text_mhz(limit.value).text, text_mhz(machine->min_khz).text,
                       text_mhz(machine->max_khz).text, hint);
}

static int check_limits(const struct profile_spec *spec, const struct rows *in,
                        struct decoder *decoder)
{
    const struct machine_row *machine = ROW_FIRST(in, machine);
    uint32_t min_khz = machine_frequency_khz(in, spec->row.min, 0);
    uint32_t max_khz = machine_frequency_khz(in, spec->row.max, UINT32_MAX);

    if (check_limit("max", spec->row.max, machine, decoder) < 0 ||
        check_limit("min", spec->row.min, machine, decoder) < 0)
        return -EINVAL;
    if (min_khz > max_khz && !(machine->max_unknown && max_khz == machine->max_khz))
        return decode_fail(decoder, "on this node min comes to %s MHz, above max at %s MHz",
                           text_mhz(min_khz).text, text_mhz(max_khz).text);
    return 0;
}

/* A pool's profile without numbers suits a mixed fleet: each node does what it can. */
static bool needs_cpufreq(const struct profile_spec *spec)
{
    return !spec->row.shared || spec->row.min.unit == AMOUNT_ABSOLUTE ||
           spec->row.max.unit == AMOUNT_ABSOLUTE;
}

static int validate_profile(const struct pass *pass, const struct object *object, void *out,
                            struct decoder *decoder)
{
    const struct machine_row *machine = ROW_FIRST(pass->in, machine);
    struct profile_spec *spec = out;

    if (decode_profile_spec(object->spec, spec, decoder) < 0)
        return -EINVAL;
    if (spec->node_selector && !pass_is_addressed(pass, object, spec->node_selector))
        return NOT_FOR_THIS_NODE;
    if (!*spec->name)
        spec->name = object->name;
    if (!spec->row.shared && !is_label_value(spec->name))
        return decode_fail_at(decoder, "name", UNFIT_FOR_RESOURCE);
    if (machine->max_khz == 0 && needs_cpufreq(spec))
        return decode_fail(decoder,
                           "this node has no cpufreq driver, so its frequencies cannot be set");

    if (machine->max_khz)
        apply_preset(&spec->row, pass->in);
    if (check_limits(spec, pass->in, decoder) < 0)
        return -EINVAL;
    ROW_EACH (pass->in, cpufreq_policy, policy)
        if (*spec->governor && !text_has_word(policy->governors, spec->governor))
            return decode_fail_at(decoder, "governor", "this node has no \"%.60s\"; it offers %s",
                                  spec->governor, policy->governors);
    json_t *idle_names = json_at(object->spec, "cstates.names");
    return cstate_map_check(pass->in, "cstates.names", idle_names, decoder) < 0 ? -EINVAL
                                                                                : ACCEPTED;
}

static void warn_about_epp(struct pass *pass, const struct profile_row *profile)
{
    ROW_EACH (pass->in, cpu, cpu) {
        const struct cpufreq_policy_row *policy = machine_cpufreq_policy(pass->in, cpu->policy);
        if (!*profile->epp || !policy ||
            policy_takes_epp(policy, profile->governor, profile->epp) ||
            machine_bias_for_epp(pass->in, cpu, profile->epp))
            continue;
        problem_add(pass->out, &profile->origin, SEVERITY_WARNING, "spec.epp: %s is skipped: %s",
                    profile->epp,
                    policy_offers_epp(policy, profile->epp)
                        ? EPP_UNDER_PERFORMANCE
                        : "this node's cpufreq driver has no such EPP");
        return;
    }
}

static void warn_if_base_is_unknown(struct pass *pass, const struct profile_row *profile)
{
    ROW_EACH (pass->in, cpufreq_policy, policy) {
        if (policy->base_khz ||
            (profile->min.unit != AMOUNT_BASE && profile->max.unit != AMOUNT_BASE))
            continue;
        problem_add(pass->out, &profile->origin, SEVERITY_WARNING,
                    "spec.%s: this node does not tell its base frequency, so base stands for its "
                    "highest, %s MHz",
                    profile->max.unit == AMOUNT_BASE ? "max" : "min",
                    text_mhz(policy->max_khz).text);
        return;
    }
}

/* KPM wrote `powersave` into every profile that named no governor, whatever the driver. */
static void warn_if_held_at_min(struct pass *pass, const struct profile_row *profile)
{
    struct cpufreq_policy_row policy = machine_fastest_policy(pass->in);

    if (text_equal(profile->governor, "powersave") && !policy.self_governing &&
        !profile->scaling.sample_ms &&
        policy_frequency_khz(&policy, profile->min, policy.min_khz) <
            policy_frequency_khz(&policy, profile->max, policy.max_khz))
        problem_add(pass->out, &profile->origin, SEVERITY_WARNING,
                    "spec.governor: under this node's driver, %s, powersave holds each CPU at its "
                    "min; leave the governor out to follow the load",
                    ROW_FIRST(pass->in, machine)->driver);
}

static void warn_if_held_lower(struct pass *pass, const struct profile_row *profile)
{
    uint32_t top_khz = ROW_FIRST(pass->in, machine)->max_khz;
    uint32_t min_khz = amount_on_scale(profile->min, 0, 0, 0);
    uint32_t max_khz = amount_on_scale(profile->max, 0, 0, 0);

    if (MAX(min_khz, max_khz) >= top_khz + 1000)
        problem_add(pass->out, &profile->origin, SEVERITY_WARNING,
                    "spec: held at %s MHz, the most that this node offers while turbo is off",
                    text_mhz(top_khz).text);
}

static uint32_t capacity_cpus(const struct profile_spec *spec, uint32_t online)
{
    const struct preset *preset = preset_for_epp(spec->row.epp);
    uint32_t preset_cpus = preset ? online * preset->capacity_percent / 100 : online;
    uint32_t cpus = amount_on_scale(spec->capacity, 0, online, preset_cpus);
    return spec->row.shared ? 0 : MIN(cpus, online);
}

static void add_profile(struct pass *pass, const struct object *object)
{
    struct profile_spec spec;

    if (!pass_owns(pass, object->name) || !pass_accept(pass, object, validate_profile, &spec))
        return;

    struct profile_row *row = ROW_ADD(pass->out, profile);
    memcpy(row, &spec.row, sizeof *row);
    row->origin = pass_origin(pass, object);
    row->capacity_cpus = capacity_cpus(&spec, (uint32_t)ROW_COUNT(pass->in, cpu));
    row->rank = text_equal(object->name, pass->options->node_name) ? RANK_NAMED_AFTER_NODE
                : profile_is_generated(object)                     ? RANK_GENERATED
                                                                   : RANK_ORDINARY;
    TEXT_COPY(row->name, spec.name);
    TEXT_COPY(row->governor, spec.governor);
    warn_about_epp(pass, row);
    warn_if_base_is_unknown(pass, row);
    warn_if_held_at_min(pass, row);
    warn_if_held_lower(pass, row);
    if (row->shared && row->scaling.sample_ms)
        problem_add(pass->out, &row->origin, SEVERITY_WARNING,
                    "spec.cpuScalingPolicy: only CPUs that a container holds are scaled, and pods "
                    "cannot ask for a shared profile");
}

void profile_reconcile(struct pass *pass)
{
    AUTO_ROWS struct rows implied = { 0 };
    size_t count = 0;

    OBJECT_EACH (pass->in, KIND_PROFILE, object) {
        struct origin origin = origin_of(object);
        if (++count <= MAX_PROFILES)
            add_profile(pass, object);
        else if (pass_owns(pass, object->name))
            pass_refuse(pass, &origin,
                        NOT_IN_FORCE "there are more than the limit of 256 profiles");
    }

    /* The config's base profiles work at once, and also where no operator creates them. */
    ROW_EACH (pass->in, base_profile, base)
        if (!rows_find_object(pass->in, KIND_PROFILE, base->name) &&
            !rows_find_object(&implied, KIND_PROFILE, base->name))
            rows_add_document(&implied, KIND_PROFILE,
                              request_base_profile(pass->options->namespace, base->name));
    OBJECT_EACH (&implied, KIND_PROFILE, object)
        add_profile(pass, object);
}
