/* Starts, aborts and finishes experiments. Their status is all the state that this takes. */
#include "wattle/model/experiment.h"

#include "status.h"
#include "wattle/kube/selector.h"
#include "wattle/model/targeting.h"

enum {
    START_DELAY_S = 2, /* for the agents to hear of it */

    /* After the end, a node's report is awaited for two blocks, within these limits. */
    SHORTEST_WAIT_S = 10,
    LONGEST_WAIT_S = 600,
};

struct trial {
    struct pass *pass;
    struct fleet *fleet;
    const struct object *object;
    struct experiment_spec spec;
    json_t *status, *errors;
};

static const struct object *find(const struct pass *pass, enum kind kind, const char *name)
{
    OBJECT_EACH (pass->in, kind, object)
        if (targeting_is_in(object, pass->options->namespace) && text_equal(object->name, name))
            return object;
    return NULL;
}

struct buffer experiment_nodes(const struct pass *pass, struct fleet *fleet,
                               const struct object *object)
{
    const struct object *workload = find(pass, KIND_WORKLOAD, json_text(object->spec, "workload"));
    struct buffer nodes = { 0 };

    if (!workload || model_check(workload, &(struct error){ 0 }) < 0 ||
        model_check(object, &(struct error){ 0 }) < 0)
        return nodes;

    AUTO_BUFFER struct buffer of_workload = fleet_affected_by(fleet, workload);
    LISTED_EACH (&of_workload, entry)
        if (selector_matches(json_at(object->spec, "nodeSelector"), entry->node->node->labels))
            node_list_add(&nodes, entry->node, NULL);
    return nodes;
}

/* Lists the objects with a profile's name. Returns whether there is any, or none is named. */
static bool add_profile(const struct pass *pass, const char *name, struct buffer *subjects)
{
    bool found = !*name;

    OBJECT_EACH (pass->in, KIND_PROFILE, profile) {
        if (!*name || !targeting_is_in(profile, pass->options->namespace) ||
            !(text_equal(profile->name, name) ||
              text_equal(json_text(profile->spec, "name"), name)))
            continue;
        buffer_printf(subjects, ", PowerProfile %s/%lld", profile->name,
                      (long long)profile->generation);
        found = true;
    }
    return found;
}

/* What is measured, as text that changes with each edit of it. */
static int describe_subjects(const struct trial *trial, struct buffer *out, struct error *err)
{
    const struct experiment_spec *spec = &trial->spec;
    const struct object *workload = find(trial->pass, KIND_WORKLOAD, spec->workload);

    if (!workload)
        return error_set(err, ENOENT,
                         "spec.workload: there is no PowerWorkload %s, or only a generated one, "
                         "which has no `pods` to select",
                         spec->workload);
    if (spec->work.endpoint.port && !spec->work.pods && !json_at(workload->spec, "pods"))
        return error_set(err, EINVAL, "spec.work.pods: missing, and the workload selects no pods");

    buffer_printf(out, "PowerWorkload %s/%lld", workload->name, (long long)workload->generation);
    for (enum arm arm = 0; arm < ARMS; arm++) {
        const char *name = arm == ARM_CANDIDATE && !*spec->profiles[arm]
                               ? json_text(workload->spec, "powerProfile")
                               : spec->profiles[arm];
        if (!add_profile(trial->pass, name, out))
            return error_set(err, ENOENT, "spec.%s: there is no PowerProfile %s",
                             arm == ARM_BASELINE ? "baseline" : "candidate", name);
    }
    return 0;
}

static void set_phase(const struct trial *trial, const char *phase)
{
    json_object_set_new(trial->status, "phase", json_string(phase));
}

/* Steals `cause`. */
static void abort_trial(const struct trial *trial, json_t *cause)
{
    set_phase(trial, PHASE_ABORTED);
    json_array_insert_new(trial->errors, 0, cause);
}

static bool has_phase(const struct object *object, const char *phase)
{
    return text_equal(json_text(object->status, "phase"), phase);
}

static int compare_listed(const void *a, const void *b)
{
    const struct listed_node *first = a, *second = b;
    return COMPARE(first->node, second->node);
}

static bool share_a_node(const struct buffer *nodes, const struct buffer *others)
{
    LISTED_EACH (nodes, entry)
        if (others->data && bsearch(entry, others->data, others->length / sizeof *entry,
                                    sizeof *entry, compare_listed))
            return true;
    return false;
}

/* A running experiment on any of the nodes; or else an older one that is about to start there. */
static const struct object *find_rival(const struct trial *trial, const struct buffer *nodes)
{
    const struct object *waiting = NULL;

    OBJECT_EACH (trial->pass->in, KIND_EXPERIMENT, other) {
        bool is_running = has_phase(other, PHASE_RUNNING);
        bool is_new = !other->status && other < trial->object;
        if (!(is_running || is_new) || !targeting_is_in(other, trial->pass->options->namespace))
            continue;
        AUTO_BUFFER struct buffer others = experiment_nodes(trial->pass, trial->fleet, other);
        if (share_a_node(nodes, &others) && is_running)
            return other;
        waiting = share_a_node(nodes, &others) ? other : waiting;
    }
    return waiting;
}

/* Adds the names of the nodes without a meter, and returns how many nodes have reported. */
static size_t find_unmetered(const struct buffer *nodes, json_t *unmetered)
{
    size_t reported = 0;

    LISTED_EACH (nodes, entry) {
        const struct object *power_node = entry->node->power_node;
        if (!power_node_has_report(power_node))
            continue;
        reported++;
        if (!json_is_true(json_at(power_node->status, "hardware.metered")))
            json_array_append_new(unmetered, json_string(power_node->name));
    }
    return reported;
}

static void start(const struct trial *trial, const char *subjects)
{
    int64_t start_s = trial->pass->now_s + START_DELAY_S;
    struct timetable timetable = timetable_of(&trial->spec, trial->object->uid, start_s);

    json_object_update_new(trial->status,
                           json_pack("{ss,ss,ss,sI,ss}", "phase", PHASE_RUNNING, "startTime",
                                     text_timestamp(start_s).text, "endTime",
                                     text_timestamp(timetable_end_s(&timetable)).text,
                                     "startedGeneration", (json_int_t)trial->object->generation,
                                     "subjects", subjects));
}

/* What may yet appear is waited for. What cannot be measured is refused for good. */
static void try_to_start(const struct trial *trial)
{
    AUTO_BUFFER struct buffer nodes = experiment_nodes(trial->pass, trial->fleet, trial->object);
    AUTO_JSON json_t *unmetered = json_array();
    AUTO_BUFFER struct buffer subjects = { 0 };
    const struct object *rival = find_rival(trial, &nodes);
    struct error err;

    if (describe_subjects(trial, &subjects, &err) < 0)
        json_array_append_new(trial->errors, json_string(err.text));
    else if (find_unmetered(&nodes, unmetered) == 0)
        json_array_append_new(trial->errors,
                              json_string("it has no node whose agent has reported; the workload "
                                          "and spec.nodeSelector must both select one"));
    else if (json_array_size(unmetered))
        abort_trial(trial, message_with_nodes(NO_METER, unmetered));
    else if (rival && has_phase(rival, PHASE_RUNNING))
        abort_trial(trial,
                    json_sprintf("PowerExperiment %s is running on some of the same nodes, and "
                                 "experiments may not overlap",
                                 rival->name));
    else if (!rival)
        start(trial, subjects.data);
}

/* The result is computed once, at the fixed end. Looking earlier would make its interval false. */
static void try_to_finish(const struct trial *trial)
{
    struct pass *pass = trial->pass;
    struct timetable timetable = timetable_of(&trial->spec, trial->object->uid,
                                              timestamp_s(json_text(trial->status, "startTime")));
    int64_t end_s = timetable_end_s(&timetable);
    int64_t give_up_s = end_s + CLAMP(timetable.block_ms / 500, SHORTEST_WAIT_S, LONGEST_WAIT_S);
    AUTO_BUFFER struct buffer nodes = experiment_nodes(pass, trial->fleet, trial->object);
    AUTO_JSON json_t *reports = json_object();
    bool is_complete = pass->now_s >= end_s;

    LISTED_EACH (&nodes, entry) {
        const struct object *power_node = entry->node->power_node;
        json_t *report = power_node ? json_at(power_node->status, "experiment") : NULL;
        is_complete &= text_equal(json_text(report, "run"), timetable.run);
        json_object_set(reports, entry->node->node->name, report ? report : json_null());
    }
    if (!is_complete && pass->now_s < give_up_s) {
        pass_again_at(pass, pass->now_s < end_s ? end_s : give_up_s);
        return;
    }

    json_t *result = experiment_result(&trial->spec, &timetable, reports);
    AUTO_FREE char *message = text_format("The verdict is %s.", json_text(result, "verdict"));
    struct origin origin = origin_of(trial->object);
    set_phase(trial, PHASE_FINISHED);
    json_object_set_new(trial->status, "result", result);
    request_event(pass->out, &origin, "Normal", PHASE_FINISHED, message, "");
}

static void follow(const struct trial *trial, bool is_valid)
{
    AUTO_BUFFER struct buffer subjects = { 0 };
    struct error err;

    /* Once the last block is over, no edit can change what was measured. */
    bool has_ended = trial->pass->now_s >= timestamp_s(json_text(trial->status, "endTime"));
    if (!is_valid || json_integer_value(json_at(trial->status, "startedGeneration")) !=
                         trial->object->generation)
        abort_trial(trial, json_string("its spec was edited while it ran"));
    else if (!has_ended && describe_subjects(trial, &subjects, &err) < 0)
        abort_trial(trial, json_string(err.text));
    else if (!has_ended && !text_equal(subjects.data, json_text(trial->status, "subjects")))
        abort_trial(trial,
                    json_string("its workload or one of its profiles was edited while it ran"));
    else
        try_to_finish(trial);
}

void status_add_experiment(struct pass *pass, struct fleet *fleet, const struct object *object,
                           json_t *status, json_t *errors)
{
    static const char *const kept[] = { "phase",    "startTime", "endTime", "startedGeneration",
                                        "subjects", "result",    NULL };
    struct trial trial = { pass, fleet, object, .status = status, .errors = errors };
    struct decoder decoder = model_decoder(object);
    bool is_valid = decode_experiment_spec(object->spec, &trial.spec, &decoder) == 0;

    json_object_update_new(status, json_project(object->status, kept));
    if (has_phase(object, PHASE_RUNNING)) {
        follow(&trial, is_valid);
    } else if (has_phase(object, PHASE_ABORTED)) {
        json_array_clear(errors);
        json_array_extend(errors, json_at(object->status, "errors"));
    } else if (!has_phase(object, PHASE_FINISHED) && !status_first_error(errors)) {
        try_to_start(&trial);
    }
}
