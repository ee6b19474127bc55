#include <stdlib.h>

#include "tuner_private.h"
#include "wattle/base/log.h"

enum { UNDO_RETRY_MS = 1000 };

struct managed_control *tuner_find(const struct tuner *tuner, enum control_kind kind, uint32_t unit,
                                   uint32_t index)
{
    struct control_id id = { kind, unit, index };
    return tuner->count
               ? bsearch(&id, tuner->managed, tuner->count, sizeof *tuner->managed, control_compare)
               : NULL;
}

int tuner_read(const struct tuner *tuner, struct managed_control *control)
{
    return machine_read(&tuner->host, &tuner->machine, control->row.id, control->row.actual);
}

static uint32_t original_khz(const struct tuner *tuner, enum control_kind kind, uint32_t unit,
                             uint32_t index, uint32_t otherwise_khz)
{
    const struct managed_control *control = tuner_find(tuner, kind, unit, index);
    uint32_t khz;
    return control && text_to_u32(control->row.original, &khz) ? khz : otherwise_khz;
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
    for (size_t i = 0; i < ROW_COUNT(found, package); i++) {
        const struct managed_control *limit =
            tuner_find(tuner, CONTROL_POWER_LIMIT, packages[i].zone, packages[i].constraint);
        const char *original = limit ? limit->row.original : "";
        uint64_t original_uw;
        if (text_scan_number(&original, INT64_MAX, &original_uw))
            packages[i].firmware_uw = original_uw;
    }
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

static int discover(struct tuner *tuner, struct error *err)
{
    struct rows found = { 0 };

    tuner->fingerprint = machine_fingerprint(&tuner->host);
    if (machine_discover(&tuner->host, &found, err) < 0)
        return -err->code;
    restore_ranges(tuner, &tuner->machine, &found);
    rows_free(&tuner->machine);
    tuner->machine = found;
    tuner->machine_incomplete = looks_incomplete(&found);
    return 0;
}

int tuner_open(struct tuner *tuner, const struct options *options, const struct rows *earlier,
               struct error *err)
{
    *tuner = (struct tuner){ .journal.directory_fd = -1 };
    if (earlier && ROW_FIRST(earlier, counters))
        tuner->counters = *ROW_FIRST(earlier, counters);
    if (host_open(&tuner->host, options, err) < 0 ||
        originals_load(tuner, options->run_dir, earlier, err) < 0 || discover(tuner, err) < 0)
        return -err->code;
    if (options->originals && text_equal(options->originals, "defaults") && !tuner->journal.found &&
        tuner->count == 0)
        originals_assume_defaults(tuner);
    MANAGED_EACH (tuner, control)
        tuner_read(tuner, control);
    return 0;
}

int tuner_inspect(struct tuner *tuner, const struct options *options, struct error *err)
{
    *tuner = (struct tuner){ .journal.directory_fd = -1 };
    if (host_open(&tuner->host, options, err) < 0)
        return -err->code;
    if (options->run_dir)
        originals_load(tuner, options->run_dir, NULL, err);
    return discover(tuner, err);
}

void tuner_close(struct tuner *tuner)
{
    json_decref(tuner->late_pods);
    host_close(&tuner->host);
    journal_close(&tuner->journal);
    rows_free(&tuner->machine);
    free(tuner->managed);
    tuner->managed = NULL;
    tuner->count = tuner->capacity = 0;
}

bool tuner_rediscover(struct tuner *tuner, bool read_back)
{
    struct error err;

    tuner->needs_rediscovery = false;
    bool changed = machine_fingerprint(&tuner->host) != tuner->fingerprint;
    if (!changed && !(read_back && tuner->machine_incomplete))
        return false;
    if (discover(tuner, &err) < 0) {
        log_error("%s; going on with the machine as it was", err.text);
        return false;
    }
    MANAGED_EACH (tuner, control)
        control->pending |= changed && control->row.state >= CONTROL_FAILED;
    return true;
}

static void take_targets(struct tuner *tuner, const struct plan *plan)
{
    MANAGED_EACH (tuner, control) {
        const struct planned_value *planned = plan_find(plan, control->row.id);
        const char *wanted = planned ? planned->value : "";
        control->follows_load = planned && planned->follows_load;
        if (is_frozen(plan, control->row.id)) {
            control->due_ms = NEVER_MS;
            control->pending |= control->row.state != CONTROL_IN_FORCE;
        } else if (!text_equal(wanted, control->row.wanted)) {
            TEXT_COPY(control->row.wanted, wanted);
            control->pending = true;
        }
    }
}

/* Whether the new floor lies above the old ceiling, so that the ceiling has to move first. */
static bool would_cross(const struct tuner *tuner, const struct managed_control *floor,
                        const struct managed_control *ceiling)
{
    uint32_t floor_khz;
    return text_to_u32(target_of(floor), &floor_khz) &&
           floor_khz > control_u32(&tuner->host, ceiling->row.id, UINT32_MAX);
}

/*
 * Floors are written before ceilings, unless a new floor would cross its ceiling. Repairs skip this
 * check, which would read every ceiling twice: if an old kernel refuses the repair of a floor, the
 * write is retried after the ceiling has been repaired.
 */
static void converge_in_order(struct tuner *tuner, struct managed_control *control, bool read_back)
{
    struct control_id id = control->row.id;
    const struct control_info *info = &controls[id.kind];
    struct managed_control *ceiling = control->pending && info->is_floor
                                          ? tuner_find(tuner, info->ceiling, id.unit, id.index)
                                          : NULL;

    if (ceiling && would_cross(tuner, control, ceiling))
        converge(tuner, ceiling, read_back);
    converge(tuner, control, read_back);
}

void tuner_apply(struct tuner *tuner, const struct plan *plan, bool read_back, int64_t now_ms)
{
    int64_t began_ms = monotonic_ms();

    take_targets(tuner, plan);
    originals_save(tuner, plan);
    tuner->now_ms = now_ms + (monotonic_ms() - began_ms); /* probing may have taken a while */

    MANAGED_EACH (tuner, control)
        if (!is_frozen(plan, control->row.id) && !controls[control->row.id.kind].journal_only)
            converge_in_order(tuner, control, read_back);
    originals_forget(tuner, plan, read_back);
}

bool tuner_no_drift(struct tuner *tuner)
{
    fd_cache_sweep(tuner->host.open_controls);
    if (tuner->without_undo || tuner->journal_stale ||
        (tuner->count && !journal_intact(&tuner->journal)))
        return false;

    MANAGED_EACH (tuner, control) {
        const struct control_row *row = &control->row;
        char actual[VALUE_BYTES];

        if (controls[row->id.kind].journal_only)
            continue;
        if (control->pending || control->repairs ||
            (row->state != CONTROL_IN_FORCE && row->state != CONTROL_HELD) ||
            machine_read(&tuner->host, &tuner->machine, row->id, actual) < 0 ||
            !text_equal(actual, row->actual))
            return false;
    }
    return true;
}

static struct managed_control *control_of(const struct tuner *tuner,
                                          const struct planned_value *planned)
{
    return tuner_find(tuner, planned->id.kind, planned->id.unit, planned->id.index);
}

bool tuner_step(struct tuner *tuner, const struct plan *plan, int64_t now_ms)
{
    AUTO_FREE const struct planned_value **moved =
        xcalloc(plan->value_count, sizeof(struct planned_value *));
    size_t count = 0;

    for (size_t i = 0; i < plan->value_count; i++) {
        if (!plan->values[i].moved)
            continue;
        const struct managed_control *control = control_of(tuner, &plan->values[i]);
        if (!control || !control->follows_load || control->provenance == UNTOUCHED)
            return false;
        moved[count++] = &plan->values[i];
    }

    tuner->now_ms = now_ms;
    for (size_t i = 0; i < count; i++) {
        struct managed_control *control = control_of(tuner, moved[i]);
        TEXT_COPY(control->row.wanted, moved[i]->value);
        control->pending = control->row.state != CONTROL_FAILED; /* failures keep their backoff */
    }
    for (size_t i = 0; i < count; i++)
        converge_in_order(tuner, control_of(tuner, moved[i]), false);
    return count > 0;
}

int64_t tuner_due_ms(const struct tuner *tuner)
{
    int64_t due_ms = tuner->without_undo ? tuner->now_ms + UNDO_RETRY_MS : NEVER_MS;
    MANAGED_EACH (tuner, control)
        due_ms = MIN(due_ms, control->due_ms);
    return due_ms;
}

size_t tuner_unfinished(const struct tuner *tuner)
{
    size_t count = tuner->without_undo;
    MANAGED_EACH (tuner, control)
        count += control->row.state == CONTROL_FAILED;
    return count;
}
