/* Finds each control's original value, and journals it before the control is first written. */
#include <stdlib.h>

#include "tuner_private.h"

static struct managed_control *append(struct tuner *tuner, struct control_id id,
                                      enum provenance provenance)
{
    if (tuner->count == tuner->capacity) {
        tuner->capacity += tuner->capacity / 2 + 16;
        tuner->managed =
            check_alloc(reallocarray(tuner->managed, tuner->capacity, sizeof *tuner->managed));
    }
    struct managed_control *control = memset(&tuner->managed[tuner->count++], 0, sizeof *control);
    control->row.id = id;
    control->provenance = provenance;
    control->pending = true;
    control->due_ms = NEVER_MS;
    control->position = tuner->count;
    return control;
}

static int compare_loaded(const void *a, const void *b)
{
    const struct managed_control *first = a, *second = b;
    int order = control_compare(first, second);
    return order ? order : COMPARE(first->position, second->position);
}

void originals_sort(struct tuner *tuner)
{
    size_t kept = 0;

    if (tuner->count > 1)
        qsort(tuner->managed, tuner->count, sizeof *tuner->managed, compare_loaded);
    MANAGED_EACH (tuner, control) {
        kept -= kept > 0 && control_compare(&tuner->managed[kept - 1], control) == 0;
        tuner->managed[kept++] = *control;
    }
    tuner->count = kept;
}

static void inherit(const struct journal_record *record, void *context)
{
    struct tuner *tuner = context;
    struct managed_control *control = append(tuner, record->id, INHERITED);

    TEXT_COPY(control->row.original, record->original);
}

int originals_load(struct tuner *tuner, const char *run_dir, const struct rows *earlier,
                   struct error *err)
{
    /* The earlier report is loaded first, so that records in the journal override it. */
    for (size_t i = 0; earlier && i < ROW_COUNT(earlier, control); i++) {
        struct journal_record record = { ROW_AT(earlier, control, i)->id, "" };
        TEXT_COPY(record.original, ROW_AT(earlier, control, i)->original);
        inherit(&record, tuner);
    }
    tuner->journal_stale = tuner->count > 0;

    if (journal_open(&tuner->journal, run_dir, &tuner->host, inherit, tuner, err) < 0)
        return -err->code;
    tuner->originals_lost = tuner->journal.damaged && !tuner->journal_stale;
    originals_sort(tuner);
    return 0;
}

/* Reads a control that is new to the journal. The caller puts the list in order afterwards. */
static struct managed_control *capture(struct tuner *tuner, struct control_id id)
{
    struct managed_control *control = append(tuner, id, UNJOURNALLED);

    if (id.kind == CONTROL_RATED_MAX) {
        TEXT_PRINT(control->row.original, "%u",
                   machine_cpufreq_policy(&tuner->machine, id.unit)->max_khz);
        return control;
    }
    if (id.kind == CONTROL_SELF_GOVERNING) {
        TEXT_COPY(control->row.original, "1");
        return control;
    }
    int result = tuner_read(tuner, control);
    if (result < 0) {
        error_system(&tuner->undo_failure, -result, "read %s", control_path(id).text);
        tuner->needs_rediscovery = true;
        tuner->count--;
        return NULL;
    }
    bool at_bound = control_is_limit(id) &&
                    machine_shows(&tuner->machine, id, control_released(id), control->row.actual);
    uint32_t khz;
    at_bound |= id.kind == CONTROL_SPEED && !text_to_u32(control->row.actual, &khz); /* none set */
    TEXT_COPY(control->row.original, at_bound ? control_released(id) : control->row.actual);
    if (must_stay_on(tuner, id))
        TEXT_COPY(control->row.original, "1");
    return control;
}

static bool is_among_first(const struct tuner *tuner, size_t sorted, struct control_id id)
{
    return sorted && bsearch(&id, tuner->managed, sorted, sizeof *tuner->managed, control_compare);
}

/*
 * After damage to the journal, a control that it lacks and that already matches the plan most
 * likely holds our own value. The hardware's default is then the better guess at its original.
 */
static void guess_lost_originals(struct tuner *tuner)
{
    AUTO_ROWS struct rows defaults = { 0 };

    machine_defaults(&tuner->host, &tuner->machine, &defaults);
    ROW_EACH (&defaults, control, fallback) {
        struct managed_control *control =
            tuner_find(tuner, fallback->id.kind, fallback->id.unit, fallback->id.index);
        if (control && control->provenance == UNJOURNALLED &&
            machine_shows(&tuner->machine, fallback->id, control->row.wanted, control->row.actual))
            TEXT_COPY(control->row.original, fallback->wanted);
    }
}

static void capture_wanted(struct tuner *tuner, const struct plan *plan)
{
    size_t sorted = tuner->count, next = 0; /* the plan is sorted too */

    for (size_t i = 0; i < plan->value_count; i++) {
        if (control_seek(plan->values[i].id, tuner->managed, sorted, sizeof *tuner->managed,
                         &next) ||
            is_frozen(plan, plan->values[i].id))
            continue;
        struct managed_control *control = capture(tuner, plan->values[i].id);
        if (control) {
            TEXT_COPY(control->row.wanted, plan->values[i].value);
            control->follows_load = plan->values[i].follows_load;
        } else {
            tuner->without_undo++;
        }
    }
    if (tuner->count > sorted)
        originals_sort(tuner);
}

bool will_change(const struct tuner *tuner, const struct plan *plan,
                 const struct managed_control *control)
{
    return control->pending && !is_frozen(plan, control->row.id) &&
           (control->row.state == CONTROL_SETTLING ||
            !machine_shows(&tuner->machine, control->row.id, target_of(control),
                           control->row.actual));
}

static bool has_profiles(const struct plan *plan)
{
    return ROW_COUNT(&plan->rows, effective_profile) > 0;
}

/*
 * A governor can reset the EPP, turbo moves the range, and a boost file can overwrite the max.
 * Returns whether a boost file is about to be written. Anyone may switch turbo off, so the range
 * is also saved for as long as there are profiles to validate against it.
 */
static bool journal_side_effects(struct tuner *tuner, const struct plan *plan)
{
    size_t sorted = tuner->count;
    struct cpus governed = { 0 };
    bool turbo = false, boost = false;

    MANAGED_EACH (tuner, control) {
        struct control_id id = control->row.id;
        if (id.kind > CONTROL_GOVERNOR || !will_change(tuner, plan, control))
            continue;
        if (id.kind == CONTROL_GOVERNOR)
            cpus_add(&governed, id.unit);
        turbo |= is_turbo(id);
        boost |= is_turbo(id) && id.kind != CONTROL_NO_TURBO;
    }
    bool rated = (turbo || has_profiles(plan)) && !ROW_FIRST(&tuner->machine, machine)->max_unknown;
    if (!rated && !boost && cpus_empty(&governed))
        return false;

    ROW_EACH (&tuner->machine, cpufreq_policy, policy) {
        const bool affected[CONTROL_KINDS] = {
            [CONTROL_RATED_MAX] = rated,
            [CONTROL_EPP] = *policy->preferences && cpus_has(&governed, policy->id),
            [CONTROL_MAX] = boost,
        };
        for (struct control_id id = { 0, policy->id, 0 }; id.kind < CONTROL_KINDS; id.kind++)
            if (affected[id.kind] && !is_among_first(tuner, sorted, id))
                capture(tuner, id);
    }
    if (tuner->count > sorted)
        originals_sort(tuner);
    return boost;
}

/*
 * Notes that journalled governors are those of a self-governing driver, which may change its
 * mode.
 */
static void journal_driver_mode(struct tuner *tuner)
{
    const struct cpufreq_policy_row *policy = ROW_FIRST(&tuner->machine, cpufreq_policy);

    if (!policy || !policy->self_governing || tuner_find(tuner, CONTROL_SELF_GOVERNING, 0, 0))
        return;
    MANAGED_EACH (tuner, control) {
        if (control->row.id.kind == CONTROL_GOVERNOR) {
            capture(tuner, (struct control_id){ .kind = CONTROL_SELF_GOVERNING });
            originals_sort(tuner);
            return;
        }
    }
}

/* Appends the new originals, or writes the whole journal if it is stale or not as we left it. */
static int record(struct tuner *tuner, bool whole)
{
    AUTO_FREE struct journal_record *records = xcalloc(tuner->count, sizeof *records);
    size_t count = 0;

    whole |= !journal_intact(&tuner->journal);
    MANAGED_EACH (tuner, control) {
        if (!whole && control->provenance != UNJOURNALLED)
            continue;
        records[count].id = control->row.id;
        TEXT_COPY(records[count].original, control->row.original);
        count++;
    }
    int result = (whole ? journal_rewrite : journal_append)(&tuner->journal, records, count,
                                                            &tuner->undo_failure);
    if (result == 0 && whole)
        tuner->journal_stale = false;
    return result;
}

void originals_assume_defaults(struct tuner *tuner)
{
    AUTO_ROWS struct rows defaults = { 0 };

    machine_defaults(&tuner->host, &tuner->machine, &defaults);
    ROW_EACH (&defaults, control, control) {
        char actual[VALUE_BYTES];
        if (machine_read(&tuner->host, &tuner->machine, control->id, actual) < 0 ||
            machine_shows(&tuner->machine, control->id, control->wanted, actual))
            continue;
        struct managed_control *left_over = append(tuner, control->id, INHERITED);
        TEXT_COPY(left_over->row.original, control->wanted);
    }
    originals_sort(tuner);
    tuner->journal_stale = record(tuner, true) < 0;
}

static void record_captured(struct tuner *tuner)
{
    size_t captured = 0, kept = 0;

    MANAGED_EACH (tuner, control)
        captured += control->provenance == UNJOURNALLED;
    if (captured == 0)
        return;

    bool recorded = record(tuner, false) == 0;
    MANAGED_EACH (tuner, control) {
        if (control->provenance == UNJOURNALLED && !recorded) {
            tuner->without_undo += *control->row.wanted != '\0';
            continue;
        }
        if (control->provenance == UNJOURNALLED)
            control->provenance = UNTOUCHED;
        tuner->managed[kept++] = *control;
    }
    tuner->count = kept;
}

void originals_save(struct tuner *tuner, const struct plan *plan)
{
    tuner->without_undo = 0;
    capture_wanted(tuner, plan);
    if (tuner->originals_lost)
        guess_lost_originals(tuner);
    tuner->originals_lost &= plan->phase == PHASE_HOLDING;
    bool boost = journal_side_effects(tuner, plan);
    journal_driver_mode(tuner);
    record_captured(tuner);
    if (probe_limits(tuner, plan, boost) && record(tuner, true) < 0)
        tuner->journal_stale = true;
}

void originals_forget(struct tuner *tuner, const struct plan *plan, bool read_back)
{
    bool turbo_journalled = false, governor_journalled = false;
    size_t kept = 0;

    MANAGED_EACH (tuner, control) {
        enum control_kind kind = control->row.id.kind;
        bool restored =
            !*control->row.wanted && !control->pending && control->row.state <= CONTROL_SETTLING;

        if (kind == CONTROL_RATED_MAX)
            restored = !turbo_journalled && !has_profiles(plan);
        if (kind == CONTROL_SELF_GOVERNING)
            restored = !governor_journalled;
        if (restored && !(plan->frozen_kinds & CONTROL_BIT(kind)))
            continue;
        turbo_journalled |= is_turbo(control->row.id);
        governor_journalled |= kind == CONTROL_GOVERNOR;
        if (control != &tuner->managed[kept])
            tuner->managed[kept] = *control;
        kept++;
    }

    /* After a failure, or damage from outside, the next try is at the next read-back. */
    bool shrank = kept < tuner->count;
    tuner->count = kept;
    if (shrank ||
        (read_back && (tuner->journal_stale || (kept && !journal_intact(&tuner->journal)))))
        tuner->journal_stale = record(tuner, true) < 0;
}
