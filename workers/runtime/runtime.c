/*
 * The `runtime` worker: gives each container the CPUs that `topology` has decided on, through CRI,
 * and all the CPUs again when pinning ends. Its state file holds:
 *
 *   "pinned": true           from before the first update until all updates are undone
 *   "besideKubelet": true    with it, if the kubelet's static policy was in force at the time
 *   "waiting": {ID: true}    after that, the containers that could not be given offline CPUs
 *   "wasOffline": CPU LIST   the CPUs that were seen offline in the meantime
 *
 * Under cgroup v2 a cpuset accepts offline CPUs, and uses them when they return. Under cgroup v1 a
 * cpuset refuses them, and a CPU that goes offline leaves every cpuset for good. A container can
 * then have that CPU again only once somebody has added it back to the parent cpusets.
 */
#include "report.h"
#include "updater.h"
#include "wattle/model/pod.h"
#include "wattle/model/qos.h"
#include "wattle/model/settings.h"
#include "wattle/worker/state_file.h"

_Static_assert(MAX_UPDATES + 1 < BUS_MAX_OTHER_FDS, "worker_wait() must take all the calls");

enum {
    CALL_TIMEOUT_MS = 2500,

    /* The kubelet's own limit. A pod's author can inflate a listing with container hooks. */
    MAX_REPLY_BYTES = 16 << 20,
};

enum task {
    TASK_NONE,
    TASK_PIN,
    TASK_UNDO,
    TASK_SAVE_STATE, /* pinning waits until "pinned" can be written to the state file */
};

struct runtime {
    struct worker *worker;
    struct updater updater;
    enum task task;
    struct cpus online;
    uint32_t nri_synchronizations;

    struct state_file state_file;
    bool pinned, beside_kubelet;
    json_t *waiting;
    struct cpus was_offline;

    struct grpc_peer listing;
    bool listed;         /* the last listing succeeded */
    bool inputs_changed; /* since the last listing began */
    int64_t pods_changed_ms, due_ms;
    unsigned failures; /* consecutive failures to list or to save the state */
    struct error failure;
};

/* Returns false if the state could not be written to disk. */
static bool save_state(struct runtime *self, bool pinned)
{
    json_t *entries = pinned ? json_pack("{sb}", "pinned", true) : json_object();

    if (pinned && self->beside_kubelet)
        json_object_set_new(entries, "besideKubelet", json_true());
    if (!pinned)
        json_set_unless_empty(entries, "waiting", json_incref(self->waiting));
    bool has_state = json_object_size(entries) > 0;
    if (has_state)
        json_set_unless_empty(entries, "wasOffline", json_cpu_list(&self->was_offline));
    worker_demand(self->worker,
                  has_state ? FEATURE_RUNTIME | FEATURE_ALLOCATABLE | FEATURE_NODE_PODS : 0);
    state_file_replace(&self->state_file, entries);
    return state_file_flush_now(&self->state_file, self->worker);
}

static void load_state(struct runtime *self)
{
    state_file_load(&self->state_file, self->worker);
    self->pinned = json_is_true(json_at(self->state_file.entries, "pinned"));
    self->beside_kubelet = json_is_true(json_at(self->state_file.entries, "besideKubelet"));
    self->waiting = json_incref(json_at(self->state_file.entries, "waiting"));
    if (cpus_parse(json_text(self->state_file.entries, "wasOffline"), &self->was_offline) < 0)
        self->was_offline = (struct cpus){ 0 };
}

/* `waiting` is stolen, and may be NULL. */
static void end_pinning(struct runtime *self, json_t *waiting)
{
    json_decref(self->waiting);
    self->waiting = waiting;
    self->pinned = false;
}

static void track_hotplug(struct runtime *self, const struct machine_row *machine)
{
    struct cpus offline = machine->present;

    cpus_subtract(&offline, &machine->online);
    cpus_merge(&self->was_offline, &offline);
    if (!cpus_equal(&self->online, &machine->online))
        CONTAINERS_EACH (&self->updater.containers, container)
            container_invalidate(container);
    self->online = machine->online;
}

/* While the plugin was away, nothing kept the kubelet from resetting cpusets. */
static void track_nri(struct runtime *self)
{
    const struct nri_row *nri = ROW_FIRST(&self->worker->view, nri);

    if (!nri || nri->synchronizations == self->nri_synchronizations)
        return;
    self->nri_synchronizations = nri->synchronizations;
    CONTAINERS_EACH (&self->updater.containers, container)
        if (self->beside_kubelet)
            container_invalidate(container);
}

static bool has_inputs(const struct worker *worker)
{
    return (worker_has(worker, ROWS(settings)) || worker_restoring(worker)) &&
           ROW_FIRST(&worker->view, machine);
}

static bool wants_pinning(const struct worker *worker)
{
    const struct pinning_row *pinning = ROW_FIRST(&worker->view, pinning);
    return settings_move_containers(worker_settings(worker)) && !(pinning && pinning->refused);
}

static enum task choose_task(struct runtime *self)
{
    const struct rows *view = &self->worker->view;
    bool wanted = wants_pinning(self->worker);

    if (wanted && ROW_FIRST(view, pinning)) {
        self->beside_kubelet = ROW_FIRST(view, pinning)->beside_kubelet;
        self->pinned |= save_state(self, true);
        return self->pinned ? TASK_PIN : TASK_SAVE_STATE;
    }

    /* A kubelet that now assigns CPUs has reset every cpuset itself. Do not overwrite that. */
    bool can_undo = !wanted && ROW_FIRST(view, cpu_manager) &&
                    (!self->beside_kubelet || worker_has(self->worker, OBJECTS(NODE_POD)));
    if (can_undo && kubelet_assigns_cpus(view) && !self->beside_kubelet)
        end_pinning(self, NULL);
    save_state(self, self->pinned);
    return can_undo && (self->pinned || json_object_size(self->waiting)) ? TASK_UNDO : TASK_NONE;
}

static void add_choice(struct goal *goal, const struct cpus *cpus)
{
    AUTO_JSON json_t *list = json_cpu_list(cpus);

    if (!cpus_empty(cpus) && !json_has_text(goal->cpu_lists, json_string_value(list)))
        json_array_append(goal->cpu_lists, list);
}

/* The CPUs that a container would have without Wattle. */
static struct cpus unpinned_cpus(const struct runtime *self)
{
    const struct rows *view = &self->worker->view;
    struct cpus cpus = self->online, reserved = qos_system_cpus(view);

    cpus_subtract(&cpus, &ROW_FIRST(view, cpu_manager)->granted);
    if (self->beside_kubelet && ROW_FIRST(view, kubelet_config)->strict_reservation)
        cpus_subtract(&cpus, &reserved);
    return cpus;
}

/* `pods` is from pods_by_local_uid(). */
static struct goal goal_of(const struct runtime *self, const json_t *pods,
                           const struct container *container)
{
    const struct rows *view = &self->worker->view;
    bool needs_undo = self->pinned || json_object_get(self->waiting, container->id);

    if (self->task != TASK_PIN && !(self->task == TASK_UNDO && needs_undo))
        return (struct goal){ 0 };
    if (self->beside_kubelet &&
        kubelet_may_dedicate(json_object_get(pods, container->pod_uid), container->name))
        return (struct goal){ 0 };

    const struct pin_row *pin =
        self->task == TASK_PIN ? pod_pin(view, container->pod_uid, container->name) : NULL;
    struct cpus cpus = self->task == TASK_PIN
                           ? *pinned_cpus(view, container->pod_uid, container->name)
                           : unpinned_cpus(self);
    struct goal goal = { json_array(), 0 };

    /*
     * CRI ignores an empty list, so an undo names all the CPUs. A container that has not started
     * gets only online ones: the kernel checks its list at the start, and a refusal would fail it.
     */
    if (self->task == TASK_UNDO && container->running && !self->beside_kubelet)
        add_choice(&goal, &ROW_FIRST(view, machine)->present);
    add_choice(&goal, &cpus);
    goal.sufficient = json_array_size(goal.cpu_lists);
    cpus_subtract(&cpus, &self->was_offline);
    if (!pin || !pin->dedicated)
        add_choice(&goal, &cpus);
    return goal;
}

static void update_goals(struct runtime *self)
{
    if (has_inputs(self->worker)) {
        track_hotplug(self, ROW_FIRST(&self->worker->view, machine));
        self->task = choose_task(self);
        track_nri(self);
    } else {
        self->task = TASK_NONE;
    }

    AUTO_JSON json_t *pods = self->beside_kubelet ? pods_by_local_uid(&self->worker->view) : NULL;
    CONTAINERS_EACH (&self->updater.containers, container)
        container_set_goal(container, goal_of(self, pods, container));
}

/* Ends pinning once every container has all the CPUs it can take. Returns true on a change. */
static bool advance_undo(struct runtime *self)
{
    AUTO_JSON json_t *all = json_cpu_list(&ROW_FIRST(&self->worker->view, machine)->present);
    AUTO_JSON json_t *waiting = json_object();

    CONTAINERS_EACH (&self->updater.containers, container) {
        if (container_next_list(container))
            return false;
        if (container->goal.cpu_lists && !self->beside_kubelet &&
            !json_equal(container->in_force, all))
            json_object_set_new(waiting, container->id, json_true());
    }
    if (!self->pinned && json_equal(waiting, self->waiting))
        return false;
    end_pinning(self, json_incref(waiting));
    return true;
}

static void schedule(struct runtime *self, bool failed)
{
    const struct worker *worker = self->worker;
    int64_t pause_ms = pod_poll_interval_ms(&worker->view, monotonic_ms() - self->pods_changed_ms,
                                            worker->options->runtime_sync_ms);

    self->failures = failed ? self->failures + 1 : 0;
    if (failed)
        pause_ms = MIN(pause_ms, backoff_ms(self->failures - 1, FIRST_RETRY_MS, LAST_RETRY_MS));
    self->due_ms = monotonic_ms() + pause_ms;
}

static void end_listing(struct runtime *self, struct error *err)
{
    self->listed = !err;
    if (err) {
        error_wrap(err, "list the containers at %s", self->worker->options->runtime_endpoint);
        self->failure = *err;
    }
    schedule(self, !self->listed);
}

/* Returns whether there is a new listing. */
static bool collect_listing(struct runtime *self)
{
    AUTO_BUFFER struct buffer reply = { 0 };
    struct error err;

    int result = grpc_peer_poll(&self->listing, &reply, &err);
    if (result == 0)
        return false;

    AUTO_MESSAGE Cri__Listing *listing =
        result > 0 ? grpc_unpack(&cri__listing__descriptor, &reply) : NULL;
    if (listing) {
        containers_replace(&self->updater.containers, listing);
        containers_note_answers(&self->updater.containers, &self->worker->view);
    } else if (result > 0) {
        error_set(&err, EBADMSG, "its answer cannot be decoded");
    }
    end_listing(self, listing ? NULL : &err);
    return listing != NULL;
}

static void start_listing(struct runtime *self)
{
    struct error err;

    self->inputs_changed = false;
    if (self->task == TASK_NONE || self->task == TASK_SAVE_STATE) {
        self->listed = false;
        schedule(self, self->task == TASK_SAVE_STATE);
        error_set(&self->failure, EIO, "write to %s, without which the pins might never be undone",
                  self->worker->options->state_dir);
    } else if (grpc_peer_start(&self->listing, RUNTIME_SERVICE "ListContainers", NULL, &err)) {
        end_listing(self, &err);
    }
}

static void report(struct runtime *self)
{
    const struct rows *view = &self->worker->view;
    AUTO_ROWS struct rows rows = { 0 };

    if (self->failures > TOLERATED_FAILURES) {
        problem_add(&rows, &worker_settings(self->worker)->origin, SEVERITY_ERROR,
                    "topology.pinning: cannot %s", self->failure.text);
        if (self->task == TASK_SAVE_STATE)
            report_waiting_pods(view, "the agent cannot write to its state directory", &rows);
    } else {
        report_failed_updates(&self->updater.containers, view, &rows);
    }
    if (self->task == TASK_PIN && worker_settings(self->worker)->nri == NRI_PLACE)
        report_placed_late(&self->updater.containers, view, &rows);
    worker_publish(self->worker, 0, &rows);
}

/* Returns when there will next be something to do, unless a call ends first. */
static int64_t step(struct runtime *self)
{
    struct worker *worker = self->worker;
    row_mask changed = worker_refresh(worker);
    bool due = !self->listing.stream && monotonic_ms() >= self->due_ms;
    int64_t began_us = monotonic_us();

    if (changed & OBJECTS(NODE_POD))
        self->pods_changed_ms = monotonic_ms();
    self->inputs_changed |= changed != 0;
    updater_collect(&self->updater);
    if (collect_listing(self) || changed || due)
        update_goals(self);
    if (!self->listing.stream && (self->inputs_changed || due)) {
        start_listing(self);
        worker_account(worker, began_us);
    }

    int64_t retry_at_ms = self->listed ? updater_send(&self->updater) : NEVER_MS;
    if (self->task == TASK_UNDO && self->listed && advance_undo(self))
        update_goals(self);
    report(self);

    /* A stopping agent waits for an undo. */
    bool undo_pending = has_inputs(worker) && self->pinned && !wants_pinning(worker);
    bool busy = self->listing.stream || updater_is_busy(&self->updater);
    if (!busy && !(undo_pending && worker_stopping(worker)))
        worker_finish(worker);
    return MIN(retry_at_ms,
               self->listing.stream ? grpc_peer_deadline_ms(&self->listing) : self->due_ms);
}

int runtime_main(struct worker *worker, struct error *err)
{
    const struct grpc_peer cri = { worker->broker_fd, BROKER_RUNTIME, CALL_TIMEOUT_MS,
                                   .reply_limit_bytes = MAX_REPLY_BYTES };
    struct runtime self = { .worker = worker, .listing = cri };

    (void)err;
    for (size_t i = 0; i < MAX_UPDATES; i++)
        self.updater.updates[i].call = cri;
    load_state(&self);
    for (;;) {
        struct pollfd fds[MAX_UPDATES + 1];
        int64_t deadline_ms = step(&self);
        size_t count = updater_pollfds(&self.updater, fds, &deadline_ms);
        if (self.listing.stream)
            fds[count++] = grpc_pollfd(self.listing.channel);
        worker_wait(worker, fds, count, deadline_ms);
    }
}
