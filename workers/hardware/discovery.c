/* Keeps the tuner's view of the machine, and what its originals mean there, up to date. */
#include "tuner_private.h"
#include "wattle/base/log.h"

/* Discovery interrupts CPUs, so a machine that stays incomplete is not looked at for ever. */
enum { INCOMPLETE_RETRIES = 3 };

static uint32_t original_khz(const struct tuner *tuner, enum control_kind kind, uint32_t unit,
                             uint32_t index, uint32_t otherwise_khz)
{
    const struct managed_control *control = tuner_find(tuner, kind, unit, index);
    uint32_t khz;
    return control && text_to_u32(control->row.original, &khz) ? khz : otherwise_khz;
}

static void restore_firmware_limit(const struct tuner *tuner, struct package_row *package,
                                   enum power_term term)
{
    struct control_id id;
    const struct managed_control *limit = power_limit_control(package, term, &id)
                                              ? tuner_find(tuner, id.kind, id.unit, id.index)
                                              : NULL;
    const char *original = limit ? limit->row.original : "";
    uint64_t original_uw;

    if (text_scan_number(&original, INT64_MAX, &original_uw))
        package->constraints[term].firmware_uw = original_uw;
}

/*
 * Neither Wattle's own writes nor turbo going off may shrink the ranges against which profiles,
 * Uncore objects and power limits are validated.
 */
static void restore_ranges(const struct tuner *tuner, const struct rows *before, struct rows *found)
{
    struct machine_row *machine = found->of[ROW_machine].items;
    struct cpufreq_policy_row *policies = found->of[ROW_cpufreq_policy].items;
    struct uncore_domain_row *domains = found->of[ROW_uncore_domain].items;
    struct package_row *packages = found->of[ROW_package].items;

    if (ROW_FIRST(before, cpufreq_policy))
        machine->max_unknown &= ROW_FIRST(before, machine)->max_unknown;
    for (size_t i = 0; i < ROW_COUNT(found, cpufreq_policy); i++) {
        const struct cpufreq_policy_row *earlier = machine_cpufreq_policy(before, policies[i].id);
        uint32_t rated_khz = original_khz(tuner, CONTROL_RATED_MAX, policies[i].id, 0, 0);
        machine->max_unknown &= rated_khz == 0;
        rated_khz = MAX(rated_khz, earlier ? earlier->max_khz : 0);
        policies[i].max_khz = MAX(policies[i].max_khz, rated_khz);
        machine->max_khz = MAX(machine->max_khz, rated_khz);
    }
    for (size_t i = 0; i < ROW_COUNT(found, uncore_domain); i++) {
        struct uncore_domain_row *domain = &domains[i];
        domain->min_khz =
            original_khz(tuner, CONTROL_UNCORE_MIN, domain->unit, UNCORE_MSR, domain->min_khz);
        domain->max_khz =
            original_khz(tuner, CONTROL_UNCORE_MAX, domain->unit, UNCORE_MSR, domain->max_khz);
    }
    for (size_t i = 0; i < ROW_COUNT(found, package); i++)
        for (enum power_term term = 0; term < POWER_TERMS; term++)
            restore_firmware_limit(tuner, &packages[i], term);
}

/*
 * A socket keeps its cap when amd_hsmp is loaded anew, but its hwmon device may get a new
 * number.
 */
static void follow_renumbered_sockets(struct tuner *tuner, const struct rows *found)
{
    bool renumbered = false;

    MANAGED_EACH (tuner, control) {
        struct control_id *id = &control->row.id;
        const struct package_row *package = machine_control_package(found, *id);

        if (id->kind == CONTROL_SOCKET_CAP && package && package->hsmp_hwmon != NO_HWMON &&
            package->hsmp_hwmon != id->unit) {
            id->unit = package->hsmp_hwmon;
            control->pending = tuner->journal_stale = renumbered = true;
        }
    }
    if (renumbered)
        originals_sort(tuner);
}

/* A CPU that is coming online is listed before its policy and its idle states are there. */
static bool looks_incomplete(const struct rows *machine)
{
    size_t with_policy = 0, with_idle = 0, all = ROW_COUNT(machine, cpu);

    ROW_EACH (machine, cpu, cpu) {
        with_policy += machine_cpufreq_policy(machine, cpu->policy) != NULL;
        with_idle += cpu->idle_states > 0;
    }
    return (with_policy > 0 && with_policy < all) || (with_idle > 0 && with_idle < all);
}

/* Wattle's own write to the global boost switch hides whether the policies' switches are stale. */
static void keep_boost_switches(const struct tuner *tuner, struct rows *found)
{
    struct cpufreq_policy_row *policies = found->of[ROW_cpufreq_policy].items;

    if (!tuner_find(tuner, CONTROL_BOOST, 0, 0))
        return;
    for (size_t i = 0; i < ROW_COUNT(found, cpufreq_policy); i++)
        if (policies[i].steps && !tuner_find(tuner, CONTROL_POLICY_BOOST, policies[i].id, 0))
            policies[i].optional_controls &= ~CONTROL_BIT(CONTROL_POLICY_BOOST);
}

/*
 * `powersave` follows the load under a self-governing driver, and pins the minimum under any other.
 * When the driver has changed its mode, an original governor is replaced by its equivalent.
 */
static void translate_originals(struct tuner *tuner)
{
    bool was_self_governing = tuner_find(tuner, CONTROL_SELF_GOVERNING, 0, 0) != NULL;

    MANAGED_EACH (tuner, control) {
        struct control_row *row = &control->row;
        const struct cpufreq_policy_row *policy =
            machine_cpufreq_policy(&tuner->machine, row->id.unit);

        /*
         * A released journal may hold the start of "dynamic(profile:NAME)", which stands for
         * `dynamic`, or a 0 for a switch that must stay on.
         */
        if (row->id.kind == CONTROL_EPP)
            row->original[strcspn(row->original, "(")] = '\0';
        if (must_stay_on(tuner, row->id))
            TEXT_COPY(row->original, "1");
        if (row->id.kind != CONTROL_GOVERNOR || !policy || !*policy_default_governor(policy))
            continue;
        if (policy->self_governing ? !text_has_word(policy->governors, row->original)
                                   : was_self_governing && text_equal(row->original, "powersave")) {
            TEXT_COPY(row->original, policy_default_governor(policy));
            control->pending = tuner->journal_stale = true;
        }
    }
}

int tuner_discover(struct tuner *tuner, struct error *err)
{
    struct rows found = { 0 };
    uint64_t fingerprint = machine_fingerprint(&tuner->host);
    unsigned retries =
        fingerprint == tuner->fingerprint ? tuner->incomplete_retries - 1 : INCOMPLETE_RETRIES;

    tuner->fingerprint = fingerprint;
    if (machine_discover(&tuner->host, &found, err) < 0)
        return -err->code;
    follow_renumbered_sockets(tuner, &found);
    restore_ranges(tuner, &tuner->machine, &found);
    keep_boost_switches(tuner, &found);
    rows_free(&tuner->machine);
    tuner->machine = found;
    tuner->incomplete_retries = looks_incomplete(&found) ? retries : 0;
    translate_originals(tuner);
    return 0;
}

bool tuner_rediscover(struct tuner *tuner, bool read_back)
{
    struct error err;

    tuner->needs_rediscovery = false;
    bool changed = machine_fingerprint(&tuner->host) != tuner->fingerprint;
    if (!changed && !(read_back && tuner->incomplete_retries))
        return false;
    if (tuner_discover(tuner, &err) < 0) {
        log_error("%s; going on with the machine as it was", err.text);
        return false;
    }

    /* Directories may have been replaced, and the kernel may have reset what is in them. */
    write_watch_close(tuner);
    MANAGED_EACH (tuner, control) {
        control->pending |= changed && control->row.state >= CONTROL_FAILED;
        if (changed && control->row.state == CONTROL_IN_FORCE &&
            machine_read_disturbs(&tuner->host, &tuner->machine, control->row.id))
            control->due_ms = tuner->now_ms;
    }
    return true;
}
