/* Finds out whose request a cpufreq limit shows, before Wattle first writes it. */
#include <stdlib.h>

#include "tuner_private.h"

enum {
    PROBE_MS = 100,
    PROBE_STEP_MS = 2,
};

static bool needs_probe(const struct tuner *tuner, const struct plan *plan,
                        const struct managed_control *control, bool boost)
{
    struct control_id id = control->row.id;
    return control_is_limit(id) && control->provenance == UNTOUCHED && !is_frozen(plan, id) &&
           !text_equal(control->row.original, control_released(id)) &&
           (will_change(tuner, plan, control) || (boost && id.kind == CONTROL_MAX));
}

/*
 * A limit reads as the tightest of all requests, so one inside the hardware's range is either
 * an administrator's, to be put back, or a thermal or firmware cap, which putting back would
 * make permanent. Withdrawing the administrator's request moves the limit only in the first case.
 */
bool probe_limits(struct tuner *tuner, const struct plan *plan, bool boost)
{
    AUTO_FREE struct managed_control **unmoved =
        xcalloc(tuner->count, sizeof(struct managed_control *));
    size_t count = 0;

    MANAGED_EACH (tuner, control) {
        if (!needs_probe(tuner, plan, control, boost) || tuner_read(tuner, control) < 0 ||
            machine_write(&tuner->host, &tuner->machine, control->row.id,
                          control_released(control->row.id)) < 0)
            continue;
        tuner->counters.writes++;
        control->provenance = WRITTEN;
        control->pending = true;
        unmoved[count++] = control;
    }

    /* The kernel applies a request from a work queue, a little later. */
    for (int waited_ms = 0; count > 0 && waited_ms < PROBE_MS; waited_ms += PROBE_STEP_MS) {
        if (waited_ms > 0)
            sleep_ms(PROBE_STEP_MS);
        for (size_t i = count; i-- > 0;) {
            struct control_row before = unmoved[i]->row;
            if (tuner_read(tuner, unmoved[i]) < 0 ||
                !text_equal(before.actual, unmoved[i]->row.actual))
                unmoved[i] = unmoved[--count];
        }
    }

    for (size_t i = 0; i < count; i++)
        TEXT_COPY(unmoved[i]->row.original, control_released(unmoved[i]->row.id));
    return count > 0;
}
