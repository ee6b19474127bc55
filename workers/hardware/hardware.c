/* The only writer of sysfs and MSRs: plans from the table, and keeps the machine at that plan. */
#include <sys/stat.h>

#include "limits.h"
#include "meter.h"
#include "tuner.h"
#include "wattle/base/log.h"
#include "wattle/worker/worker.h"

enum output {
    MACHINE,
    RESULTS,
    CONTROLS,
    METERS,
    LIMITS,
};

enum {
    READ_BACK_MS = 9800,
    RECONCILER_WAIT_MS = 250, /* for a reconciler that is still working on the same change */
    RETRY_MS = 500,
    SHORTEST_METER_MS = 50,
};

struct hardware {
    struct worker *worker;
    struct tuner tuner;

    struct plan plan; /* points into the worker's view */
    bool planned, outdated;
    bool has_shares_alone; /* until it is `planned`, the plan has only a budget's limits */
    bool awaits_shares;    /* and so has frozen the power limits */
    bool machine_unpublished, results_unpublished;
    int64_t read_back_at_ms;

    struct rows meters;
    int64_t metered_ms;
    int meter_failure;
    struct buffer writable; /* the inodes of the directories that the sandbox lets it write in */
    bool is_shut_out;       /* a driver has made another such directory since */
};

/*
 * One edit may pass through several reconcilers. Planning in between would be right for an
 * instant and then undone, so wait for the rest; but not for long, since one may be stuck.
 */
static void await_reconcilers(struct hardware *self)
{
    struct worker *worker = self->worker;

    for (int64_t give_up_ms = monotonic_ms() + RECONCILER_WAIT_MS;
         worker_has(worker, INTENT_ROWS) && !worker_inputs_settled(worker, INTENT_ROWS) &&
         monotonic_ms() < give_up_ms;) {
        worker_wait(worker, NULL, 0, monotonic_ms() + 1);
        worker_refresh(worker);
    }
}

/* A limit is never lifted because its worker has yet to speak. */
static bool awaits_shares(const struct worker *worker)
{
    return (table_features(worker->table) & FEATURE_BUDGET) &&
           ROW_COUNT(&worker->view, package_share) == 0;
}

/* The first shares of a run raise no limit. Later ones could lift one that the intent has. */
static void plan_first_shares(struct hardware *self)
{
    const struct package_share_row *share = ROW_FIRST(&self->worker->view, package_share);

    if (self->has_shares_alone || !share || share->watts == 0)
        return;
    plan_shares_alone(&self->tuner.machine, &self->worker->view, &self->plan);
    self->has_shares_alone = true;
}

static void replan(struct hardware *self)
{
    static const char *const messages[PHASES] = {
        [PHASE_APPLIED] = "applying the plan",
        [PHASE_HOLDING] = "pods may hold CPUs; all are left alone until the kubelet says which",
        [PHASE_RELEASED] = "restoring the originals: this node is not selected",
    };
    enum phase before = self->planned ? self->plan.phase : PHASES;

    await_reconcilers(self);
    if (!worker_has(self->worker, INTENT_ROWS) && !worker_restoring(self->worker)) {
        plan_first_shares(self);
        return;
    }
    plan_make(&self->tuner.machine, &self->worker->view, &self->plan);
    self->awaits_shares = awaits_shares(self->worker);
    self->plan.frozen_kinds = self->awaits_shares ? LONG_TERM_CONTROLS : 0;
    ROW_EACH (&self->worker->view, observed, observed)
        memcpy(&ROW_ADD(&self->plan.rows, applied)->origin, &observed->origin,
               sizeof observed->origin);
    self->planned = true;
    self->outdated = false;
    if (self->plan.phase != before)
        log_info("%s", worker_restoring(self->worker) ? "restoring the originals"
                                                      : messages[self->plan.phase]);
}

/* Applies new ranges. False if a full tuner_apply() is needed. Results wait for the read-back. */
static bool follow_ranges(struct hardware *self, bool busy)
{
    int64_t began_us = monotonic_us();

    plan_narrow(&self->tuner.machine, &self->worker->view, &self->plan);
    if (busy || !tuner_step(&self->tuner, &self->plan, began_us / 1000))
        return false;
    worker_account(self->worker, began_us);
    return true;
}

/* The plan's own rows, which are many, are encoded where they lie. Only problems come from both. */
static bool publish_with_plan(struct hardware *self, enum output output, const struct rows *report)
{
    row_mask types = self->worker->spec->writes[output];
    AUTO_BUFFER struct buffer bytes = { 0 };

    rows_encode(&self->plan.rows, types & ~ROWS(problem), &bytes);
    rows_encode(report, types, &bytes);
    return worker_publish_bytes(self->worker, output, &bytes);
}

static bool publish_results(struct hardware *self)
{
    AUTO_ROWS struct rows report = { 0 };

    rows_append(&report, &self->plan.rows, ROWS(problem));
    tuner_report(&self->tuner, &self->plan, &report);
    tuner_report_late_pods(&self->tuner, &self->plan, &report);
    meters_report_interrupts(&self->tuner.machine, &self->plan, &report);
    bool published = publish_with_plan(self, RESULTS, &report);
    return publish_with_plan(self, CONTROLS, &report) && published;
}

static void note_writable(const char *path, void *context)
{
    struct hardware *self = context;
    struct stat directory;

    if (fstatat(self->tuner.host.root_fd, path, &directory, 0) < 0)
        return;
    BUFFER_EACH (&self->writable, const ino_t, known)
        if (*known == directory.st_ino)
            return;
    buffer_add(&self->writable, &directory.st_ino, sizeof(ino_t));
}

/* Landlock binds a rule to an inode, so only a new process can write in a new directory. */
static bool find_new_writable(struct hardware *self)
{
    size_t before = self->writable.length;

    backends_each_writable(self->worker->options, self->tuner.host.root_fd, note_writable, self);
    return self->writable.length > before;
}

/* Returns when there will next be something to do. */
static int64_t step(struct hardware *self)
{
    struct worker *worker = self->worker;
    struct tuner *tuner = &self->tuner;
    bool read_back = monotonic_ms() >= self->read_back_at_ms;

    row_mask changed = worker_refresh(worker);
    changed |= rows_expire(&worker->view, monotonic_ms());
    self->outdated |= (changed & ~ROWS(range)) || (self->awaits_shares && !awaits_shares(worker));
    tuner_notice_writes(tuner, monotonic_ms());

    if (read_back)
        self->read_back_at_ms = monotonic_ms() + READ_BACK_MS;
    if ((read_back || tuner->needs_rediscovery || (self->outdated && self->planned)) &&
        tuner_rediscover(tuner, read_back)) {
        self->outdated = self->machine_unpublished = true;
        if ((self->is_shut_out = find_new_writable(self)))
            return 0;
    } else if (read_back && !self->outdated) {
        read_back =
            !tuner_no_drift(tuner) || (self->planned && tuner_find_overrides(tuner, &self->plan));
    }
    if (self->machine_unpublished)
        self->machine_unpublished = !worker_publish(worker, MACHINE, &tuner->machine);

    bool busy = self->outdated || read_back || self->results_unpublished ||
                monotonic_ms() >= tuner_due_ms(tuner);
    if (self->outdated)
        replan(self);
    else if (changed)
        busy = !follow_ranges(self, busy);

    if ((self->planned || self->has_shares_alone) && busy) {
        int64_t began_us = monotonic_us();
        tuner_apply(tuner, &self->plan, read_back, monotonic_ms());
        self->results_unpublished = self->planned && !publish_results(self);
        worker_account(worker, began_us);
    }
    const struct config_row *config = ROW_FIRST(&worker->view, config);
    table_worker_status(worker->table, worker->member)->node_released =
        self->planned && config && !config->selected && tuner->count == 0;
    if (!worker_restoring(worker) || tuner_unfinished(tuner) == 0)
        worker_finish(worker);

    if (tuner->needs_rediscovery)
        return 0;

    int64_t due_ms = MIN(tuner_due_ms(tuner), rows_expiry_ms(&worker->view));
    if (self->machine_unpublished || self->results_unpublished)
        return MIN(monotonic_ms() + RETRY_MS, due_ms);
    return MIN(self->read_back_at_ms, due_ms);
}

static int64_t meter_period_ms(const struct worker *worker)
{
    int64_t period_ms = worker->options->energy_period_ms;

    ROW_EACH (&worker->view, meter_period, wanted)
        period_ms = MIN(period_ms, (int64_t)MAX(wanted->period_ms, (uint32_t)SHORTEST_METER_MS));
    return period_ms;
}

/* Samples the energy counters if that is due, and returns the time of the next sample. */
static int64_t meter(struct hardware *self)
{
    const struct rows *machine = &self->tuner.machine;
    int64_t period_ms = meter_period_ms(self->worker);
    struct error err;

    if (ROW_COUNT(machine, package) + ROW_COUNT(&self->meters, meter) == 0) {
        worker_publish(self->worker, METERS, &self->meters);
        return NEVER_MS;
    }
    if (self->metered_ms && monotonic_ms() < self->metered_ms + period_ms)
        return self->metered_ms + period_ms;

    int failure = meters_sample(&self->tuner, &self->meters, &err);
    if (failure && failure != self->meter_failure)
        log_warning("cannot %s", err.text);
    self->meter_failure = failure;
    worker_publish(self->worker, METERS, &self->meters);
    self->metered_ms = monotonic_ms();
    return self->metered_ms + period_ms;
}

static void publish_limits(struct hardware *self)
{
    AUTO_ROWS struct rows rows = { 0 };

    limits_report(&self->tuner, &self->plan, &rows);
    worker_publish(self->worker, LIMITS, &rows);
}

/* After a restart, the workers that follow the plan are kept until there is one. */
static void demand_features(struct hardware *self)
{
    const struct rows *planned = &self->plan.rows;
    unsigned demand = table_features(self->worker->table) & (FEATURE_SCALER | FEATURE_SHEDDER);

    if (self->planned)
        demand =
            (ROW_FIRST(planned, scaled) || ROW_FIRST(planned, latency_goal) ? FEATURE_SCALER : 0) |
            (ROW_FIRST(planned, sheddable) ? FEATURE_SHEDDER : 0);
    if (ROW_COUNT(&self->meters, meter) || machine_platform_sensor(&self->tuner.machine))
        demand |= FEATURE_ENERGY;
    worker_demand(self->worker, demand);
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
    worker_read_own_output(worker, CONTROLS, &earlier);
    int result = tuner_open(&self.tuner, worker->options, &earlier, err);
    rows_free(&earlier);
    if (result < 0)
        return result;
    self.tuner.watches_writes = true;

    const struct machine_row *machine = ROW_FIRST(&self.tuner.machine, machine);
    if (machine->max_khz)
        log_info("%u CPUs, %s-%s MHz, driver %s", cpus_count(&machine->online),
                 text_mhz(machine->min_khz).text, text_mhz(machine->max_khz).text, machine->driver);
    else
        log_warning("%u CPUs and no cpufreq driver: frequencies cannot be set here",
                    cpus_count(&machine->online));
    if (ROW_COUNT(&self.tuner.machine, package) == 0)
        log_info("this machine has no RAPL counters and no power sensors for its CPUs, so their "
                 "energy is not metered");

    worker_read_own_output(worker, METERS, &self.meters);
    find_new_writable(&self);
    while (!self.is_shut_out) {
        int64_t step_at_ms = step(&self);
        publish_limits(&self);
        worker_announce(worker);
        int64_t meter_at_ms = meter(&self);
        demand_features(&self);
        worker_wait(worker, &(struct pollfd){ self.tuner.inotify_fd, .events = POLLIN }, 1,
                    MIN(step_at_ms, meter_at_ms));
    }
    return error_set(err, ESTALE, "a power driver has been loaded; starting again to use it");
}
