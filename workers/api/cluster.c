/* The `api` worker with a cluster: watches into the table, and requests out of it. */
#include "api.h"
#include "wattle/base/log.h"

enum {
    RETRY_MS = 500,

    /* A kind pauses this many times as long as publishing it took, which bounds the CPU use. */
    PAUSE_FACTOR = 4,
    PACED_PAUSE_FACTOR = 300,
    LONGEST_PAUSE_MS = 500,

    /* While a paced kind pauses, its events are read in batches; sooner if writes wait. */
    GATHER_MS = 100,
    GATHER_WHILE_SENDING_MS = 20,

    /* The first load has failed after so many attempts, or when it has taken so long. */
    FIRST_LOAD_ATTEMPTS = 3,
    FIRST_LOAD_MS = 10000,

    SAVE_POLICY_MS = 50, /* so that the disk does not compete with tuning the CPUs */
    SAVE_PODS_MS = 5000,
};

struct cluster {
    struct worker *worker;
    struct http http;
    struct sender sender;
    struct lease lease;
    struct watch watches[MAX_OUTPUTS];
    size_t watch_count;
    bool stopping;
    row_mask logged_unserved; /* operator only: the kinds whose missing CRD has been logged */

    /* Only in an agent */
    struct watch *pods;
    struct kubelet_port port;
    struct checkpoint checkpoint;
    struct missed missed;
    int64_t first_load_by_ms; /* NEVER_MS once the first load has succeeded or failed */
    bool with_node_pods, uses_checkpoint;
};

#define WATCHES_EACH(self, item)                                                               \
    for (struct watch *item = (self)->watches; (item) < (self)->watches + (self)->watch_count; \
         (item)++)

/* The agent's own reports are no reason to write to the disk. */
static bool publish_watch(struct cluster *self, struct watch *watch)
{
    enum kind kind = watch->resource->kind;
    uint64_t before = api_generation(self->worker, kind);
    bool published = api_publish(self->worker, watch, self->with_node_pods);

    if (kind == KIND_POD)
        checkpoint_save_within(&self->checkpoint, SAVE_PODS_MS);
    if (kind != KIND_POWER_NODE && kind != KIND_SHARE && !watch->resource->feature &&
        api_generation(self->worker, kind) != before)
        checkpoint_save_within(&self->checkpoint, SAVE_POLICY_MS);
    return published;
}

/* A feature's worker is needed while there is an object for it. */
static void demand_workers(struct cluster *self)
{
    unsigned demand = 0;

    WATCHES_EACH (self, watch) {
        unsigned feature = watch->resource->worker_feature;
        if (watch->objects && feature && watch_any_marked(watch))
            demand |= feature;
        else if (!watch->objects) /* after a crash, nothing is ended until the kind is known */
            demand |= feature & table_features(self->worker->table);
    }
    worker_demand(self->worker, demand);
}

static int64_t pause_after_ms(const struct watch *watch, int64_t took_us)
{
    if (watch->changed)
        return RETRY_MS;
    return watch->resource->is_paced ? MIN(took_us * PACED_PAUSE_FACTOR / 1000, LONGEST_PAUSE_MS)
                                     : took_us / 1000 * PAUSE_FACTOR;
}

static int64_t publish(struct cluster *self)
{
    int64_t began_us = monotonic_us(), due_ms = NEVER_MS;
    bool worked = false;

    demand_workers(self);
    WATCHES_EACH (self, watch) {
        if (watch->changed && began_us / 1000 >= watch->publish_at_ms) {
            int64_t at_us = monotonic_us();
            watch->changed = !publish_watch(self, watch);
            watch->publish_at_ms = monotonic_ms() + pause_after_ms(watch, monotonic_us() - at_us);
            worked = true;
        }
        due_ms = MIN(due_ms, watch->changed ? watch->publish_at_ms : NEVER_MS);
    }
    if (worked) {
        worker_announce(self->worker);
        worker_account(self->worker, began_us);
    }
    return due_ms;
}

static char *describe_unserved(const struct watch *watch)
{
    const char *plural = kinds[watch->resource->kind].plural;
    AUTO_FREE char *missing = discovery_describe_missing(watch->resource->kind);

    if (watch->is_forbidden)
        return text_format("this account may not list %s, so they count as empty; the chart and "
                           "config/wattle.yaml have the roles",
                           plural);
    return watch->resource->feature && watch->resource->kind != KIND_LEDGER
               ? text_format("topology.publish: %s", missing)
               : text_format("%s; that kind counts as empty until the CRD is applied", missing);
}

/* An agent logs missing CRDs through its problem rows. The operator has none, so it logs here. */
static void log_unserved(struct cluster *self)
{
    row_mask unserved = 0;

    WATCHES_EACH (self, watch) {
        row_mask kind = watch->unserved ? ROW_BIT(watch->resource->kind) : 0;
        if (kind & ~self->logged_unserved) {
            AUTO_FREE char *message = describe_unserved(watch);
            log_error("%s", message);
        }
        unserved |= kind;
    }
    self->logged_unserved = unserved;
}

static void publish_problems(struct cluster *self)
{
    AUTO_ROWS struct rows rows = { 0 };

    WATCHES_EACH (self, watch) {
        AUTO_FREE char *message = watch->unserved ? describe_unserved(watch) : NULL;
        if (message)
            problem_add(&rows, &this_node, SEVERITY_ERROR, "%s", message);
    }
    if (self->pods->down)
        ROW_ADD(&rows, pods_outage)->ongoing = true;
    if (self->pods->over_quota)
        problem_add(&rows, &this_node, SEVERITY_WARNING,
                    "more pods are bound to this node than the agent can follow; some are left "
                    "out until they start");
    missed_report(&self->missed, &rows);
    if (self->uses_checkpoint && self->checkpoint.stored)
        problem_add(&rows, &this_node, SEVERITY_WARNING,
                    "the API server does not answer; following the checkpoint of %s",
                    text_timestamp(self->checkpoint.confirmed_s).text);
    worker_publish(self->worker, (unsigned)api_output(self->worker, ROW_problem), &rows);
}

/* Whether a kind has no objects yet. A section published before this worker crashed counts. */
static bool is_missing(const struct cluster *self, const struct watch *watch)
{
    return !watch->resource->feature && !watch->objects &&
           !api_generation(self->worker, watch->resource->kind);
}

static int use_checkpoint(struct cluster *self, struct error *err)
{
    if (checkpoint_check(&self->checkpoint, err) < 0)
        return error_wrap(err, "the API server does not answer, and the checkpoint is of no use");
    WATCHES_EACH (self, watch)
        if (is_missing(self, watch))
            watch_absorb(watch, checkpoint_objects(&self->checkpoint, watch->resource->kind), true);
    self->uses_checkpoint = true;
    return 0;
}

/* Fails only if the flags make a failed first load fatal. */
static int check_first_load(struct cluster *self, struct error *err)
{
    bool loaded = true, failed = monotonic_ms() >= self->first_load_by_ms;

    if (self->first_load_by_ms == NEVER_MS)
        return 0;
    WATCHES_EACH (self, watch) {
        loaded &= !is_missing(self, watch);
        failed |= is_missing(self, watch) && watch->failures >= FIRST_LOAD_ATTEMPTS;
    }
    if (loaded || failed)
        self->first_load_by_ms = NEVER_MS;
    if (loaded || !failed || use_checkpoint(self, err) == 0)
        return 0;
    if (!self->worker->options->skip_failed_load)
        return api_refuse_to_start(err);
    log_warning("%s; nothing is tuned until it does", err->text);
    return 0;
}

static bool decides_selection(const struct watch *watch)
{
    return watch->resource->kind == KIND_CONFIG || watch->resource->kind == KIND_NODE;
}

/*
 * An agent is often stopped because its node was deselected, and the signal can arrive before the
 * watch event. So the agent lists again before it exits, to know whether to restore the node.
 */
static bool selection_is_fresh(struct cluster *self)
{
    bool fresh = true;

    WATCHES_EACH (self, watch) {
        if (!decides_selection(watch))
            continue;
        if (!self->stopping)
            watch_relist(watch);
        fresh &= (watch->version || watch->failures > 0) && (!watch->changed || watch->down);
    }
    self->stopping = true;
    return fresh;
}

static int64_t run_watches(struct cluster *self)
{
    const struct followed_budget_row *followed = ROW_FIRST(&self->worker->view, followed_budget);
    int64_t deadline_ms = NEVER_MS;

    watches_share_outage(self->watches, self->watch_count);
    WATCHES_EACH (self, watch) {
        if (watch->resource->is_followed)
            watch_follow(watch, followed ? followed->name : "");
        if ((watch->resource->feature & ~table_features(self->worker->table)) ||
            (watch->resource->is_followed && !*watch->followed_name)) {
            watch_pause(watch);
            continue;
        }
        deadline_ms = MIN(deadline_ms, watch_run(watch, &self->http));
    }
    return deadline_ms;
}

/* An agent's work before publishing. The kubelet's port is polled only after the first load. */
static int64_t step_agent(struct cluster *self)
{
    api_follow_node_pods(self->worker, self->pods, &self->with_node_pods);
    int64_t port_ms = kubelet_port_run(&self->port, self->pods,
                                       self->pods->down && self->first_load_by_ms == NEVER_MS);
    return MIN(port_ms, self->first_load_by_ms);
}

static int64_t step(struct cluster *self)
{
    struct worker *worker = self->worker;
    int64_t node_ms = self->pods ? step_agent(self) : NEVER_MS;
    int64_t publish_ms = publish(self);

    if (self->pods)
        publish_problems(self);
    else
        log_unserved(self);
    if (worker_refresh(worker) & ROWS(request)) {
        AUTO_BUFFER struct buffer requests = worker_request_texts(worker);
        queue_take(&self->sender.queue, &requests, lease_leads(&self->lease));
    }
    bool fresh = !worker_stopping(worker) || selection_is_fresh(self);

    int64_t watch_ms = run_watches(self);
    int64_t save_ms = self->pods && fresh
                          ? checkpoint_run(&self->checkpoint, self->watches, self->watch_count)
                          : NEVER_MS;
    int64_t lease_ms = lease_run(&self->lease, &self->http);
    int64_t send_ms = lease_leads(&self->lease) ? sender_run(&self->sender, &self->http) : NEVER_MS;
    bool sent = !queue_has_untried(&self->sender.queue) || !lease_leads(&self->lease);
    if (fresh && sent && (!worker_stopping(worker) || lease_resign(&self->lease, &self->http)))
        worker_finish(worker);

    const int64_t deadlines_ms[] = { node_ms, publish_ms, watch_ms, save_ms, lease_ms, send_ms };
    int64_t first_ms = NEVER_MS;
    for (size_t i = 0; i < COUNT_OF(deadlines_ms); i++)
        first_ms = MIN(first_ms, deadlines_ms[i]);
    return first_ms;
}

/* The first list of pods may come from a cache that is no older than the checkpoint. */
static void open_checkpoint(struct cluster *self)
{
    checkpoint_open(&self->checkpoint, self->worker);

    json_int_t version = json_integer_value(json_at(self->checkpoint.stored, "podsVersion"));
    if (!is_missing(self, self->pods)) /* only this worker was down */
        return;
    self->pods->listed_version = (uint64_t)MAX(version, 0);
    if (missed_open(&self->missed, &self->checkpoint))
        self->pods->missed = &self->missed;
}

static bool is_gathering(struct cluster *self)
{
    WATCHES_EACH (self, watch)
        if (watch->resource->is_paced && watch->changed)
            return true;
    return false;
}

/* Returns whether libcurl has anything to do. It looks at every watch when it is asked. */
static bool wait_for_work(struct cluster *self, int64_t deadline_ms)
{
    struct pollfd fds[BUS_MAX_OTHER_FDS - 1] = { { MAX(self->port.alert_fd, -1),
                                                   .events = POLLIN } };
    int64_t http_at_ms = NEVER_MS;
    size_t count = http_poll_fds(&self->http, fds + 1, COUNT_OF(fds) - 1, &http_at_ms);
    bool has_traffic = false;

    if (is_gathering(self)) {
        bool is_sending = queue_has_untried(&self->sender.queue);
        count = 0;
        http_at_ms =
            MIN(http_at_ms, monotonic_ms() + (is_sending ? GATHER_WHILE_SENDING_MS : GATHER_MS));
    }
    worker_wait(self->worker, fds, 1 + count, MIN(deadline_ms, http_at_ms));
    for (size_t i = 1; i <= count; i++)
        has_traffic |= fds[i].revents != 0;
    return has_traffic || count == 0 || monotonic_ms() >= http_at_ms;
}

int api_follow_cluster(struct worker *worker, const struct role *role, struct error *err)
{
    AUTO_FREE struct cluster *self = xcalloc(1, sizeof *self);

    self->worker = worker;
    if (http_open(&self->http, worker->options->kubeconfig, worker->broker_fd, err) < 0)
        return -err->code;
    log_info("following %s", self->http.credentials.server);

    sender_open(&self->sender, role, worker->options);
    lease_open(&self->lease, worker->options);
    kubelet_port_open(&self->port, worker);
    for (size_t i = 0; i < role->resource_count; i++) {
        const struct resource *resource = &role->resources[i];
        struct watch *watch = &self->watches[self->watch_count];
        if (api_output(worker, resource->kind) < 0) /* no worker of this daemon needs the kind */
            continue;
        watch_open(watch, resource, worker->options);
        self->pods = resource->kind == KIND_POD ? watch : self->pods;
        self->watch_count++;
    }
    self->first_load_by_ms = self->pods ? monotonic_ms() + FIRST_LOAD_MS : NEVER_MS;
    if (self->pods)
        open_checkpoint(self);

    for (bool has_traffic = true;;) {
        if (has_traffic)
            http_run(&self->http);
        if (check_first_load(self, err) < 0)
            return -err->code;
        has_traffic = wait_for_work(self, step(self));
    }
}
