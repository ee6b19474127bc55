/*
 * The `reclaim` worker: measures what pods use, and publishes the pod pools' sizes and, with
 * reclaim on, how much is left for reclaimed pods.
 */
#include "sizing.h"
#include "wattle/model/qos.h"
#include "wattle/model/settings.h"
#include "wattle/worker/worker.h"

enum { RETRY_MS = 500 };

struct reclaim {
    struct worker *worker;
    struct usage_sampler sampler;
    struct sizing sizing;
    struct pod_pool_sizes pod_pool_sizes;
    uint64_t host_memory_bytes;
    int64_t sample_at_ms;
    bool unpublished;
};

static void add_problems(const struct reclaim *self, const struct settings_row *settings,
                         struct rows *out)
{
    const struct rows *view = &self->worker->view;
    const struct pinning_row *pinning = ROW_FIRST(view, pinning);
    bool warm = self->sizing.periods >= WARM_UP_PERIODS;
    const char *unpinned = !settings_move_containers(settings) ? "topology.pinning is off"
                           : pinning && pinning->refused       ? "pinning is refused on this node"
                           : !pinning && warm ? "pinning is not in force on this node"
                                              : NULL;

    if (settings->reclaim && unpinned)
        problem_add(out, &settings->origin, SEVERITY_WARNING,
                    "reclaim only advertises, because %s: there is no pool, and reclaimed pods "
                    "share the other pods' CPUs and profile",
                    unpinned);
    if (self->pod_pool_sizes.periods >= WARM_UP_PERIODS && self->sampler.count == 0 &&
        view->of[KIND_NODE_POD].count > 0)
        problem_add(out, &settings->origin, SEVERITY_WARNING,
                    "%s finds no pod's cgroup in " CGROUP_DIRECTORY
                    " below --host-root, and goes by requests in place of use",
                    settings->reclaim ? "reclaim" : "the sizing of pod pools");
}

/* Returns whether a whole period has been measured. */
static bool read_if_due(struct reclaim *self)
{
    int64_t period_ms = self->worker->options->reclaim_period_ms;
    bool first = self->sampler.read_us == 0;

    /* Without the list of pods, the cgroups of reclaimed pods would be counted as ordinary. */
    if (!worker_has(self->worker, OBJECTS(NODE_POD))) {
        self->sample_at_ms = NEVER_MS;
        return false;
    }
    if (!first && monotonic_ms() < self->sample_at_ms)
        return false;
    usage_sample(&self->sampler, monotonic_us());
    self->sample_at_ms = monotonic_ms() + period_ms;
    return !first;
}

static void update(struct reclaim *self, bool sampled, row_mask changed)
{
    const struct rows *view = &self->worker->view;
    struct sizing_input now =
        sizing_input_of(view, usage_estimate(&self->sampler, view),
                        (int64_t)MIN(self->host_memory_bytes, (uint64_t)MAX_RESERVE_UNITS));
    AUTO_ROWS struct rows out = { 0 };

    pod_pool_sizes_update(&self->pod_pool_sizes, view, &now.usage, sampled, &out);
    if (!now.settings->reclaim)
        self->sizing = (struct sizing){ 0 };
    else if (sampled)
        sizing_sample(&self->sizing, &now);
    else if (changed & (OBJECTS(NODE_POD) | ROWS(settings)))
        sizing_react(&self->sizing, &now);
    if (now.settings->reclaim)
        sizing_describe(&self->sizing, &now, &out);
    add_problems(self, now.settings, &out);
    self->unpublished = !worker_publish(self->worker, 0, &out);
}

/* Returns when there will next be something to do. */
static int64_t step(struct reclaim *self)
{
    struct worker *worker = self->worker;
    int64_t began_us = monotonic_us();
    row_mask changed = worker_refresh(worker);

    changed |= rows_expire(&worker->view, monotonic_ms());
    if (!ROW_FIRST(&worker->view, settings) || !ROW_FIRST(&worker->view, machine))
        return NEVER_MS;

    bool sampled = read_if_due(self);
    if (sampled || changed || self->unpublished) {
        update(self, sampled, changed);
        worker_account(worker, began_us);
    }

    int64_t next_ms = MIN(self->sample_at_ms, rows_expiry_ms(&worker->view));
    return self->unpublished ? MIN(next_ms, monotonic_ms() + RETRY_MS) : next_ms;
}

int reclaim_main(struct worker *worker, struct error *err)
{
    struct reclaim self = { .worker = worker };
    int root_fd = worker_open_host_root(worker, err);

    if (root_fd < 0)
        return root_fd;
    cgroups_init(&self.sampler.cgroups, root_fd);
    host_memory_bytes(root_fd, &self.host_memory_bytes); /* if the Node gives no capacity */
    worker_demand(worker, FEATURE_NODE_PODS | FEATURE_ALLOCATABLE);
    for (;;) {
        int64_t next_ms = step(&self);
        worker_finish(worker);
        worker_wait(worker, NULL, 0, next_ms);
    }
}
