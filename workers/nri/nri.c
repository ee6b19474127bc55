/*
 * The `nri` worker: a plugin in the container runtime. It holds each creation of a container until
 * the other workers have placed it and tuned its CPUs, and then answers with those CPUs.
 *
 * It must never keep a container from starting. So it answers by a deadline with what it has, never
 * answers with an error, and awaits nothing that needs the runtime.
 */
#include "decide.h"
#include "wattle/base/log.h"
#include "wattle/cgroup/cgroups.h"
#include "wattle/model/pod.h"
#include "wattle/worker/broker.h"
#include "wattle/worker/worker.h"

enum output {
    GRANTS,
    ANSWERED,
};

enum {
    LONGEST_WAIT_MS = 5000,  /* of a creation, however patient the runtime is */
    REGISTRATION_MS = 60000, /* a runtime lists its containers only between creations */
    FIRST_RETRY_MS = 50,
    LAST_RETRY_MS = 1000,
    COMPLAIN_MS = 3000,     /* without a connection, before that is reported */
    UNREACHABLE_MS = 30000, /* before the other workers stop counting on this one */
};

struct nri {
    struct worker *worker;
    struct plugin plugin;
    struct cgroups cgroups;
    json_t *pods; /* from pods_by_local_uid() */

    int64_t absent_since_ms; /* NEVER_MS while synchronized */
    int64_t attempt_at_ms;   /* when to connect; or while connected, when that happened */
    unsigned failures;
    struct error failure;

    struct rows own; /* the last rows of both outputs, even from before a crash */
    uint32_t synchronizations;
    uint64_t published_changes; /* the plugin's `changes` that the grants are from */
    bool is_outdated;
};

static void disconnect(struct nri *self, const struct error *cause)
{
    int64_t now_ms = monotonic_ms();

    if (self->plugin.is_synchronized)
        log_warning("lost the runtime: %s", cause->text);
    plugin_disconnect(&self->plugin);
    self->failure = *cause;
    self->absent_since_ms = MIN(self->absent_since_ms, now_ms);
    self->attempt_at_ms = now_ms + backoff_ms(self->failures++, FIRST_RETRY_MS, LAST_RETRY_MS);
}

static int converse(struct nri *self, struct error *err)
{
    struct plugin *plugin = &self->plugin;

    if (plugin->ttrpc.fd < 0) {
        int fd = broker_ask(self->worker->broker_fd, BROKER_NRI, 0, "");
        self->attempt_at_ms = monotonic_ms();
        if (fd < 0)
            return error_system(err, -fd, "connect");
        if (plugin_connect(plugin, fd, err) < 0)
            return -err->code;
    }
    if (plugin_receive(plugin, err) < 0)
        return -err->code;
    if (!plugin->is_synchronized && monotonic_ms() >= self->attempt_at_ms + REGISTRATION_MS)
        return error_set(err, ETIMEDOUT, "it does not list its containers");

    if (plugin->is_synchronized && self->absent_since_ms != NEVER_MS) {
        log_info("registered at %s", self->worker->options->nri_socket);
        self->absent_since_ms = NEVER_MS;
        self->failures = 0;
        self->synchronizations++;
    }
    return 0;
}

static bool is_absent_for(const struct nri *self, int64_t span_ms)
{
    return self->absent_since_ms != NEVER_MS && monotonic_ms() - self->absent_since_ms >= span_ms;
}

/* Until the runtime has listed its containers, the grants from before a crash stand. */
static void publish_grants(struct nri *self)
{
    struct worker *worker = self->worker;

    rows_clear(&self->own, ROWS(nri) | ROWS(problem));
    if (self->plugin.containers) {
        rows_clear(&self->own, ROWS(grant));
        add_observed_grants(&worker->view, self->plugin.containers, self->pods, &self->own);
    }

    struct nri_row *row = ROW_ADD(&self->own, nri);
    row->synchronizations = self->synchronizations;
    row->unreachable = is_absent_for(self, UNREACHABLE_MS);
    if (is_absent_for(self, COMPLAIN_MS))
        problem_add(&self->own, &worker_settings(worker)->origin, SEVERITY_ERROR,
                    "topology.nri: no connection to the runtime at %s: %s",
                    worker->options->nri_socket, self->failure.text);
    self->published_changes = self->plugin.changes;
    self->is_outdated = !worker_publish(worker, GRANTS, &self->own);
}

/* In the order in which a change passes through them: `topology`, `pod`, `hardware`. */
static bool workers_are_done(const struct worker *worker)
{
    return worker_inputs_settled(worker, ROWS(pin)) && worker_inputs_settled(worker, ROWS(claim)) &&
           worker_inputs_settled(worker, ROWS(outcome));
}

static void note_answered(struct nri *self, const char *id, const struct cpus *cpus)
{
    AUTO_FREE char *cpu_list = cpus_format(cpus);
    struct row_list *list = &self->own.of[ROW_answered];
    struct answered_row *rows = list->items;

    if (list->count == MAX_ANSWERED)
        memmove(rows, rows + 1, --list->count * sizeof *rows);
    *ROW_ADD(&self->own, answered) = (struct answered_row){ text_hash(id), text_hash(cpu_list) };
    worker_publish(self->worker, ANSWERED, &self->own);
}

/* The kernel would refuse a CPU that the pod's cgroup lacks, and the container would fail. */
static void keep_usable(struct nri *self, const char *pod_uid, struct cpus *cpus)
{
    struct cpus usable;

    cpus_intersect(cpus, &ROW_FIRST(&self->worker->view, machine)->online);
    cgroups_scan(&self->cgroups);
    const char *path = cgroups_find(&self->cgroups, pod_uid);
    if (path && cgroup_cpus(&self->cgroups, path, &usable) == 0)
        cpus_intersect(cpus, &usable);
}

/* Answers a call, unless it is a creation that can still wait for something. */
static int answer_if_due(struct nri *self, size_t index, struct error *err)
{
    const struct worker *worker = self->worker;
    const struct container_call *call = &self->plugin.calls[index];
    int64_t waited_ms = monotonic_ms() - call->received_ms;
    bool is_known = json_object_get(self->pods, call->pod_uid) != NULL;
    bool is_ready = is_known && workers_are_done(worker);
    struct cpus cpus = { 0 };

    /* The watch may be about to bring an unknown pod, but a static one never comes in time. */
    int64_t longest_ms = MIN(self->plugin.timeout_ms / 2, LONGEST_WAIT_MS) / (is_known ? 1 : 3);
    if (call->is_creation && !is_ready && waited_ms < longest_ms)
        return 0;
    if (worker_settings(worker)->nri == NRI_PLACE && ROW_FIRST(&worker->view, machine))
        cpus = cpus_for_call(&worker->view, self->pods, call);
    if (call->is_creation && !cpus_empty(&cpus))
        keep_usable(self, call->pod_uid, &cpus);
    if (call->is_creation && is_ready && !cpus_empty(&cpus))
        note_answered(self, call->id, &cpus);
    return plugin_answer(&self->plugin, index, &cpus, err);
}

static int64_t next_due_ms(const struct nri *self)
{
    const struct plugin *plugin = &self->plugin;

    /* A worker that finishes without publishing anything sends no event, so this one polls. */
    if (plugin->call_count > 0)
        return monotonic_ms() + 1;
    if (plugin->ttrpc.fd < 0)
        return self->attempt_at_ms;
    return plugin->is_synchronized && !self->is_outdated ? NEVER_MS
                                                         : monotonic_ms() + LAST_RETRY_MS;
}

static void step(struct nri *self)
{
    struct worker *worker = self->worker;
    struct plugin *plugin = &self->plugin;
    int64_t began_us = monotonic_us();
    row_mask changed = worker_refresh(worker);
    struct error err;

    if (changed & OBJECTS(NODE_POD)) {
        json_decref(self->pods);
        self->pods = pods_by_local_uid(&worker->view);
    }

    /* Without the pods, each creation would wait in vain, and the grants could not be told. */
    bool may_connect = worker_has(worker, OBJECTS(NODE_POD)) && ROW_FIRST(&worker->view, machine);
    if (plugin->ttrpc.fd < 0 && !may_connect)
        self->attempt_at_ms = monotonic_ms() + LAST_RETRY_MS;
    else if ((plugin->ttrpc.fd >= 0 || changed || monotonic_ms() >= self->attempt_at_ms) &&
             converse(self, &err) < 0)
        disconnect(self, &err);

    self->is_outdated |= (changed & ~(ROWS(claim) | ROWS(outcome))) || !plugin->is_synchronized ||
                         plugin->changes != self->published_changes;
    if (self->is_outdated) {
        publish_grants(self);
        worker_account(worker, began_us);
    }
    for (size_t i = plugin->call_count; i-- > 0 && i < plugin->call_count;)
        if (answer_if_due(self, i, &err) < 0)
            disconnect(self, &err);
}

int nri_main(struct worker *worker, struct error *err)
{
    int root_fd = worker_open_host_root(worker, err);

    if (root_fd < 0)
        return root_fd;

    AUTO_FREE struct nri *self = xcalloc(1, sizeof *self);
    self->worker = worker;
    self->plugin.ttrpc.fd = -1;
    error_set(&self->failure, EAGAIN, "the plugin is not registered yet");
    self->absent_since_ms = monotonic_ms();
    cgroups_init(&self->cgroups, root_fd);
    worker_read_own_output(worker, GRANTS, &self->own);
    worker_read_own_output(worker, ANSWERED, &self->own);
    if (ROW_FIRST(&self->own, nri))
        self->synchronizations = ROW_FIRST(&self->own, nri)->synchronizations;
    worker_publish(worker, ANSWERED, &self->own);
    worker_demand(worker, FEATURE_NODE_PODS);

    for (;;) {
        step(self);
        worker_finish(worker);
        worker_wait(worker, &(struct pollfd){ self->plugin.ttrpc.fd, .events = POLLIN }, 1,
                    next_due_ms(self));
    }
}
