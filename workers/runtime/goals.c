/*
 * The CPUs that each container should have, while Wattle places them and until that is undone.
 * The state file holds:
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
#include "runtime.h"
#include "wattle/model/pod.h"
#include "wattle/model/qos.h"
#include "wattle/model/settings.h"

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

void goals_load_state(struct runtime *self)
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

void goals_update(struct runtime *self)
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

bool goals_advance_undo(struct runtime *self)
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

bool goals_undo_is_pending(const struct runtime *self)
{
    return has_inputs(self->worker) && self->pinned && !wants_pinning(self->worker);
}
