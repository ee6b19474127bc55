/* Shares out the energy of each package between pods, the system and idleness. */
#include "energy.h"

#include "wattle/machine/machine.h"
#include "wattle/worker/state_file.h"

/* A CPU that was busy for less than this part of an interval keeps the frequency that it had. */
#define NOTABLY_BUSY 0.02

enum { SAVE_FLOORS_MS = 600000 };

struct energy {
    struct worker *worker;
    struct sampler sampler;
    struct rows accounts;
    int64_t next_reading_us; /* an earlier reading of the meters is not attributed */
    int64_t platform_due_ms;
    struct state_file state_file;
    int64_t save_at_ms;
    size_t saved_measured; /* how many of the stored floors are no guess */
};

static void sample(struct energy *self)
{
    const struct rows *view = &self->worker->view;
    struct work *work = &self->sampler.work;

    sample_machine(&self->sampler, view);
    ROW_EACH (view, cpu, cpu) {
        const struct cpufreq_policy_row *policy = machine_cpufreq_policy(view, cpu->policy);
        if (!policy || cpu->id >= work->cpu_count ||
            (work->cpus[cpu->id].khz && work_busy_s(work, cpu->id) < NOTABLY_BUSY * work->length_s))
            continue;
        work->cpus[cpu->id].khz = sample_frequency_khz(
            &self->sampler, policy, cpus_has(&ROW_FIRST(view, machine)->nohz_full, cpu->id));
        table_worker_status(self->worker->table, self->worker->member)->heartbeats++;
    }
    sample_pods(&self->sampler, view);
}

static void step(struct energy *self)
{
    struct worker *worker = self->worker;
    const struct rows *view = &worker->view;
    int64_t began_us = monotonic_us(), read_us = 0;

    row_mask changed = worker_refresh(worker);
    bool platform_is_due =
        machine_platform_sensor(view) && began_us / 1000 >= self->platform_due_ms;
    if (!changed && !platform_is_due)
        return;

    /* Until `api` has listed the pods, the accounts from before a restart stay as they are. */
    if (changed & OBJECTS(NODE_POD)) {
        sampler_follow(&self->sampler, view);
        accounts_follow_pods(view, &self->accounts);
    }
    if (changed & ROWS(pool))
        accounts_follow_pools(view, &self->accounts);

    ROW_EACH (view, meter, meter)
        read_us = MAX(read_us, meter->at_us);

    /* Other workers may have the meters read more often than the accounts need. */
    if (read_us >= self->next_reading_us && ROW_FIRST(view, machine)) {
        floors_restore(self->state_file.entries, view, &self->accounts);
        sample(self);
        attribute(view, &self->sampler.work, &self->accounts);
        self->next_reading_us = read_us + 1000 * worker->options->energy_period_ms * 9 / 10;
    }
    if (platform_is_due) {
        platform_sample(&self->sampler, view, &self->accounts);
        self->platform_due_ms = monotonic_ms() + worker->options->energy_period_ms;
    }
    worker_publish(worker, 0, &self->accounts);
    worker_account(worker, began_us);
}

/* Now and then, when a guess has become a measurement, and when the agent stops. */
static void save_floors(struct energy *self)
{
    size_t measured = 0;

    ROW_EACH (&self->accounts, package_energy, package)
        measured += package->floor.is_measured;
    if (measured > self->saved_measured || monotonic_ms() >= self->save_at_ms ||
        (measured && worker_stopping(self->worker))) {
        state_file_replace(&self->state_file, floors_encode(&self->accounts));
        state_file_flush_now(&self->state_file, self->worker);
        self->save_at_ms = monotonic_ms() + SAVE_FLOORS_MS;
        self->saved_measured = measured;
    }
}

/* Its stored floors start it early. Ending it before `hardware` has spoken would erase them. */
static unsigned demand_of(const struct worker *worker)
{
    bool may_have_meters = !worker_has(worker, ROWS(meter)) || ROW_FIRST(&worker->view, meter);

    return FEATURE_NODE_PODS | (may_have_meters ? FEATURE_ENERGY : 0);
}

int energy_main(struct worker *worker, struct error *err)
{
    struct energy self = { .worker = worker,
                           .next_reading_us = 1,
                           .save_at_ms = monotonic_ms() + SAVE_FLOORS_MS };

    int root_fd = worker_open_host_root(worker, err);
    if (root_fd < 0)
        return root_fd;
    sampler_init(&self.sampler, root_fd);
    worker_read_own_output(worker, 0, &self.accounts);
    state_file_load(&self.state_file, worker);

    for (;;) {
        step(&self);
        save_floors(&self);
        worker_demand(worker, demand_of(worker));
        worker_finish(worker);
        worker_wait(worker, NULL, 0,
                    machine_platform_sensor(&worker->view) ? self.platform_due_ms : NEVER_MS);
    }
}
