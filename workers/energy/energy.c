/* Shares out the energy of each package between pods, the system and idleness. */
#include "energy.h"

#include "wattle/broker.h"
#include "wattle/machine.h"
#include "wattle/worker.h"

/* A CPU that was busy for less than this part of an interval keeps the frequency that it had. */
#define NOTABLY_BUSY 0.02

struct energy {
    struct worker *worker;
    struct sampler sampler;
    struct rows books;
    int64_t sampled_us; /* the time of the meters' reading that the books have caught up with */
};

static void sample_frequencies(struct energy *self, double interval_s)
{
    const struct rows *view = &self->worker->view;
    struct work *work = &self->sampler.work;

    ROW_EACH (view, cpu, cpu) {
        const struct policy_row *policy = machine_policy(view, cpu->policy);
        if (!policy || cpu->id >= work->cpu_count ||
            (work->khz[cpu->id] && work->busy_s[cpu->id] < NOTABLY_BUSY * interval_s))
            continue;
        work->khz[cpu->id] = sample_frequency_khz(self->sampler.root_fd, policy);
        table_pulse(self->worker->table, self->worker->member)->beats++;
    }
}

static void step(struct energy *self)
{
    struct worker *worker = self->worker;
    const struct rows *view = &worker->view;
    int64_t began_us = monotonic_us(), read_us = 0;

    row_mask changed = worker_refresh(worker);
    if (!changed || !ROW_FIRST(view, machine))
        return;

    /* Until `api` has listed the pods, the accounts from before a restart stay as they are. */
    if ((changed & ~ROWS(meter)) && worker_has(worker, OBJECTS(TENANT)))
        books_follow(view, &self->books);
    ROW_EACH (view, meter, meter)
        read_us = GREATER(read_us, meter->at_us);
    if (read_us > self->sampled_us) {
        sample_time(&self->sampler, view);
        sample_frequencies(self, (double)(read_us - self->sampled_us) / 1e6);
        attribute(view, &self->sampler.work, &self->books);
        self->sampled_us = read_us;
    }
    worker_publish(worker, 0, &self->books);
    worker_account(worker, began_us);
}

int energy_main(struct worker *worker, struct error *err)
{
    struct energy self = { .worker = worker };

    int root_fd = broker_ask(worker->broker_fd, BROKER_HOST_ROOT, 0, "");
    if (root_fd < 0)
        return error_system(err, -root_fd, "open the host's root");
    sampler_init(&self.sampler, root_fd);
    worker_recall(worker, 0, &self.books);
    worker_demand(worker, FEATURE_TENANTS);

    for (;;) {
        step(&self);
        worker_finish(worker);
        worker_wait(worker, NULL, 0, NEVER_MS);
    }
}
