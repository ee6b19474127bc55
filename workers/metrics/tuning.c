/* The series on pools and controls. */
#include "metrics.h"
#include "wattle/machine/machine.h"
#include "wattle/plan/plan.h"

/* The CPUs of one kind of claim and one profile. A series for each pod would be unbounded. */
struct pool_series {
    struct buffer labels;
    struct cpus cpus, policies;
};

/* Fills `out` for the first pool of each series, and returns false for the others. */
static bool gather_series(const struct rows *view, const struct pool_row *first,
                          struct pool_series *out)
{
    ROW_EACH (view, pool, pool) {
        if (pool->claim.kind != first->claim.kind ||
            !text_equal(pool->claim.profile, first->claim.profile))
            continue;
        if (pool < first)
            return false;
        cpus_merge(&out->cpus, &pool->claim.cpus);
    }
    ROW_EACH (view, cpu, cpu)
        if (cpus_has(&out->cpus, cpu->id))
            cpus_add(&out->policies, cpu->policy);
    add_label(&out->labels, "pool", claim_kind_name(first->claim.kind));
    add_label(&out->labels, "profile", first->claim.profile);
    return true;
}

static void add_limit(struct buffer *out, const char *family, const struct rows *view,
                      const struct pool_series *series, enum control_kind kind, bool actual)
{
    uint64_t sum_khz = 0, count = 0;
    uint32_t khz;

    ROW_EACH (view, control, control) {
        if (control->id.kind == kind && cpus_has(&series->policies, control->id.unit) &&
            machine_limit_khz(view, control->id, actual ? control->actual : control->wanted,
                              &khz)) {
            sum_khz += khz;
            count++;
        }
    }
    if (count)
        buffer_printf(out, "wattle_%s{%s,limit=\"%s\"} %.0f\n", family,
                      buffer_text(&series->labels), controls[kind].name,
                      1e3 * (double)sum_khz / (double)count);
}

static void add_pools(struct buffer *out, const struct rows *view)
{
    AUTO_BUFFER struct buffer wanted = { 0 };
    AUTO_BUFFER struct buffer actual = { 0 };

    add_family(out, "pool_cpus", "CPUs in the pool.");
    add_family(&wanted, "pool_wanted_hertz",
               "Frequency limit that the plan asks for, averaged over the pool.");
    add_family(&actual, "pool_actual_hertz",
               "Frequency limit last read back, averaged over the pool.");
    ROW_EACH (view, pool, pool) {
        struct pool_series series = { 0 };
        if (!gather_series(view, pool, &series))
            continue;
        buffer_printf(out, "wattle_pool_cpus{%s} %u\n", buffer_text(&series.labels),
                      cpus_count(&series.cpus));
        for (enum control_kind kind = CONTROL_MIN; kind <= CONTROL_MAX; kind++) {
            add_limit(&wanted, "pool_wanted_hertz", view, &series, kind, false);
            add_limit(&actual, "pool_actual_hertz", view, &series, kind, true);
        }
        buffer_free(&series.labels);
    }
    buffer_printf(out, "%s%s", buffer_text(&wanted), buffer_text(&actual));
}

static void add_scaling(struct buffer *out, const struct rows *view)
{
    struct cpus following = { 0 };
    size_t count = 0;

    ROW_EACH (view, narrowed, narrowed)
        if (narrowed->range.source == RANGE_SCALER)
            cpus_merge(&following, &narrowed->range.cpus);
    ROW_EACH (view, scaled, scaled)
        count += cpus_has(&following, scaled->cpu);
    add_family(out, "scaled_cpus", "CPUs under a cpuScalingPolicy, by what sets their frequency.");
    buffer_printf(out, "wattle_scaled_cpus{state=\"following\"} %zu\n", count);
    buffer_printf(out, "wattle_scaled_cpus{state=\"fallback\"} %zu\n",
                  ROW_COUNT(view, scaled) - count);
}

void add_hardware(struct buffer *out, const struct rows *view)
{
    uint64_t in_state[CONTROL_STATES] = { 0 };

    ROW_EACH (view, counters, counters) {
        add_single(out, "control_writes_total", "Values written to the hardware.",
                   counters->writes);
        add_single(out, "control_write_errors_total", "Writes that the kernel refused.",
                   counters->write_errors);
        add_single(out, "drift_repairs_total", "Controls found changed and written again.",
                   counters->repairs);
    }
    ROW_EACH (view, kubelet, kubelet)
        add_single(out, "containers_tuned_late_total",
                   "Containers whose CPUs became known only after they had started.",
                   kubelet->late_grants);

    ROW_EACH (view, control, control)
        in_state[control->state]++;
    add_family(out, "controls", "Controls that Wattle manages, by state.");
    for (enum control_state state = 0; state < CONTROL_STATES; state++)
        buffer_printf(out, "wattle_controls{state=\"%s\"} %llu\n", control_state_name(state),
                      (unsigned long long)in_state[state]);
    add_pools(out, view);
    add_scaling(out, view);
}
