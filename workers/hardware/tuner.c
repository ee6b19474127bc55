#include <stdlib.h>

#include "tuner_private.h"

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

int tuner_open(struct tuner *tuner, const struct options *options, const struct rows *earlier,
               struct error *err)
{
    *tuner = (struct tuner){ .journal.directory_fd = -1, .inotify_fd = -1 };
    if (earlier && ROW_FIRST(earlier, counters))
        tuner->counters = *ROW_FIRST(earlier, counters);
    if (host_open(&tuner->host, options, err) < 0 ||
        originals_load(tuner, options->run_dir, earlier, err) < 0 || tuner_discover(tuner, err) < 0)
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
    *tuner = (struct tuner){ .journal.directory_fd = -1, .inotify_fd = -1 };
    if (host_open(&tuner->host, options, err) < 0)
        return -err->code;
    if (options->run_dir)
        originals_load(tuner, options->run_dir, NULL, err);
    return tuner_discover(tuner, err);
}

void tuner_close(struct tuner *tuner)
{
    json_decref(tuner->late_pods);
    write_watch_close(tuner);
    rows_free(&tuner->overridden);
    host_close(&tuner->host);
    journal_close(&tuner->journal);
    rows_free(&tuner->machine);
    free(tuner->managed);
    tuner->managed = NULL;
    tuner->count = tuner->capacity = 0;
}

static void take_targets(struct tuner *tuner, const struct plan *plan)
{
    size_t next = 0; /* both lists are sorted */

    MANAGED_EACH (tuner, control) {
        const struct planned_value *planned = control_seek(
            control->row.id, plan->values, plan->value_count, sizeof *plan->values, &next);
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

    if (control->row.state != CONTROL_WAITING)
        read_back = read_back && !machine_read_disturbs(&tuner->host, &tuner->machine, id);
    if (ceiling && would_cross(tuner, control, ceiling))
        converge(tuner, ceiling, read_back);
    converge(tuner, control, read_back);
}

void tuner_apply(struct tuner *tuner, const struct plan *plan, bool read_back, int64_t now_ms)
{
    int64_t began_ms = monotonic_ms();

    tuner->host.quiet_cpus = plan->quiet_cpus;
    take_targets(tuner, plan);
    originals_save(tuner, plan);
    if (read_back || !tuner->watch_failure)
        write_watch_extend(tuner);
    tuner->now_ms = now_ms + (monotonic_ms() - began_ms); /* probing may have taken a while */

    MANAGED_EACH (tuner, control)
        if (!is_frozen(plan, control->row.id) && !controls[control->row.id.kind].journal_only)
            converge_in_order(tuner, control, read_back);
    originals_forget(tuner, plan, read_back);
    tuner_find_overrides(tuner, plan);
}

bool tuner_no_drift(struct tuner *tuner)
{
    fd_cache_sweep(tuner->host.open_controls);
    if (tuner->without_undo || tuner->journal_stale || tuner->watch_failure ||
        (tuner->count && !journal_intact(&tuner->journal)))
        return false;

    MANAGED_EACH (tuner, control) {
        const struct control_row *row = &control->row;
        char actual[VALUE_BYTES];

        if (controls[row->id.kind].journal_only)
            continue;
        if (control->pending || control->repairs ||
            (row->state != CONTROL_IN_FORCE && row->state != CONTROL_HELD))
            return false;
        if (!machine_read_disturbs(&tuner->host, &tuner->machine, row->id) &&
            (machine_read(&tuner->host, &tuner->machine, row->id, actual) < 0 ||
             !text_equal(actual, row->actual)))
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
    return count > 0 || !plan->ranges_changed;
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
        count += control->row.state == CONTROL_FAILED && !lacks_turbo(control);
    return count;
}
