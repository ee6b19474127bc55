/* cpuScalingPolicy: asks DPDK pods how busy they are, and `hardware` for frequencies to match. */
#include "scaler.h"

#include <stdlib.h>
#include <sys/epoll.h>

#include "wattle/model/pod.h"
#include "wattle/worker/worker.h"

enum output {
    RANGES,
    PROBLEMS,
};

enum {
    EVENTS_AT_ONCE = 64,

    /* If this worker stalls, its ranges expire, and their CPUs go to the fallback frequency. */
    RENEWAL_MS = 1000,
    RANGE_LIFETIME_MS = 2000,
};

/* Each pod is allocated by itself, because epoll holds a pointer to it. */
struct pods {
    struct scaled_pod **items;
    size_t count;
};

static struct scaled_pod *find_pod(const struct pods *pods, const char *uid)
{
    for (size_t i = pods->count; i-- > 0;)
        if (text_equal(pods->items[i]->origin.uid, uid))
            return pods->items[i];
    return NULL;
}

static struct scaled_pod *add_pod(struct pods *pods, const struct origin *origin)
{
    struct scaled_pod *pod = xcalloc(1, sizeof *pod);

    pod->origin = *origin;
    pod->telemetry.fd = -1;
    pod->last_usage_ms = monotonic_ms();
    pods->items = check_alloc(
        reallocarray((void *)pods->items, pods->count + 1, sizeof(struct scaled_pod *)));
    return pods->items[pods->count++] = pod;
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

static void follow_plan(struct scaler *scaler, struct pods *pods, bool stopping)
{
    static const struct rows nothing;
    const struct rows *view = stopping ? &nothing : scaler->view;
    size_t kept = 0;

    ROW_EACH (view, scaled, row)
        if (!find_pod(pods, row->pod.uid))
            add_pod(pods, &row->pod);
    for (size_t i = 0; i < pods->count; i++) {
        struct scaled_pod *pod = pods->items[i];
        update_cpus(pod, view);
        if (pod->cpu_count) {
            pods->items[kept++] = pod;
            continue;
        }
        pod_disconnect(scaler, pod);
        free(pod);
    }
    pods->count = kept;
    scaler->ranges_changed = scaler->problems_changed = true;
}

static bool publish_ranges(struct worker *worker, const struct pods *pods, int64_t expires_ms)
{
    AUTO_ROWS struct rows rows = { 0 };

    for (size_t i = 0; i < pods->count; i++) {
        const struct scaled_pod *pod = pods->items[i];
        for (const struct scaled_cpu *cpu = pod->cpus; cpu < pod->cpus + pod->cpu_count; cpu++) {
            if (cpu->khz == 0)
                continue;
            struct range_row *range = ROW_ADD(&rows, range);
            range->expires_ms = expires_ms;
            cpus_add(&range->cpus, cpu->row.cpu);
            range->min_khz = range->max_khz = cpu->khz;
            range->source = RANGE_SCALER;
            TEXT_COPY(range->author, "cpuScalingPolicy");
        }
    }
    return worker_publish(worker, RANGES, &rows);
}

static bool publish_problems(struct worker *worker, const struct pods *pods)
{
    AUTO_ROWS struct rows rows = { 0 };

    for (size_t i = 0; i < pods->count; i++) {
        const struct scaled_pod *pod = pods->items[i];
        if (*pod->warning) {
            struct problem_row *problem =
                problem_add(&rows, &pod->origin, SEVERITY_WARNING, "%s", pod->warning);
            TEXT_COPY(problem->reason, "NoTelemetry");
        }
    }
    return worker_publish(worker, PROBLEMS, &rows);
}

/* Returns when there will next be something to do. */
static int64_t poll_pods(struct scaler *scaler, const struct pods *pods, bool readable)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    int count = readable ? epoll_wait(scaler->epoll_fd, events, EVENTS_AT_ONCE, 0) : 0;
    int64_t now_ms = monotonic_ms(), due_ms = NEVER_MS;

    for (int i = 0; i < count; i++)
        pod_poll(scaler, events[i].data.ptr, true, now_ms);
    for (size_t i = 0; i < pods->count; i++) {
        if (now_ms >= pods->items[i]->due_ms)
            pod_poll(scaler, pods->items[i], false, now_ms);
        due_ms = MIN(due_ms, pods->items[i]->due_ms);
    }
    return due_ms;
}

int scaler_main(struct worker *worker, struct error *err)
{
    struct scaler scaler = { &worker->view, worker->broker_fd, epoll_create1(EPOLL_CLOEXEC), true,
                             true };
    struct pods pods = { 0 };
    int64_t renewed_ms = 0;

    if (scaler.epoll_fd < 0)
        return error_system(err, errno, "epoll_create1");

    for (struct pollfd sockets = { scaler.epoll_fd, POLLIN, 0 };;) {
        int64_t began_us = monotonic_us();

        /* Withdraw the ranges on shutdown, or --on-exit=keep could leave a CPU at a low step. */
        if (worker_refresh(worker))
            follow_plan(&scaler, &pods, worker_stopping(worker));
        int64_t due_ms = poll_pods(&scaler, &pods, sockets.revents);
        if (scaler.ranges_changed || monotonic_ms() >= renewed_ms + RENEWAL_MS) {
            renewed_ms = monotonic_ms();
            scaler.ranges_changed = !publish_ranges(worker, &pods, renewed_ms + RANGE_LIFETIME_MS);
        }
        scaler.problems_changed = scaler.problems_changed && !publish_problems(worker, &pods);
        worker_account(worker, began_us);
        worker_finish(worker);
        worker_wait(worker, &sockets, 1, MIN(due_ms, renewed_ms + RENEWAL_MS));
    }
}
