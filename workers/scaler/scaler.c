/* cpuScalingPolicy: turns a signal from each pod into frequencies for `hardware` to set. */
#include <sys/epoll.h>

#include "latency.h"
#include "polling.h"
#include "wattle/worker/worker.h"

enum output {
    RANGES,
    PROBLEMS,
    LATENCIES,
};

struct signals {
    struct worker *worker;
    struct scaler scaler;
    struct polling polling;
    struct latency latency;
    int64_t renew_at_ms;
};

/* Withdraws the ranges on shutdown, or --on-exit=keep could leave a CPU at a low step. */
static void follow_plan(struct signals *self)
{
    static const struct rows nothing;
    const struct rows *view = worker_stopping(self->worker) ? &nothing : &self->worker->view;

    polling_follow_plan(&self->polling, view);
    latency_follow_plan(&self->latency, view);
    self->scaler.ranges_changed = self->scaler.problems_changed = true;
}

static void publish(struct signals *self)
{
    struct scaler *scaler = &self->scaler;
    AUTO_ROWS struct rows rows = { 0 };

    if (scaler->ranges_changed || monotonic_ms() >= self->renew_at_ms) {
        self->renew_at_ms = polling_add_ranges(&self->polling, &rows);
        latency_add_ranges(&self->latency, &rows);
        scaler->ranges_changed = !worker_publish(self->worker, RANGES, &rows);
    }
    if (scaler->problems_changed) {
        polling_add_problems(&self->polling, &rows);
        latency_add_problems(&self->latency, &rows);
        scaler->problems_changed = !worker_publish(self->worker, PROBLEMS, &rows);
    }
    if (self->latency.report_due) {
        latency_add_report(&self->latency, &rows);
        self->latency.report_due = !worker_publish(self->worker, LATENCIES, &rows);
    }
}

static int open_signals(struct signals *self, struct worker *worker, struct error *err)
{
    AUTO_ROWS struct rows earlier = { 0 };

    self->worker = worker;
    self->scaler = (struct scaler){ &worker->view, worker->broker_fd, true, true };
    self->polling = (struct polling){ &self->scaler, .epoll_fd = epoll_create1(EPOLL_CLOEXEC) };
    if (self->polling.epoll_fd < 0)
        return error_system(err, errno, "epoll_create1");

    int root_fd = worker_open_host_root(worker, err);
    if (root_fd < 0)
        return root_fd;
    worker_read_own_output(worker, LATENCIES, &earlier);
    return latency_open(&self->latency, &self->scaler, root_fd, ROW_COUNT(&earlier, latency) > 0,
                        err);
}

int scaler_main(struct worker *worker, struct error *err)
{
    struct signals self = { 0 };

    if (open_signals(&self, worker, err) < 0)
        return -err->code;

    for (struct pollfd fds[] = { { self.polling.epoll_fd, POLLIN, 0 }, { -1, POLLIN, 0 } };;) {
        int64_t began_us = monotonic_us();

        if (worker_refresh(worker) & ~ROWS(range))
            follow_plan(&self);
        int64_t polling_ms = polling_run(&self.polling, fds[0].revents);
        int64_t latency_ms = latency_run(&self.latency, &fds[1].fd);
        publish(&self);
        worker_account(worker, began_us);
        worker_finish(worker);
        worker_wait(worker, fds, COUNT_OF(fds), MIN(self.renew_at_ms, MIN(polling_ms, latency_ms)));
    }
}
