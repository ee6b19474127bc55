/* The series on latency targets. */
#include "metrics.h"
#include "wattle/plan/plan.h"

static void add_states(struct buffer *out, const struct rows *view)
{
    struct family family = { out, "latency_pods", "Pods with a latency target, by state.", false };
    size_t counts[LATENCY_STATES] = { 0 };
    char labels[LABEL_BYTES];

    ROW_EACH (view, latency, row)
        counts[row->state]++;
    for (enum latency_state state = 0; state < LATENCY_STATES; state++) {
        TEXT_PRINT(labels, "state=\"%s\"", latency_state_name(state));
        add_sample(&family, labels, (double)counts[state]);
    }
}

/* A pod has a row for each of its containers with a target. The first stands for the pod. */
static bool repeats_a_pod(const struct rows *view, const struct latency_row *row)
{
    for (const struct latency_row *earlier = ROW_FIRST(view, latency); earlier < row; earlier++)
        if (origin_same(&earlier->pod, &row->pod))
            return true;
    return false;
}

void add_latency(struct buffer *out, const struct rows *view, bool name_pods)
{
    static const struct {
        const char *name, *help;
        size_t offset;
        double scale;
    } figures[] = {
        { "pod_latency_target_seconds", "The pod's latency target.",
          offsetof(struct latency_row, target_us), 1e-6 },
        { "pod_latency_seconds", "The target's quantile in the last periods, from the buckets.",
          offsetof(struct latency_row, measured_us), 1e-6 },
        { "pod_latency_ceiling_hertz", "The frequency ceiling that the pod needs for its target.",
          offsetof(struct latency_row, ceiling_khz), 1e3 },
    };
    AUTO_BUFFER struct buffer labels = { 0 };

    if (ROW_COUNT(view, latency))
        add_states(out, view);
    for (size_t i = 0; name_pods && i < COUNT_OF(figures); i++) {
        struct family family = { out, figures[i].name, figures[i].help, false };
        ROW_EACH (view, latency, row) {
            uint32_t value = *(const uint32_t *)((const char *)row + figures[i].offset);
            if (value == 0 || repeats_a_pod(view, row))
                continue;
            buffer_clear(&labels);
            add_label(&labels, "namespace", row->pod.namespace);
            add_label(&labels, "pod", row->pod.name);
            add_sample(&family, labels.data, value * figures[i].scale);
        }
    }
}
