/*
 * The `topology` worker: publishes the node's NodeResourceTopology objects, and decides the pins.
 *
 * Its state file holds the "pods" and "pools" of pinning_decide(), the reclaim pool's size as
 * "poolCpus", and "published": [API group, ...].
 */
#include "topology.h"

#include "pinning.h"
#include "selection.h"
#include "wattle/model/pod.h"
#include "wattle/model/settings.h"

enum output {
    PINS,
    REQUESTS,
};

enum { RETRY_MS = 1000 };

/* The Node's memory and huge pages. A change in either means that the layout has changed. */
static json_t *memory_capacity(const struct object *node)
{
    json_t *capacity = json_object(), *value;
    const char *name;

    json_object_foreach (node ? json_at(node->status, "capacity") : NULL, name, value)
        if (text_equal(name, "memory") || text_after(name, "hugepages-"))
            json_object_set(capacity, name, value);
    return capacity;
}

static int refresh_layout(struct topology *self, struct error *err)
{
    const struct machine_row *machine = ROW_FIRST(&self->worker->view, machine);
    AUTO_JSON json_t *capacity = memory_capacity(self->node);

    if (cpus_equal(&machine->online, &self->online) && json_equal(capacity, self->capacity))
        return 0;
    AUTO_CLOSE int root_fd = worker_open_host_root(self->worker, err);
    if (root_fd < 0)
        return root_fd;
    if (layout_load(root_fd, &self->layout, err) < 0)
        return -err->code;

    self->online = machine->online;
    json_decref(self->capacity);
    self->capacity = json_incref(capacity);
    return 0;
}

static void report_refusal(struct topology *self, const char *setting, const char *cause)
{
    problem_add(&self->out, &self->settings->origin, SEVERITY_ERROR,
                "topology.%s: refused, because %s", setting, cause);
}

static void refuse_pinning(struct topology *self, const char *cause)
{
    ROW_ADD(&self->out, pinning)->refused = true;
    report_refusal(self, self->settings->pinning ? "pinning" : "nri", cause);
}

/* The static policy resets containers' cpusets, and only an NRI plugin can overrule it. */
static bool can_work_beside_kubelet(struct topology *self)
{
    const struct nri_row *nri = ROW_FIRST(&self->worker->view, nri);

    if (self->settings->pinning)
        report_refusal(self, "pinning",
                       "the kubelet's CPU manager policy is static, and the two would undo each "
                       "other's work; it takes the policy none");
    return self->settings->nri == NRI_PLACE && !(nri && nri->unreachable);
}

/* Returns false if an input is not known yet. */
static bool decide_pins(struct topology *self)
{
    const struct worker *worker = self->worker;
    const struct reclaim_row *reclaim = ROW_FIRST(&worker->view, reclaim);
    bool beside_kubelet = kubelet_assigns_cpus(&worker->view);
    json_t *earlier = self->state_file.entries;

    if (!options_have_pods(worker->options)) {
        refuse_pinning(self, "without a cluster only --kubelet-read-only-port can supply the pods");
        return true;
    }
    if (!worker_has(worker, OBJECTS(NODE_POD) | ROWS(pod_selector) | ROWS(profile)) ||
        !ROW_FIRST(&worker->view, cpu_manager))
        return false;
    if (beside_kubelet && !can_work_beside_kubelet(self)) {
        ROW_ADD(&self->out, pinning)->refused = true;
        return true;
    }
    if (ROW_FIRST(&worker->view, kubelet_config)->in_doubt) {
        refuse_pinning(self, "the kubelet's settings are in doubt, and a pod could get a reserved "
                             "CPU; the PowerNode's errors say more");
        return true;
    }

    /* After a restart the pool stays as it was, until `reclaim` has measured again. */
    json_int_t pool_cpus =
        reclaim ? reclaim->pool_cpus : json_integer_value(json_at(earlier, "poolCpus"));
    const struct pinning pinning = {
        .layout = &self->layout,
        .settings = self->settings,
        .kubelet = ROW_FIRST(&worker->view, kubelet_config),
        .node_labels = self->node ? self->node->labels : NULL,
        .pool_cpus = self->settings->reclaim ? (uint32_t)CLAMP(pool_cpus, 0, MAX_CPUS) : 0,
        .cannot_store = self->cannot_store,
        .pools_only = beside_kubelet || !self->settings->pinning,
        .beside_kubelet = beside_kubelet,
        .earlier_pods = json_at(earlier, "pods"),
        .earlier_pools = json_at(earlier, "pools"),
    };
    json_object_update_new(self->next_state, pinning_decide(&pinning, &worker->view, &self->out));
    json_object_set_new(self->next_state, "poolCpus", json_integer(pinning.pool_cpus));
    return true;
}

/* NULL if there can be pod pools, if that is not known yet, or if the node is being released. */
static const char *why_no_pools(const struct topology *self)
{
    const struct pinning_row *pinning = ROW_FIRST(&self->out, pinning);

    if (!ROW_FIRST(&self->worker->view, settings) || worker_restoring(self->worker))
        return NULL;
    if (!settings_move_containers(self->settings))
        return "a pool needs topology.pinning or topology.nri: place, and both are off";
    return pinning && pinning->refused
               ? "the agent cannot move containers on this node; the PowerConfig's errors say why"
               : NULL;
}

/* The features that the settings, the pod selectors and the pod pools call for. */
static unsigned features_needed(const struct topology *self)
{
    unsigned features = 0;

    if (self->settings->publish || settings_move_containers(self->settings))
        features |= FEATURE_TOPOLOGY | FEATURE_NODE_PODS | FEATURE_ALLOCATABLE;
    if (ROW_COUNT(&self->worker->view, pod_selector))
        features |= FEATURE_NODE_PODS;
    return features | (ROW_COUNT(&self->out, pod_pool) ? FEATURE_RECLAIM : 0);
}

/* Fills `out`, and replaces the state file's entries. `layout_error` may be NULL. */
static void decide(struct topology *self, const struct error *layout_error)
{
    struct worker *worker = self->worker;

    self->next_state = json_object();
    rows_clear(&self->out, ALL_ROWS);
    if (layout_error)
        problem_add(&self->out, &self->settings->origin, SEVERITY_ERROR, "topology: %s",
                    layout_error->text);

    ZONES_EACH (&self->layout, zone) {
        struct zone_row *row = ROW_ADD(&self->out, zone);
        row->id = zone->id;
        row->cpus = zone->cpus;
    }

    /* While an input is missing, the pins stay as they are, even those from before a crash. */
    bool settled =
        !settings_move_containers(self->settings) || (self->layout.zone_count && decide_pins(self));
    if (!settled) {
        AUTO_ROWS struct rows last = { 0 };
        worker_read_own_output(worker, PINS, &last);
        rows_append(&self->out, &last,
                    ROWS(pinning) | ROWS(pin) | ROWS(pod_pool) | ROWS(claim) | ROWS(grant));
        json_object_update(self->next_state, self->state_file.entries);
    }
    selection_report(&worker->view, why_no_pools(self), &self->out);

    unsigned features = topology_publish(self, settled && self->layout.zone_count);
    worker_demand(worker, features | features_needed(self));
    state_file_replace(&self->state_file, self->next_state);
}

/* After a failed write: decides again with only the placements on disk, which are in `earlier`. */
static void fall_back_to_stored(struct topology *self, json_t *earlier,
                                const struct error *layout_error)
{
    const char *state_dir = self->worker->options->state_dir;

    self->cannot_store = true;
    state_file_replace(&self->state_file, json_incref(earlier));
    decide(self, layout_error);
    json_object_del(self->state_file.entries, "pods");
    json_object_set(self->state_file.entries, "pods", json_at(earlier, "pods"));

    if (self->settings->pinning)
        problem_add(&self->out, &self->settings->origin, SEVERITY_ERROR,
                    "topology.pinning: cannot write to %s, so no further pod is pinned", state_dir);
    else if (self->settings->publish)
        problem_add(&self->out, &this_node, SEVERITY_WARNING,
                    "topology.publish: cannot write to %s, so the objects stay behind if "
                    "publishing ends while the agent is down",
                    state_dir);
}

/* Returns false if the pass has to be retried. */
static bool run_pass(struct topology *self)
{
    struct worker *worker = self->worker;
    AUTO_JSON json_t *earlier = json_incref(self->state_file.entries);
    struct error err;

    self->settings = worker_settings(worker);
    self->node = rows_find_object(&worker->view, KIND_NODE, worker->options->node_name);
    self->cannot_store = false;
    const struct error *layout_error = refresh_layout(self, &err) < 0 ? &err : NULL;

    /* A placement is on disk before it is acted on. */
    decide(self, layout_error);
    if (!state_file_flush_now(&self->state_file, worker))
        fall_back_to_stored(self, earlier, layout_error);
    return worker_publish(worker, PINS, &self->out) &&
           worker_publish(worker, REQUESTS, &self->out) && !layout_error && !self->cannot_store;
}

int topology_main(struct worker *worker, struct error *err)
{
    AUTO_FREE struct topology *self = xcalloc(1, sizeof *self);
    int64_t due_ms = 0;

    (void)err;
    self->worker = worker;
    self->groups_changed_ms = monotonic_ms();
    state_file_load(&self->state_file, worker);

    for (;;) {
        int64_t began_us = monotonic_us();
        if (worker_refresh(worker))
            due_ms = 0;
        if (monotonic_ms() >= due_ms) {
            bool done = !worker_has(worker, ROWS(settings) | ROWS(machine) | OBJECTS(NODE)) ||
                        run_pass(self);
            due_ms = monotonic_ms() + (done ? GIVE_UP_MS : RETRY_MS);
            worker_account(worker, began_us);
        }
        worker_finish(worker);
        worker_wait(worker, NULL, 0, due_ms);
    }
}
