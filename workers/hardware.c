/* The only writer of sysfs and MSRs: plans from the table, and keeps the machine at that plan. */
#include "wattle/log.h"
#include "wattle/tuner.h"
#include "wattle/worker.h"

enum output {
    MACHINE,
    RESULTS,
    CONTROLS,
};

enum {
    READ_BACK_MS = 3 * HEARTBEAT_MS,
    PATIENCE_MS = 250, /* with a reconciler that is still working on the same change */
    RETRY_MS = 500,
};

struct hardware {
    struct worker *worker;
    struct tuner tuner;
    struct plan plan; /* points into the worker's view */
    bool planned, outdated;
    bool machine_unpublished, results_unpublished;
    int64_t read_back_at_ms;
};

static bool restoring(const struct worker *worker)
{
    const struct lifecycle_row *lifecycle = ROW_FIRST(&worker->view, lifecycle);
    return lifecycle && lifecycle->restoring;
}

/*
 * One edit may pass through several reconcilers. Planning in between would be right for an
 * instant and then undone, so wait for the rest; but not for long, since one may be stuck.
 */
static void await_reconcilers(struct hardware *self)
{
    struct worker *worker = self->worker;

    for (int64_t give_up_ms = monotonic_ms() + PATIENCE_MS;
         worker_has(worker, INTENT_ROWS) && !worker_inputs_settled(worker, INTENT_ROWS) &&
         monotonic_ms() < give_up_ms;) {
        worker_wait(worker, NULL, 0, monotonic_ms() + 1);
        worker_refresh(worker);
    }
}

static void replan(struct hardware *self)
{
    static const char *const news[PHASES] = {
        [PHASE_APPLIED] = "applying the plan",
        [PHASE_HOLDING] = "pods ask for profiles; CPUs are left alone until the kubelet answers",
        [PHASE_RELEASED] = "restoring the originals: this node is not selected",
    };
    enum phase before = self->planned ? self->plan.phase : PHASES;

    await_reconcilers(self);
    if (!worker_has(self->worker, INTENT_ROWS) && !restoring(self->worker))
        return;
    plan_make(&self->tuner.machine, &self->worker->view, &self->plan);
    self->planned = true;
    self->outdated = false;
    if (self->plan.phase != before)
        log_info("%s",
                 restoring(self->worker) ? "restoring the originals" : news[self->plan.phase]);
}

static bool publish_results(struct hardware *self)
{
    AUTO_ROWS struct rows results = { 0 };

    rows_append(&results, &self->plan.rows, ALL_ROWS);
    tuner_report(&self->tuner, &self->plan, &results);
    bool published = worker_publish(self->worker, RESULTS, &results);
    return worker_publish(self->worker, CONTROLS, &results) && published;
}

/* Returns when there will next be something to do. */
static int64_t step(struct hardware *self)
{
    struct worker *worker = self->worker;
    struct tuner *tuner = &self->tuner;
    bool read_back = monotonic_ms() >= self->read_back_at_ms;

    if (read_back)
        self->read_back_at_ms = monotonic_ms() + READ_BACK_MS;
    if ((read_back || tuner->machine_doubtful) && tuner_rediscover(tuner))
        self->outdated = self->machine_unpublished = true;
    if (self->machine_unpublished)
        self->machine_unpublished = !worker_publish(worker, MACHINE, &tuner->machine);

    self->outdated |= worker_refresh(worker) != 0;
    bool busy = self->outdated || read_back || self->results_unpublished ||
                monotonic_ms() >= tuner_due_ms(tuner);
    if (self->outdated)
        replan(self);

    if (self->planned && busy) {
        int64_t began_us = monotonic_us();
        tuner_apply(tuner, &self->plan, read_back, monotonic_ms());
        self->results_unpublished = !publish_results(self);
        worker_account(worker, began_us);
    }
    const struct config_row *config = ROW_FIRST(&worker->view, config);
    table_pulse(worker->table, worker->member)->retired =
        self->planned && config && !config->selected && tuner->count == 0;
    if (!restoring(worker) || tuner_unfinished(tuner) == 0)
        worker_finish(worker);

    if (tuner->machine_doubtful)
        return 0;
    if (self->machine_unpublished || self->results_unpublished)
        return LESSER(monotonic_ms() + RETRY_MS, tuner_due_ms(tuner));
    return LESSER(self->read_back_at_ms, tuner_due_ms(tuner));
}

int hardware_main(struct worker *worker, struct error *err)
{
    struct hardware self = {
        .worker = worker,
        .outdated = true,
        .machine_unpublished = true,
        .read_back_at_ms = monotonic_ms() + READ_BACK_MS,
    };

    struct rows earlier = { 0 };
    worker_recall(worker, CONTROLS, &earlier);
    int result = tuner_open(&self.tuner, worker->options, &earlier, err);
    rows_free(&earlier);
    if (result < 0)
        return result;

    const struct machine_row *machine = ROW_FIRST(&self.tuner.machine, machine);
    if (machine->max_khz)
        log_info("%u CPUs, %s-%s MHz, driver %s", cpus_count(&machine->online),
                 text_mhz(machine->min_khz).text, text_mhz(machine->max_khz).text, machine->driver);
    else
        log_warning("%u CPUs and no cpufreq driver: frequencies cannot be set here",
                    cpus_count(&machine->online));

    for (;;)
        worker_wait(worker, NULL, 0, step(&self));
}
