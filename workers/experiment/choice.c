/*
 * In a cluster the operator starts an experiment, and has checked it. Without one the agent does
 * both.
 */
#include "experiment.h"
#include "wattle/kube/selector.h"

enum { START_DELAY_S = 2 };

static bool is_applied(const struct rows *view, enum kind kind, const char *name)
{
    ROW_EACH (view, applied, applied)
        if (applied->origin.kind == kind && text_equal(applied->origin.name, name))
            return true;
    return false;
}

static bool has_profile(const struct rows *view, const char *name)
{
    ROW_EACH (view, effective_profile, profile)
        if (text_equal(profile->name, name) || text_equal(profile->origin.name, name))
            return true;
    return !*name;
}

static int check_node(const struct rows *view, const struct experiment_spec *spec,
                      struct error *err)
{
    if (!is_applied(view, KIND_WORKLOAD, spec->workload))
        return error_set(err, ENOENT, "spec.workload: no PowerWorkload %s is for this node",
                         spec->workload);
    if (!ROW_FIRST(view, meter))
        return error_set(err, ENODEV, NO_METER);
    for (enum arm arm = 0; arm < ARMS; arm++)
        if (!has_profile(view, spec->profiles[arm]))
            return error_set(err, EINVAL,
                             "spec.%s: profile %s does not exist, or cannot be used on this node",
                             arm == ARM_BASELINE ? "baseline" : "candidate", spec->profiles[arm]);
    return 0;
}

static bool is_started(const struct object *object)
{
    return text_equal(json_text(object->status, "phase"), PHASE_RUNNING) &&
           json_integer_value(json_at(object->status, "startedGeneration")) == object->generation;
}

/* A file's object has no uid, and an edit makes it another experiment. */
static char *identity_of(const struct object *object)
{
    AUTO_FREE char *spec = json_compact(object->spec);

    return text_format("%s %016llx", object->name, (unsigned long long)text_hash(spec));
}

static struct timetable timetable_without_cluster(const struct choice *choice, json_t *starts)
{
    AUTO_FREE char *identity = identity_of(choice->object);
    json_int_t start_s = json_integer_value(json_object_get(starts, identity));

    if (start_s <= 0 || start_s > UINT32_MAX)
        start_s = wall_clock_s() + START_DELAY_S;
    json_object_clear(starts);
    json_object_set_new(starts, identity, json_integer(start_s));
    return timetable_of(&choice->spec, identity, start_s);
}

/* Returns 1 if the node takes part, 0 if the experiment is not for it, or else an error. */
static int consider(const struct worker *worker, const struct object *object,
                    struct experiment_spec *spec, struct error *err)
{
    const struct rows *view = &worker->view;
    const struct object *node = rows_find_object(view, KIND_NODE, worker->options->node_name);
    bool standalone = worker->options->manifests != NULL;
    struct decoder decoder = model_decoder(object);

    if (!standalone && !is_started(object))
        return 0;
    if (decode_experiment_spec(object->spec, spec, &decoder) < 0)
        return error_set(err, EINVAL, "%s%s%s", object->file, *object->file ? ": " : "",
                         decoder.err.text);
    if (!selector_matches(spec->node_selector, node ? node->labels : NULL))
        return 0;

    int result = check_node(view, spec, err);
    return result == -ENOENT && !standalone ? 0 : result < 0 ? result : 1;
}

struct choice experiment_choose(const struct worker *worker, json_t *starts, struct rows *out)
{
    struct choice choice = { 0 };

    OBJECT_EACH (&worker->view, KIND_EXPERIMENT, object) {
        struct origin origin = origin_of(object);
        struct experiment_spec spec;
        struct error err;

        int result = consider(worker, object, &spec, &err);
        if (result != 0 && ROW_COUNT(out, observed) < MAX_STATUS_ROWS)
            ROW_ADD(out, observed)->origin = origin;
        if (result < 0)
            problem_add(out, &origin, SEVERITY_ERROR, "%s", err.text);
        else if (result > 0 && choice.object)
            problem_add(out, &origin, SEVERITY_ERROR,
                        NOT_IN_FORCE "a node takes part in one experiment at a time, and has %s",
                        choice.object->name);
        else if (result > 0)
            choice = (struct choice){ object, .spec = spec };
    }
    if (!choice.object)
        return choice;

    const struct object *workload =
        rows_find_object(&worker->view, KIND_WORKLOAD, choice.spec.workload);
    choice.work_pods = choice.spec.work.pods;
    if (!choice.work_pods && workload && model_check(workload, &(struct error){ 0 }) == 0)
        choice.work_pods = json_at(workload->spec, "pods");
    choice.timetable =
        worker->options->manifests
            ? timetable_without_cluster(&choice, starts)
            : timetable_of(&choice.spec, choice.object->uid,
                           timestamp_s(json_text(choice.object->status, "startTime")));
    return choice;
}
