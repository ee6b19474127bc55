/* Runs a reconciler whenever its inputs change or the time that it asked for comes. */
#include "wattle/worker/reconcile.h"

#include <sys/timerfd.h>
#include <unistd.h>

#include "wattle/worker/broker.h"
#include "wattle/worker/state_file.h"

enum {
    RETRY_MS = 500,
    BURST_PASSES = 12,
    QUIET_MS = 1000, /* without a change for this long, a pass need not wait for the rate limit */
    REST_FACTOR = 4, /* a debounced reconciler rests this many times as long as it worked */
};

struct reconciler {
    struct worker *worker;
    struct state_file state_file;
    json_t *start_data;
    int alarm_fd;
    bool must_run; /* its next pass, even if the worker has no news */
    int64_t due_ms, rest_ms;
    int64_t first_change_ms;    /* since the last pass */
    uint64_t generation;        /* of the inputs, at the latest change */
    struct ratelimit ratelimit; /* of passes that ask for new writes */
};

/* The alarm also rings when the clock is set. 0 turns it off. */
static void set_alarm(int alarm_fd, int64_t time_s)
{
    struct itimerspec when = { .it_value.tv_sec = (time_t)time_s };
    timerfd_settime(alarm_fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &when, NULL);
}

static bool alarm_rang(int alarm_fd)
{
    uint64_t rings;
    return read(alarm_fd, &rings, sizeof rings) > 0 || errno == ECANCELED;
}

/* The first object of its subjects ends a reconciler's standby. */
static int refresh_inputs(struct worker *worker, struct error *err)
{
    worker_refresh(worker);
    for (enum kind kind = 0; kind < KINDS && table_on_standby(worker->table, worker->member);
         kind++) {
        if (worker->view.of[kind].count == 0)
            continue;
        if (worker_leave_standby(worker, err) < 0)
            return -err->code;
        worker_refresh(worker);
    }
    return 0;
}

static int run_pass(struct reconciler *self, struct error *err)
{
    struct worker *worker = self->worker;
    int64_t began_us = monotonic_us();
    AUTO_ROWS struct rows out = { 0 };

    if (refresh_inputs(worker, err) < 0)
        return -err->code;
    self->due_ms = self->first_change_ms = NEVER_MS;
    self->generation = worker->generation;
    if (!(worker->has_news || self->must_run) || !worker_has(worker, ALL_ROWS))
        return 0;

    struct pass pass = {
        .options = worker->options,
        .in = &worker->view,
        .out = &out,
        .now_s = wall_clock_s(),
        .replica = worker->replica,
        .replicas = worker->replicas,
        .start_data = self->start_data,
        .last_good = self->state_file.entries,
        .next_last_good = json_object(),
    };
    worker->spec->reconcile(&pass);
    uint64_t before = worker_generation(worker, 0);
    for (unsigned output = 0; output < MAX_OUTPUTS && worker->spec->writes[output]; output++)
        if (!worker_publish(worker, output, &out))
            self->due_ms = monotonic_ms() + RETRY_MS;
    worker->has_news = false;

    /* A request may name the resourceVersion of its object, and a new one is no news. */
    self->must_run = self->due_ms != NEVER_MS || out.of[ROW_request].count > 0;
    if (worker_generation(worker, 0) != before && out.of[ROW_request].count &&
        ratelimit_next_ms(&self->ratelimit) <= monotonic_ms())
        ratelimit_take(&self->ratelimit);
    if (worker->spec->may.demand)
        worker_demand(worker, pass.demand);
    state_file_replace(&self->state_file, pass.next_last_good);
    set_alarm(self->alarm_fd, pass.again_at_s);

    uint64_t errors = 0; /* pods' errors do not count: they are their owners' to mend */
    ROW_EACH (&out, problem, problem)
        errors += problem->severity == SEVERITY_ERROR && problem->origin.kind != KIND_POD;
    table_worker_status(worker->table, worker->member)->problems = errors;

    /* After a bad edit the last good spec is in use, so it must be on disk. */
    if (errors && (worker->spec->may.ask & MAY_ASK(STATE_OPEN))) {
        worker_announce(worker);
        state_file_flush_now(&self->state_file, worker);
    }
    worker_account(worker, began_us);
    self->rest_ms = REST_FACTOR * (monotonic_us() - began_us) / 1000;
    return 0;
}

/* Sets the time of the pass that a change calls for. */
static void schedule_pass(struct reconciler *self)
{
    unsigned debounce_ms = self->worker->spec->debounce_ms;
    int64_t now_ms = monotonic_ms();

    self->first_change_ms = MIN(self->first_change_ms, now_ms);
    if (debounce_ms && !worker_stopping(self->worker))
        self->due_ms = MAX(self->first_change_ms + MAX(debounce_ms, self->rest_ms),
                           MIN(ratelimit_next_ms(&self->ratelimit), now_ms + QUIET_MS));
    else
        self->due_ms = now_ms;
}

int reconcile_main(struct worker *worker, struct error *err)
{
    bool persists = worker->spec->may.ask & MAY_ASK(STATE_OPEN);
    struct reconciler self = {
        .worker = worker,
        .state_file.save_at_ms = NEVER_MS,
        .first_change_ms = NEVER_MS,
        .ratelimit = { INT64_C(1000) * worker->spec->min_interval_ms, BURST_PASSES, 0 },
        .alarm_fd = timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC),
    };

    if (self.alarm_fd < 0)
        return error_system(err, errno, "timerfd_create");
    if (worker->spec->start && worker->spec->start(worker, &self.start_data, err) < 0)
        return -err->code;
    if (persists)
        state_file_load(&self.state_file, worker);

    for (struct pollfd alarm = { .fd = self.alarm_fd, .events = POLLIN };;) {
        bool rang = alarm.revents && alarm_rang(self.alarm_fd);
        uint64_t generation = table_input_generation(worker->table, worker->member);
        self.must_run |= rang;
        if (rang || generation != self.generation)
            schedule_pass(&self);
        self.generation = generation;
        if (monotonic_ms() >= self.due_ms && run_pass(&self, err) < 0)
            return -err->code;

        int64_t deadline_ms = self.due_ms;
        if (persists) {
            state_file_flush(&self.state_file, worker);
            deadline_ms = MIN(deadline_ms, self.state_file.save_at_ms);
        }
        if (self.due_ms == NEVER_MS)
            worker_finish(worker);
        worker_wait(worker, &alarm, 1, deadline_ms);
    }
}
