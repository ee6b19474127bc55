/* Takes one control to its target, checks that it stays there, and backs off if it does not. */
#include "tuner_private.h"

enum {
    SETTLE_MS = 50,       /* the kernel applies a limit a little after the write */
    SETTLE_CHECKS = 7,    /* at growing intervals, for a kernel that is slower than that */
    STEP_CHECK_MS = 1000, /* the scaler's steps are read back together, on these ticks */
    FIRST_RETRY_MS = 100,
    LAST_RETRY_MS = 60000,
    PROMPT_REPAIRS = 3,
    FIRST_REPAIR_PAUSE_MS = 15000,
    LAST_REPAIR_PAUSE_MS = 300000,
    REPAIR_RESET_MS = 600000, /* without a repair for this long, a control starts afresh */

    /*
     * Another daemon that rewrites a limit at once reads the same as a thermal cap. A held limit
     * is therefore rewritten at growing intervals, up to this one.
     */
    HELD_RECHECK_MAX_MS = 86400000,
};

static void enter(struct managed_control *control, enum control_state state, int64_t due_ms)
{
    control->row.state = state;
    control->due_ms = due_ms;
}

static bool shows_target(const struct tuner *tuner, const struct managed_control *control)
{
    return machine_shows(&tuner->machine, control->row.id, target_of(control), control->row.actual);
}

/* Marks the controls that the kernel may have changed in answer to a write to this one. */
static void mark_side_effects(struct tuner *tuner, struct control_id written)
{
    if (written.kind == CONTROL_GOVERNOR) {
        struct managed_control *epp = tuner_find(tuner, CONTROL_EPP, written.unit, 0);
        struct managed_control *speed = tuner_find(tuner, CONTROL_SPEED, written.unit, 0);
        if (epp)
            epp->pending = true;
        if (speed)
            speed->pending = true;
    }
    if (!is_turbo(written))
        return;

    tuner->needs_rediscovery = true;
    if (written.kind == CONTROL_NO_TURBO)
        return;
    MANAGED_EACH (tuner, control) {
        struct control_id id = control->row.id;
        if (written.kind == CONTROL_POLICY_BOOST &&
            (id.unit != written.unit || id.kind != CONTROL_MAX))
            continue;
        control->pending |= id.kind == CONTROL_POLICY_BOOST || id.kind == CONTROL_MAX;
        if (id.kind == CONTROL_MAX && !text_equal(target_of(control), control_released(id)))
            control->provenance = WRITTEN; /* a read could still show the old request */
    }
}

static void write_target(struct tuner *tuner, struct managed_control *control)
{
    struct control_id id = control->row.id;

    control->failure = -machine_write(&tuner->host, &tuner->machine, id, target_of(control));
    if (!control->failure) {
        tuner->counters.writes++;
        control->provenance = WRITTEN;
        enter(control, CONTROL_SETTLING,
              control->follows_load ? (tuner->now_ms / STEP_CHECK_MS + 1) * STEP_CHECK_MS
                                    : tuner->now_ms + SETTLE_MS);
        mark_side_effects(tuner, id);
        return;
    }

    bool has_to_wait = !machine_has_control(&tuner->machine, id) ||
                       (id.kind == CONTROL_EPP && control->failure == EBUSY);
    if (has_to_wait && !*control->row.wanted) {
        enter(control, CONTROL_WAITING, NEVER_MS);
        return;
    }
    tuner->counters.write_errors++;
    tuner->needs_rediscovery = true;
    enter(control, CONTROL_FAILED,
          tuner->now_ms + backoff_ms(control->failed_writes++, FIRST_RETRY_MS, LAST_RETRY_MS));
}

static bool has_governor(const struct tuner *tuner, struct control_id id, const char *name)
{
    char governor[VALUE_BYTES];

    return control_read(&tuner->host, (struct control_id){ CONTROL_GOVERNOR, id.unit, 0 },
                        governor) == 0 &&
           text_equal(governor, name);
}

/* A self-governing driver forces the EPP under `performance`, and old kernels would not refuse. */
static bool epp_is_forced(const struct tuner *tuner, struct control_id id)
{
    const struct cpufreq_policy_row *policy =
        id.kind == CONTROL_EPP ? machine_cpufreq_policy(&tuner->machine, id.unit) : NULL;
    return policy && policy->self_governing && has_governor(tuner, id, "performance");
}

/* If Wattle did not set `performance`, no change of governor is coming to wait for. */
static bool governor_is_ours(const struct tuner *tuner, struct control_id id)
{
    const struct managed_control *governor = tuner_find(tuner, CONTROL_GOVERNOR, id.unit, 0);
    return governor && *governor->row.wanted;
}

/* scaling_setspeed exists only under the userspace governor, so needs no restoring without it. */
static void take_up_speed(struct tuner *tuner, struct managed_control *control)
{
    control->pending = false;
    control->failed_writes = 0;
    if (*control->row.wanted || has_governor(tuner, control->row.id, "userspace"))
        write_target(tuner, control);
    else
        enter(control, CONTROL_IN_FORCE, NEVER_MS);
}

static void take_up_target(struct tuner *tuner, struct managed_control *control)
{
    /* A limit that reads right may only be capped there, and hide an older request of ours. */
    bool reading_misleads = control_is_limit(control->row.id) &&
                            (control->provenance == WRITTEN ||
                             (control->provenance == INHERITED && !*control->row.wanted));

    control->pending = false;
    control->failed_writes = 0;
    if (!reading_misleads && tuner_read(tuner, control) == 0 && shows_target(tuner, control))
        enter(control, CONTROL_IN_FORCE, NEVER_MS);
    else if (!*control->row.wanted && epp_is_forced(tuner, control->row.id) &&
             governor_is_ours(tuner, control->row.id))
        enter(control, CONTROL_WAITING, NEVER_MS);
    else
        write_target(tuner, control);
}

/* Whether a cap or a floor of the kernel's own could explain what was read. */
static bool may_be_held(const struct managed_control *control)
{
    uint32_t target_khz, actual_khz;

    return controls[control->row.id.kind].is_frequency &&
           text_to_u32(target_of(control), &target_khz) &&
           text_to_u32(control->row.actual, &actual_khz) &&
           (actual_khz < target_khz || controls[control->row.id.kind].is_floor);
}

static void repair(struct tuner *tuner, struct managed_control *control)
{
    bool held = control->row.state == CONTROL_HELD && may_be_held(control);
    int64_t allowed_ms =
        control->repairs < PROMPT_REPAIRS
            ? tuner->now_ms
            : control->repaired_ms + backoff_ms(control->repairs - PROMPT_REPAIRS,
                                                FIRST_REPAIR_PAUSE_MS, LAST_REPAIR_PAUSE_MS);

    if (tuner->now_ms < allowed_ms) {
        control->contested = !held;
        enter(control, held ? CONTROL_HELD : CONTROL_CONTESTED, allowed_ms);
        return;
    }

    /* A limit that we never wrote has gone to the bound by itself: its original was a cap. */
    struct control_id id = control->row.id;
    if (control_is_limit(id) && control->provenance == UNTOUCHED &&
        machine_shows(&tuner->machine, id, control_released(id), control->row.actual)) {
        TEXT_COPY(control->row.original, control_released(id));
        tuner->journal_stale = true;
    }

    tuner->counters.repairs += !held;
    control->repairs++;
    control->repaired_ms = tuner->now_ms;
    control->failed_writes = held; /* one write is enough to see whether a cap is still there */
    write_target(tuner, control);
}

/* The driver rounds scaling_setspeed. It is written twice, in case an old limit clamped it. */
static void recheck_setspeed(struct tuner *tuner, struct managed_control *control)
{
    if (control->row.state == CONTROL_SETTLING && control->failed_writes++ > 0)
        enter(control, CONTROL_IN_FORCE, NEVER_MS);
    else
        write_target(tuner, control);
}

/* A number may have a name, which differs between CPUs: it is the one read just after the write. */
static bool shows_name_of_target(const struct managed_control *control,
                                 const struct control_row *before)
{
    uint32_t number;

    return controls[before->id.kind].has_names && text_to_u32(target_of(control), &number) &&
           !text_to_u32(control->row.actual, &number) &&
           (before->state == CONTROL_SETTLING ||
            (before->state == CONTROL_IN_FORCE && text_equal(before->actual, control->row.actual)));
}

static void check(struct tuner *tuner, struct managed_control *control)
{
    struct control_row before = control->row;
    bool due = tuner->now_ms >= control->due_ms;

    int result = tuner_read(tuner, control);
    bool moved = !text_equal(before.actual, control->row.actual);
    if (result < 0) {
        tuner->needs_rediscovery = true; /* most likely its CPU has gone offline */
        write_target(tuner, control);
    } else if (shows_target(tuner, control) || shows_name_of_target(control, &before)) {
        control->failed_writes = control->holds = 0;
        enter(control, CONTROL_IN_FORCE, NEVER_MS);
    } else if (before.id.kind == CONTROL_SPEED) {
        recheck_setspeed(tuner, control);
    } else if (before.state == CONTROL_SETTLING && control->failed_writes++ == 0) {
        write_target(tuner, control); /* the kernel may be slow, or somebody wrote just then */
    } else if (before.state == CONTROL_SETTLING && may_be_held(control)) {
        control->contested = false;
        enter(control, CONTROL_HELD,
              tuner->now_ms + backoff_ms(control->holds++, REPAIR_RESET_MS, HELD_RECHECK_MAX_MS));
    } else if (before.state == CONTROL_SETTLING && control_is_limit(before.id) && !moved &&
               control->failed_writes <= SETTLE_CHECKS) {
        control->due_ms =
            tuner->now_ms + backoff_ms(control->failed_writes - 1, SETTLE_MS, LAST_RETRY_MS);
    } else if (before.state != CONTROL_HELD || due || moved) {
        repair(tuner, control);
    }
}

void converge(struct tuner *tuner, struct managed_control *control, bool read_back)
{
    enum control_state state = control->row.state;
    bool due = tuner->now_ms >= control->due_ms;

    if (tuner->now_ms - control->repaired_ms >= REPAIR_RESET_MS) {
        control->repairs = 0;
        control->contested = false;
    }

    bool wait_is_over = state == CONTROL_WAITING && read_back &&
                        machine_has_control(&tuner->machine, control->row.id) &&
                        !epp_is_forced(tuner, control->row.id);

    if ((control->pending || wait_is_over) && control->row.id.kind == CONTROL_SPEED)
        take_up_speed(tuner, control);
    else if (control->pending || wait_is_over)
        take_up_target(tuner, control);
    else if (state == CONTROL_FAILED && due)
        write_target(tuner, control);
    else if (due || (read_back && (state == CONTROL_IN_FORCE || state == CONTROL_HELD)))
        check(tuner, control);
}
