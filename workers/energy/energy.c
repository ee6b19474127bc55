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
    int64_t metered_us; /* the time of the meters' reading that the books have caught up with */
};

static void sample(struct energy *self)
{
    const struct rows *view = &self->worker->view;
    struct work *work = &self->sampler.work;

    sample_machine(&self->sampler, view);
    ROW_EACH (view, cpu, cpu) {
        const struct policy_row *policy = machine_policy(view, cpu->policy);
        if (!policy || cpu->id >= work->cpu_count ||
            (work->cpus[cpu->id].khz && work_busy_s(work, cpu->id) < NOTABLY_BUSY * work->length_s))
            continue;
        work->cpus[cpu->id].khz = sample_frequency_khz(&self->sampler, policy);
        table_pulse(self->worker->table, self->worker->member)->beats++;
    }
    sample_pods(&self->sampler, view);
}

static void step(struct energy *self)
{
    struct worker *worker = self->worker;
    const struct rows *view = &worker->view;
    int64_t began_us = monotonic_us(), read_us = 0;

    row_mask changed = worker_refresh(worker);
    if (!changed)
        return;

    /* Until `api` has listed the pods, the accounts from before a restart stay as they are. */
    if (changed & OBJECTS(TENANT)) {
        sampler_follow(&self->sampler, view);
        books_follow_pods(view, &self->books);
    }
    if (changed & ROWS(offer))
        books_follow_profiles(view, &self->books);

    ROW_EACH (view, meter, meter)
        read_us = GREATER(read_us, meter->at_us);
    if (read_us > self->metered_us && ROW_FIRST(view, machine)) {
        sample(self);
        attribute(view, &self->sampler.work, &self->books);
        self->metered_us = read_us;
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
