/* The DPDK pods that the plan has scaled CPUs for, and their ranges. */
#include "polling.h"

#include <stdlib.h>
#include <sys/epoll.h>

#include "wattle/model/pod.h"

enum {
    EVENTS_AT_ONCE = 64,

    /* If this worker stalls, its ranges expire, and their CPUs go to the fallback frequency. */
    RENEWAL_MS = 1000,
    RANGE_LIFETIME_MS = 2000,
};

static struct scaled_pod *find_pod(const struct polling *polling, const char *uid)
{
    for (size_t i = polling->count; i-- > 0;)
        if (text_equal(polling->pods[i]->origin.uid, uid))
            return polling->pods[i];
    return NULL;
}

static struct scaled_pod *add_pod(struct polling *polling, const struct origin *origin)
{
    struct scaled_pod *pod = xcalloc(1, sizeof *pod);

    pod->origin = *origin;
    pod->telemetry.fd = -1;
    pod->last_usage_ms = monotonic_ms();
    polling->pods = check_alloc(
        reallocarray((void *)polling->pods, polling->count + 1, sizeof(struct scaled_pod *)));
    return polling->pods[polling->count++] = pod;
}

/* A CPU goes on from where it was, unless its range has changed. */
static void carry_over(const struct scaled_cpu *before, struct scaled_cpu *cpu)
{
    const struct scaled_row *was = &before->row, *row = &cpu->row;

    if (was->cpu != row->cpu || was->min_khz != row->min_khz || was->max_khz != row->max_khz)
        return;
    cpu->khz = before->khz;
    cpu->measured_ms = before->measured_ms;
    if (was->scaling.cooldown_ms == row->scaling.cooldown_ms)
        cpu->cooldown_until_ms = before->cooldown_until_ms;
}

static void update_cpus(struct scaled_pod *pod, const struct rows *view)
{
    AUTO_FREE struct scaled_cpu *before = pod->cpus;
    size_t before_count = pod->cpu_count;
    const json_t *json = NULL;

    OBJECT_EACH (view, KIND_POD, object)
        if (text_equal(object->uid, pod->origin.uid))
            json = object->json;
    TEXT_COPY(pod->local_uid, json ? pod_local_uid(json) : pod->origin.uid);

    pod->cpus = NULL;
    pod->cpu_count = 0;
    pod->cpu_ids = (struct cpus){ 0 };
    ROW_EACH (view, scaled, row) {
        if (!text_equal(row->pod.uid, pod->origin.uid))
            continue;
        pod->cpus = check_alloc(reallocarray(pod->cpus, pod->cpu_count + 1, sizeof *pod->cpus));
        struct scaled_cpu *cpu = &pod->cpus[pod->cpu_count++];
        *cpu = (struct scaled_cpu){ .row = *row };
        for (size_t i = 0; i < before_count; i++)
            carry_over(&before[i], cpu);
        cpus_add(&pod->cpu_ids, row->cpu);
        pod->started |= *pod_container_id(json, row->container) != '\0';
    }
}

void polling_follow_plan(struct polling *polling, const struct rows *view)
{
    size_t kept = 0;

    ROW_EACH (view, scaled, row)
        if (!find_pod(polling, row->pod.uid))
            add_pod(polling, &row->pod);
    for (size_t i = 0; i < polling->count; i++) {
        struct scaled_pod *pod = polling->pods[i];
        update_cpus(pod, view);
        if (pod->cpu_count) {
            polling->pods[kept++] = pod;
            continue;
        }
        pod_disconnect(polling, pod);
        free(pod);
    }
    polling->count = kept;
}

int64_t polling_run(struct polling *polling, bool readable)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    int count = readable ? epoll_wait(polling->epoll_fd, events, EVENTS_AT_ONCE, 0) : 0;
    int64_t now_ms = monotonic_ms(), due_ms = NEVER_MS;

    for (int i = 0; i < count; i++)
        pod_poll(polling, events[i].data.ptr, true, now_ms);
    for (size_t i = 0; i < polling->count; i++) {
        if (now_ms >= polling->pods[i]->due_ms)
            pod_poll(polling, polling->pods[i], false, now_ms);
        due_ms = MIN(due_ms, polling->pods[i]->due_ms);
    }
    return due_ms;
}

int64_t polling_add_ranges(const struct polling *polling, struct rows *out)
{
    int64_t now_ms = monotonic_ms();

    for (size_t i = 0; i < polling->count; i++) {
        const struct scaled_pod *pod = polling->pods[i];
        for (const struct scaled_cpu *cpu = pod->cpus; cpu < pod->cpus + pod->cpu_count; cpu++) {
            if (cpu->khz == 0)
                continue;
            struct range_row *range = ROW_ADD(out, range);
            range->expires_ms = now_ms + RANGE_LIFETIME_MS;
            cpus_add(&range->cpus, cpu->row.cpu);
            range->min_khz = range->max_khz = cpu->khz;
            range->source = RANGE_SCALER;
            TEXT_COPY(range->author, "cpuScalingPolicy");
        }
    }
    return polling->count ? now_ms + RENEWAL_MS : NEVER_MS;
}

void polling_add_problems(const struct polling *polling, struct rows *out)
{
    for (size_t i = 0; i < polling->count; i++)
        warning_report(&polling->pods[i]->warning, &polling->pods[i]->origin, out);
}
