/*
 * The `runtime` worker: gives each container the CPUs that `topology` has decided on, through CRI,
 * and its own again when that ends. This file lists the containers and drives their updates.
 */
#include "runtime.h"

#include "report.h"
#include "wattle/model/pod.h"

_Static_assert(MAX_UPDATES + 1 < BUS_MAX_OTHER_FDS, "worker_wait() must take all the calls");

/* The kubelet's own limit. A pod's author can inflate a listing with container hooks. */
enum { MAX_REPLY_BYTES = 16 << 20 };

static void schedule(struct runtime *self, bool failed)
{
    const struct worker *worker = self->worker;
    int64_t pause_ms = pod_poll_interval_ms(&worker->view, monotonic_ms() - self->pods_changed_ms,
                                            worker->options->runtime_sync_ms);

    self->failures = failed ? self->failures + 1 : 0;
    if (failed)
        pause_ms = MIN(pause_ms, backoff_ms(self->failures - 1, FIRST_RETRY_MS, LAST_RETRY_MS));
    self->due_ms = monotonic_ms() + pause_ms;
}

static void end_listing(struct runtime *self, struct error *err)
{
    self->listed = !err;
    if (err) {
        error_wrap(err, "list the containers at %s", self->worker->options->runtime_endpoint);
        self->failure = *err;
    }
    schedule(self, !self->listed);
}

/* Returns whether there is a new listing. */
static bool collect_listing(struct runtime *self)
{
    AUTO_BUFFER struct buffer reply = { 0 };
    struct error err;

    int result = grpc_peer_poll(&self->listing, &reply, &err);
    if (result == 0)
        return false;

    AUTO_MESSAGE Cri__Listing *listing =
        result > 0 ? grpc_unpack(&cri__listing__descriptor, &reply) : NULL;
    if (listing) {
        containers_replace(&self->updater.containers, listing);
        containers_note_answers(&self->updater.containers, &self->worker->view);
    } else if (result > 0) {
        error_set(&err, EBADMSG, "its answer cannot be decoded");
    }
    end_listing(self, listing ? NULL : &err);
    return listing != NULL;
}

static void start_listing(struct runtime *self)
{
    struct error err;

    self->inputs_changed = false;
    if (self->task == TASK_NONE || self->task == TASK_SAVE_STATE) {
        self->listed = false;
        schedule(self, self->task == TASK_SAVE_STATE);
        error_set(&self->failure, EIO, "write to %s, without which the pins might never be undone",
                  self->worker->options->state_dir);
    } else if (grpc_peer_start(&self->listing, RUNTIME_SERVICE "ListContainers", NULL, &err)) {
        end_listing(self, &err);
    }
}

static void report(struct runtime *self)
{
    const struct rows *view = &self->worker->view;
    AUTO_ROWS struct rows rows = { 0 };

    if (self->failures > TOLERATED_FAILURES) {
        problem_add(&rows, &worker_settings(self->worker)->origin, SEVERITY_ERROR,
                    "topology.pinning: cannot %s", self->failure.text);
        if (self->task == TASK_SAVE_STATE)
            report_waiting_pods(view, "the agent cannot write to its state directory", &rows);
    } else {
        report_failed_updates(&self->updater.containers, view, &rows);
    }
    if (self->task == TASK_PIN && worker_settings(self->worker)->nri == NRI_PLACE)
        report_placed_late(&self->updater.containers, view, &rows);
    worker_publish(self->worker, 0, &rows);
}

/* Returns when there will next be something to do, unless a call ends first. */
static int64_t step(struct runtime *self)
{
    struct worker *worker = self->worker;
    row_mask changed = worker_refresh(worker);
    bool due = !self->listing.stream && monotonic_ms() >= self->due_ms;
    int64_t began_us = monotonic_us();

    if (changed & OBJECTS(NODE_POD))
        self->pods_changed_ms = monotonic_ms();
    self->inputs_changed |= changed != 0;
    self->updater.is_queued = worker_settings(worker)->nri != NRI_OFF;
    updater_collect(&self->updater);
    if (collect_listing(self) || changed || due)
        goals_update(self);
    if (!self->listing.stream && (self->inputs_changed || due)) {
        start_listing(self);
        worker_account(worker, began_us);
    }

    int64_t retry_at_ms = self->listed ? updater_send(&self->updater) : NEVER_MS;
    if (self->task == TASK_UNDO && self->listed && goals_advance_undo(self))
        goals_update(self);
    report(self);

    /* A stopping agent waits for an undo. */
    bool busy = self->listing.stream || updater_is_busy(&self->updater);
    if (!busy && !(goals_undo_is_pending(self) && worker_stopping(worker)))
        worker_finish(worker);
    return MIN(retry_at_ms,
               self->listing.stream ? grpc_peer_deadline_ms(&self->listing) : self->due_ms);
}

int runtime_main(struct worker *worker, struct error *err)
{
    const struct grpc_peer cri = { worker->broker_fd, BROKER_RUNTIME, CALL_TIMEOUT_MS,
                                   .reply_limit_bytes = MAX_REPLY_BYTES };
    struct runtime self = { .worker = worker, .listing = cri };

    (void)err;
    for (size_t i = 0; i < MAX_UPDATES; i++)
        self.updater.updates[i].call = cri;
    goals_load_state(&self);
    for (;;) {
        struct pollfd fds[MAX_UPDATES + 1];
        int64_t deadline_ms = step(&self);
        size_t count = updater_pollfds(&self.updater, fds, &deadline_ms);
        if (self.listing.stream)
            fds[count++] = grpc_pollfd(self.listing.channel);
        worker_wait(worker, fds, count, deadline_ms);
    }
}
