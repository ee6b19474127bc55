/* Follows an API server. */
#include "api.h"
#include "wattle/log.h"

enum {
    RETRY_MS = 500,
    REST_FACTOR = 4, /* after publishing, rest this many times as long: big clusters are busy */
};

struct cluster {
    struct worker *worker;
    struct http http;
    struct sender sender;
    struct lease lease;
    struct watch watches[MAX_OUTPUTS];
    size_t watch_count;
    int64_t publish_at_ms;
    unsigned features_seen;
    bool stopping;
};

static bool publish_kind(struct cluster *self, const struct watch *watch, enum kind kind)
{
    AUTO_BUFFER struct buffer bytes = { 0 };
    watch_encode(watch, kind, &bytes);
    return worker_publish_bytes(self->worker, (unsigned)api_output(self->worker, kind), &bytes);
}

static bool with_tenants(const struct cluster *self, const struct watch *watch)
{
    return watch->resource->kind == KIND_POD && (self->features_seen & FEATURE_TENANTS);
}

/* Once the tenants have been published they are kept up, so that nobody can find stale ones. */
static void follow_features(struct cluster *self)
{
    unsigned fresh = table_features(self->worker->table) & ~self->features_seen;

    self->features_seen |= fresh;
    for (struct watch *watch = self->watches; watch < self->watches + self->watch_count; watch++)
        watch->changed |= (fresh & FEATURE_TENANTS) && with_tenants(self, watch) && watch->objects;
}

static void publish_problems(struct cluster *self)
{
    int output = api_output(self->worker, ROW_problem);
    AUTO_ROWS struct rows rows = { 0 };

    for (struct watch *watch = self->watches; watch < self->watches + self->watch_count; watch++)
        if (watch->unserved && watch->resource->feature)
            problem_add(&rows, &this_node, SEVERITY_ERROR,
                        "topology.publish: the cluster does not have the CRD %s",
                        row_type_name(watch->resource->kind));
    if (output >= 0)
        worker_publish(self->worker, (unsigned)output, &rows);
}

static int64_t publish(struct cluster *self)
{
    int64_t began_us = monotonic_us();
    bool pending = false, worked = false;

    for (struct watch *watch = self->watches; watch < self->watches + self->watch_count; watch++) {
        if (watch->changed && began_us / 1000 >= self->publish_at_ms) {
            watch->changed = !publish_kind(self, watch, watch->resource->kind) ||
                             (with_tenants(self, watch) && !publish_kind(self, watch, KIND_TENANT));
            worked = true;
        }
        pending |= watch->changed;
    }
    if (worked) {
        worker_announce(self->worker);
        worker_account(self->worker, began_us);
        self->publish_at_ms =
            monotonic_ms() +
            (pending ? RETRY_MS : (monotonic_us() - began_us) / 1000 * REST_FACTOR);
    }
    return pending ? self->publish_at_ms : NEVER_MS;
}

static bool decides_selection(const struct watch *watch)
{
    return watch->resource->kind == KIND_CONFIG || watch->resource->kind == KIND_NODE;
}

/*
 * An agent is often stopped because its node was deselected, and the signal can outrun the
 * watch. Before it goes it must know, so that it restores the node.
 */
static bool selection_is_fresh(struct cluster *self)
{
    bool fresh = true;

    for (struct watch *watch = self->watches; watch < self->watches + self->watch_count; watch++) {
        if (!decides_selection(watch))
            continue;
        if (!self->stopping)
            watch_relist(watch);
        fresh &= (watch->version && !watch->changed) || watch->failures > 0;
    }
    self->stopping = true;
    return fresh;
}

static int64_t step(struct cluster *self)
{
    struct worker *worker = self->worker;

    http_run(&self->http);
    follow_features(self);
    publish_problems(self);
    int64_t deadline_ms = publish(self);
    if (worker_refresh(worker) & ROWS(request))
        sender_take(&self->sender, &worker->view, lease_leads(&self->lease));
    bool fresh = !worker_stopping(worker) || selection_is_fresh(self);

    for (size_t i = 0; i < self->watch_count; i++) {
        if (self->watches[i].resource->feature & ~table_features(worker->table)) {
            watch_pause(&self->watches[i]);
            continue;
        }
        int64_t watch_ms = watch_run(&self->watches[i], &self->http);
        deadline_ms = LESSER(deadline_ms, watch_ms);
    }
    int64_t lease_ms = lease_run(&self->lease, &self->http);
    int64_t send_ms = lease_leads(&self->lease) ? sender_run(&self->sender, &self->http) : NEVER_MS;
    bool sent = sender_idle(&self->sender) || !lease_leads(&self->lease);
    if (fresh && sent && (!worker_stopping(worker) || lease_resign(&self->lease, &self->http)))
        worker_finish(worker);
    return LESSER(deadline_ms, LESSER(lease_ms, send_ms));
}

int api_follow_cluster(struct worker *worker, const struct role *role, struct error *err)
{
    AUTO_FREE struct cluster *self = allocate(1, sizeof *self);

    self->worker = worker;
    if (http_open(&self->http, worker->options->kubeconfig, worker->broker_fd, err) < 0)
        return -err->code;
    log_info("following %s", self->http.credentials.server);

    sender_open(&self->sender, role, worker->options);
    lease_open(&self->lease, worker->options);
    for (; self->watch_count < role->resource_count; self->watch_count++)
        watch_open(&self->watches[self->watch_count], &role->resources[self->watch_count],
                   worker->options);

    for (;;) {
        struct pollfd fds[BUS_MAX_OTHER_FDS - 1];
        int64_t deadline_ms = step(self);
        size_t count = http_poll_fds(&self->http, fds, COUNT_OF(fds), &deadline_ms);
        worker_wait(worker, fds, count, deadline_ms);
    }
}
