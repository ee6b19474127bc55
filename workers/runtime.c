/*
 * The `runtime` worker: gives each container the CPUs that `topology` has decided on, through CRI.
 *
 * It remembers {"pinned": true} from before its first update until it has undone them all.
 */
#include "runtime.pb-c.h"
#include "wattle/broker.h"
#include "wattle/grpc_peer.h"
#include "wattle/log.h"
#include "wattle/memory.h"
#include "wattle/pod.h"

#define SERVICE "/runtime.v1.RuntimeService/"
#define POD_UID_LABEL "io.kubernetes.pod.uid"

enum {
    CALL_TIMEOUT_MS = 2500,
    SLICE_MS = 200, /* of updating, after which it looks for news and shows that it is alive */
    FIRST_RETRY_MS = 100,
    LAST_RETRY_MS = 5000,
    TOLERATED_FAILURES = 2, /* a container may end between the listing and its update */
};

struct runtime {
    struct worker *worker;
    struct memory memory;
    struct grpc_peer peer;
    json_t *applied; /* by container id: state and CPUs at the last update; false if it failed */
    bool unfinished; /* the last slice ran out */
    int64_t pods_changed_ms, due_ms;
    unsigned failures;
    struct error failure;
};

static const char *pod_uid_of(const Cri__Container *container)
{
    for (size_t i = 0; i < container->n_labels; i++)
        if (text_equal(container->labels[i]->key, POD_UID_LABEL))
            return container->labels[i]->value;
    return "";
}

static int update(struct runtime *self, const Cri__Container *container, const char *cpu_list,
                  struct error *err)
{
    AUTO_BUFFER struct buffer reply = { 0 };
    Cri__Update__Limits limits = CRI__UPDATE__LIMITS__INIT;
    Cri__Update request = CRI__UPDATE__INIT;

    limits.cpuset_cpus = (char *)cpu_list;
    request.container_id = container->id;
    request.limits = &limits;
    if (grpc_peer_call(&self->peer, SERVICE "UpdateContainerResources", &request.base, &reply,
                       err) < 0)
        return error_wrap(err, "give container %.63s (%.12s) the CPUs %.100s",
                          container->identity->name, container->id, cpu_list);
    log_write(LOG_LEVEL_DEBUG, "container %.63s (%.12s) has the CPUs %s", container->identity->name,
              container->id, cpu_list);
    return 0;
}

/*
 * Containers without a pin get `shared`. One that is merely created is updated too, so that it
 * starts in its place, and again once it runs, in case its start overtook the update.
 */
static int apply(struct runtime *self, const struct cpus *shared, const struct rows *pins,
                 struct error *err)
{
    AUTO_MESSAGE Cri__Listing *listing =
        grpc_peer_fetch(&self->peer, SERVICE "ListContainers", &cri__listing__descriptor, err);
    int64_t until_ms = monotonic_ms() + SLICE_MS;
    int result = 0;

    if (!listing)
        return error_wrap(err, "list the containers at %s",
                          self->worker->options->runtime_endpoint);

    /* Twice through, with those that failed last time second, so that they hold up no other. */
    AUTO_JSON json_t *earlier = self->applied;
    self->applied = json_object();
    for (size_t i = 0; i < 2 * listing->n_containers; i++) {
        const Cri__Container *container = listing->containers[i % listing->n_containers];
        json_t *known = json_object_get(earlier, container->id);
        bool retry = i >= listing->n_containers;
        if (retry != json_is_false(known) || !container->identity ||
            (unsigned)container->state > CRI__CONTAINER__STATE__RUNNING)
            continue;

        const struct pin_row *pin = pod_pin(pins, pod_uid_of(container), container->identity->name);
        AUTO_FREE char *list = cpus_format(pin ? &pin->cpus : shared);
        AUTO_JSON json_t *wanted = json_sprintf("%d %s", container->state, list);
        if (!json_equal(known, wanted) && monotonic_ms() < until_ms)
            known = update(self, container, list, err) == 0 ? wanted : json_false();
        json_object_set(self->applied, container->id, known);
        if (json_is_false(known))
            result = -EIO;
        else if (!json_equal(known, wanted))
            self->unfinished = true;
    }
    return result;
}

static bool has_pinned(const struct runtime *self)
{
    return json_object_size(self->memory.entries) > 0;
}

static bool remember(struct runtime *self, bool pinned)
{
    worker_demand(self->worker, pinned ? FEATURE_RUNTIME | FEATURE_STOCK : 0);
    memory_replace(&self->memory, pinned ? json_pack("{sb}", "pinned", true) : json_object());
    return memory_flush_now(&self->memory, self->worker);
}

static bool is_wanted(const struct worker *worker)
{
    const struct pinning_row *pinning = ROW_FIRST(&worker->view, pinning);
    return worker_settings(worker)->pinning && !(pinning && pinning->refused);
}

static int converge(struct runtime *self, struct error *err)
{
    const struct rows *view = &self->worker->view;
    const struct pinning_row *pinning = ROW_FIRST(view, pinning);
    bool wanted = is_wanted(self->worker);
    bool stored = remember(self, has_pinned(self) || (wanted && pinning));

    if (wanted && pinning && !stored)
        return error_set(err, EIO, "write to %s, without which the pins might never be undone",
                         self->worker->options->state_dir);
    if (wanted)
        return pinning ? apply(self, &pinning->shared, view, err) : 0;
    if (!has_pinned(self) || !ROW_FIRST(view, census))
        return 0;

    /*
     * An empty list would undo nothing, so they get all the CPUs by name. But if the kubelet has
     * taken over, it has set every container anew, and its work must stand.
     */
    int result = kubelet_assigns_cpus(view)
                     ? 0
                     : apply(self, &ROW_FIRST(view, machine)->online, &(struct rows){ 0 }, err);
    if (result == 0 && !self->unfinished)
        remember(self, false);
    return result;
}

static void report(struct runtime *self)
{
    AUTO_ROWS struct rows rows = { 0 };

    if (self->failures > TOLERATED_FAILURES)
        problem_add(&rows, &this_node, SEVERITY_ERROR, "topology.pinning: cannot %s",
                    self->failure.text);
    worker_publish(self->worker, 0, &rows);
}

static void step(struct runtime *self)
{
    struct worker *worker = self->worker;
    int64_t began_us = monotonic_us();
    bool informed = worker_has(worker, ROWS(settings)) || worker_restoring(worker);

    self->unfinished = false;
    int result = informed && ROW_FIRST(&worker->view, machine) ? converge(self, &self->failure) : 0;
    int64_t pause_ms = tenants_pause_ms(&worker->view, monotonic_ms() - self->pods_changed_ms,
                                        worker->options->runtime_sync_ms);

    self->failures = result < 0 ? self->failures + 1 : 0;
    if (result < 0)
        pause_ms = LESSER(pause_ms, backoff_ms(self->failures - 1, FIRST_RETRY_MS, LAST_RETRY_MS));
    self->due_ms = monotonic_ms() + (self->unfinished ? 0 : pause_ms);
    report(self);
    worker_account(worker, began_us);

    /* A stopping agent waits for an undo. */
    bool owes_undo = informed && has_pinned(self) && !is_wanted(worker);
    if (!self->unfinished && !(owes_undo && worker_stopping(worker)))
        worker_finish(worker);
}

int runtime_main(struct worker *worker, struct error *err)
{
    struct runtime self = {
        .worker = worker,
        .peer = { worker->broker_fd, BROKER_RUNTIME, CALL_TIMEOUT_MS, NULL },
        .applied = json_object(),
    };

    (void)err;
    memory_load(&self.memory, worker);
    for (;;) {
        row_mask changed = worker_refresh(worker);
        if (changed & OBJECTS(TENANT))
            self.pods_changed_ms = monotonic_ms();
        if (changed || monotonic_ms() >= self.due_ms)
            step(&self);
        worker_wait(worker, NULL, 0, self.due_ms);
    }
}
