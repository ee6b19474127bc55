/* Shares out the energy of each package between pods, the system and idleness. */
#include "energy.h"

#include "wattle/machine/machine.h"
#include "wattle/worker/broker.h"
#include "wattle/worker/worker.h"

/* A CPU that was busy for less than this part of an interval keeps the frequency that it had. */
#define NOTABLY_BUSY 0.02

struct energy {
    struct worker *worker;
    struct sampler sampler;
    struct rows accounts;
    int64_t metered_us; /* the time of the last meter reading that was attributed */
    int64_t platform_due_ms;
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
    if (changed & ROWS(effective_profile))
        accounts_follow_profiles(view, &self->accounts);

    ROW_EACH (view, meter, meter)
        read_us = MAX(read_us, meter->at_us);
    if (read_us > self->metered_us && ROW_FIRST(view, machine)) {
        sample(self);
        attribute(view, &self->sampler.work, &self->accounts);
        self->metered_us = read_us;
    }
    if (platform_is_due) {
        platform_sample(&self->sampler, view, &self->accounts);
        self->platform_due_ms = monotonic_ms() + worker->options->energy_period_ms;
    }
    worker_publish(worker, 0, &self->accounts);
    worker_account(worker, began_us);
}

int energy_main(struct worker *worker, struct error *err)
{
    struct energy self = { .worker = worker };

    int root_fd = broker_ask(worker->broker_fd, BROKER_HOST_ROOT, 0, "");
    if (root_fd < 0)
        return error_system(err, -root_fd, "open the host's root");
    sampler_init(&self.sampler, root_fd);
    worker_read_own_output(worker, 0, &self.accounts);
    worker_demand(worker, FEATURE_NODE_PODS);

    for (;;) {
        step(&self);
        worker_finish(worker);
        worker_wait(worker, NULL, 0,
                    machine_platform_sensor(&worker->view) ? self.platform_due_ms : NEVER_MS);
    }
}
