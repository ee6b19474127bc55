/* Each policy object's status, from what the nodes report. */
#include "status.h"

#include <stdlib.h>

#include "wattle/model/experiment.h"
#include "wattle/model/targeting.h"

/* Every agent watches these objects, so their status stays small whatever the cluster's size. */
enum {
    MAX_ERRORS = 10,
    LISTED_NODES = 250,      /* in the PowerConfig's status.nodes */
    NODES_PER_PAUSE_S = 100, /* see defer_write() */
};

/* Without a node's containers, so that pods cause no passes. */
static const char *const power_node_fields[] = {
    "metadata.name",       "metadata.namespace",
    "metadata.generation", "metadata.annotations",
    "metadata.author",     "status.objects",
    "status.hardware",     "status.experiment",
    "status.conditions",   NULL,
};

const struct excerpt status_excerpts[] = {
    { KIND_POWER_NODE, .fields = power_node_fields },
    { KIND_WORKLOAD, .skips = workload_is_generated },
    { .kind = KINDS },
};

static bool repeats_an_entry(const json_t *errors, const char *message)
{
    JSON_EACH (errors, entry)
        if (text_after(message, json_string_value(entry)))
            return true;
    return false;
}

/* Adds the nodes' errors about this generation, grouped by message. */
static void add_node_errors(json_t *errors, const struct object *object,
                            const struct buffer *reports)
{
    AUTO_JSON json_t *nodes_by_message = json_object();

    LISTED_EACH (reports, entry) {
        const json_t *messages = json_at(entry->report, "errors");
        if (!messages || entry->node->state == NODE_DOWN ||
            json_integer_value(json_at(entry->report, "generation")) != object->generation)
            continue;
        JSON_EACH (messages, message)
            if (json_is_string(message) && !repeats_an_entry(errors, json_string_value(message)))
                json_array_append_new(
                    json_ensure(nodes_by_message, json_string_value(message), json_array),
                    json_string(entry->node->node->name));
    }
    status_add_grouped(errors, nodes_by_message, MAX_ERRORS);
}

/* Finds the problems that are the same on every node, or that no node would report. */
static void check_object(const struct pass *pass, const struct fleet *fleet,
                         const struct object *object, struct rows *out)
{
    const struct object *config = config_in_force(pass->in, pass->options->namespace);
    struct origin origin = origin_of(object);
    struct error err;

    if (targeting_check_namespace(object, pass->options->namespace, &err) < 0) {
        problem_add(out, &origin, SEVERITY_ERROR, "metadata.namespace: %s", err.text);
        return;
    }
    if (model_check(object, &err) < 0)
        problem_add(out, &origin, SEVERITY_ERROR, "%s", err.text);
    if (object->kind == KIND_CRON_JOB && json_object_get(object->labels, LABEL_GENERATED))
        problem_add(out, &origin, SEVERITY_ERROR,
                    "metadata.labels: not in force while it has " LABEL_GENERATED "; without that "
                    "label it would act on every node");
    if (object->kind == KIND_CONFIG)
        config_report(object, config, pass->in, out);
    if (object == config && fleet->daemon_set && object_author(fleet->daemon_set) == AUTHOR_USER)
        problem_add(out, &origin, SEVERITY_WARNING,
                    "DaemonSet " AGENT_DAEMON_SET " is yours, so the operator leaves it alone; to "
                    "hand it over, delete it with --cascade=orphan");
    if (!config)
        problem_add(out, &origin, SEVERITY_WARNING,
                    "there is no PowerConfig, so no node is managed");

    struct named_node node = targeting_named_node(object);
    if (!*node.name || fleet_find(fleet, node.name))
        return;
    if (!rows_find_object(pass->in, KIND_NODE, node.name))
        problem_add(out, &origin, SEVERITY_ERROR, "%s: no node is named %s%s", node.field,
                    node.name, node.remedy);
    else if (config)
        problem_add(out, &origin, SEVERITY_WARNING, "the PowerConfig does not select node %s",
                    node.name);
}

static void add_nodes(json_t *status, const struct fleet *fleet)
{
    json_t *names = json_array();

    for (size_t i = 0; i < MIN(fleet->count, LISTED_NODES); i++)
        json_array_append_new(names, json_string(fleet->nodes[i].node->name));
    json_set_unless_empty(status, "nodes", names);
    json_object_set_new(status, "nodeCount", json_integer((json_int_t)fleet->count));
}

/*
 * The Ready condition of an object without errors, which is to get `status`. The result borrows
 * from `progress`, which is NULL for an object that no node follows.
 */
static struct condition readiness(const struct pass *pass, struct fleet *fleet,
                                  const struct object *object, const json_t *status,
                                  const struct buffer *reports, struct progress *progress)
{
    struct condition ready = { "True", "Accepted", "Every node concerned has applied it." };
    bool is_experiment = object->kind == KIND_EXPERIMENT;

    if (is_experiment && !text_equal(json_text(status, "phase"), PHASE_RUNNING))
        return json_at(status, "result")
                   ? (struct condition){ "True", PHASE_FINISHED, "Its result is in its status." }
                   : (struct condition){ "Unknown", REASON_PROGRESSING, "It has yet to start." };
    if (progress) {
        AUTO_BUFFER struct buffer affected = is_experiment ? experiment_nodes(pass, fleet, object)
                                                           : fleet_affected_by(fleet, object);
        *progress = progress_of(fleet, object, &affected, reports);
    }

    if (progress && progress->worst > NODE_DOWN)
        return (struct condition){ "Unknown", node_state_reasons[progress->worst],
                                   progress->message };
    if (progress && progress->worst == NODE_DOWN)
        ready.message = progress->message;
    else if (json_at(status, "errors"))
        ready.message = "There are warnings in status.errors.";
    else if (!progress || progress->node_count == 0)
        ready.message = "It concerns no managed node.";
    return ready;
}

/*
 * During a rollout in a large cluster the nodes named in a condition change all the time, and each
 * write reaches every agent. So a change to the text alone waits, longer with more nodes.
 */
static bool defer_write(struct pass *pass, const struct fleet *fleet, const struct object *object,
                        json_t *status, struct condition ready)
{
    AUTO_JSON json_t *patch = json_merge_patch(object->status, status);
    int64_t written_s = timestamp_s(json_text(object->json, "statusWrittenAt"));
    int64_t pause_s = (int64_t)(fleet->count / NODES_PER_PAUSE_S);

    if (json_object_size(patch) != 1 || !json_at(patch, "conditions") ||
        !text_equal(json_text(ready_condition(object->json), "status"), ready.status) ||
        llabs(pass->now_s - written_s) >= pause_s)
        return false;
    pass_again_at(pass, written_s + pause_s);
    return true;
}

static void update_status(struct pass *pass, struct fleet *fleet, const struct object *object)
{
    static const char *const kpm_only[] = { "id", "active", "lastSuccessfulTime", NULL };
    AUTO_JSON json_t *status = json_project(object->status, kpm_only);
    AUTO_BUFFER struct buffer reports = text_equal(object->namespace, pass->options->namespace)
                                            ? fleet_reports_on(fleet, object)
                                            : (struct buffer){ 0 };
    AUTO_JSON json_t *errors = json_array();
    AUTO_ROWS struct rows found = { 0 };

    check_object(pass, fleet, object, &found);
    ROW_EACH (&found, problem, problem)
        if (json_array_size(errors) < MAX_ERRORS)
            status_add_problem(errors, problem);
    if (object->kind == KIND_EXPERIMENT)
        status_add_experiment(pass, fleet, object, status, errors);
    add_node_errors(errors, object, &reports);
    json_set_unless_empty(status, "errors", json_incref(errors));

    /* No agent reports on a PowerConfig that another one outranks. */
    bool is_outranked = object->kind == KIND_CONFIG &&
                        object != config_in_force(pass->in, pass->options->namespace);
    if (object->kind == KIND_CONFIG && !is_outranked)
        add_nodes(status, fleet);
    const struct listed_node *first = (const void *)reports.data;
    if (object->kind == KIND_WORKLOAD && reports.length == sizeof *first)
        json_object_set_new(status, "node:", json_string(first->node->node->name));
    if (object->kind == KIND_TIME_OF_DAY || object->kind == KIND_CRON_JOB)
        status_add_schedule(pass, object, status);

    const char *error = status_first_error(errors);
    struct progress progress = { 0 };
    struct condition ready =
        error ? (struct condition){ "False", "Refused", error }
              : readiness(pass, fleet, object, status, &reports, is_outranked ? NULL : &progress);
    status_set_ready(status, object, ready, pass->now_s);

    /* Send an Event only for an error that the status does not show yet. */
    if (error && !json_has_text(json_at(object->status, "errors"), error)) {
        struct origin origin = origin_of(object);
        request_event(pass->out, &origin, "Warning", "Refused", error, "");
    }
    if (!defer_write(pass, fleet, object, status, ready))
        request_status(pass->out, object, json_incref(status));
}

/* A budget's status is its ledger, which `budget` writes. */
static bool has_own_worker(const struct pass *pass, const struct object *object)
{
    return object->kind == KIND_BUDGET && text_equal(object->namespace, pass->options->namespace);
}

void status_reconcile(struct pass *pass)
{
    const struct object *config = config_in_force(pass->in, pass->options->namespace);
    bool beside_kpm = kpm_may_be_running(pass->in, config);
    AUTO_FLEET struct fleet fleet;

    fleet_build(&fleet, pass->in, config);
    fleet_set_states(&fleet);

    for (enum kind kind = 0; kind < POLICY_KINDS; kind++) {
        /* KPM's agent decides by a cron job's status.lastScheduleTime whether to run it. */
        if (kind == KIND_CRON_JOB && beside_kpm)
            continue;
        OBJECT_EACH (pass->in, kind, object)
            if (pass_owns(pass, object->name) && !object_is_mirror(object, pass->in) &&
                !has_own_worker(pass, object))
                update_status(pass, &fleet, object);
    }
    for (const struct managed_node *node = fleet.nodes; node < fleet.nodes + fleet.count; node++)
        if (pass_owns(pass, node->node->name))
            agent_correct_power_node(pass, &fleet, node);
}
