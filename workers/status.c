/* The operator's `status` worker: each policy object's status, from what the nodes report. */
#include "wattle/calendar.h"
#include "wattle/placement.h"
#include "wattle/reconcile.h"
#include "wattle/request.h"

/* Every agent watches these objects, so their status stays small whatever the cluster's size. */
enum {
    MAX_ERRORS = 10,
    NAMED_NODES = 3,
    LISTED_NODES = 250, /* in the PowerConfig's status.nodes */
};

static char *report_key(const char *kind, const char *name)
{
    return text_format("%s/%s", kind, name);
}

/* {"Kind/name": {node: its report}}, for the nodes that the config selects. */
static json_t *gather_reports(const struct pass *pass, json_t *selected)
{
    json_t *reports = json_object();

    OBJECT_EACH (pass->in, KIND_POWER_NODE, node) {
        if (!json_object_get(selected, node->name))
            continue;
        JSON_EACH (json_at(node->status, "objects"), report) {
            AUTO_FREE char *key = report_key(json_text(report, "kind"), json_text(report, "name"));
            json_object_set(json_ensure(reports, key, json_object), node->name, report);
        }
    }
    return reports;
}

static json_t *with_nodes(const char *message, const json_t *nodes)
{
    AUTO_BUFFER struct buffer names = { 0 };
    size_t count = json_array_size(nodes);

    for (size_t i = 0; i < LESSER(count, NAMED_NODES); i++)
        buffer_join(&names, ", ", json_string_value(json_array_get(nodes, i)));
    if (count == 1)
        return json_sprintf("%s (node %s)", message, buffer_text(&names));
    return json_sprintf("%s (%zu nodes: %s%s)", message, count, buffer_text(&names),
                        count > NAMED_NODES ? ", ..." : "");
}

static bool repeats_an_entry(const json_t *errors, const char *message)
{
    JSON_EACH (errors, entry)
        if (text_after(message, json_string_value(entry)))
            return true;
    return false;
}

/* Adds the nodes' errors, grouped by message. Returns how many nodes lag behind the object. */
static size_t add_node_errors(json_t *errors, const struct object *object, json_t *reports)
{
    AUTO_JSON json_t *nodes_by_message = json_object();
    size_t lagging = 0;
    const char *key;
    json_t *value;

    json_object_foreach (reports, key, value) {
        if (json_integer_value(json_at(value, "generation")) != object->generation) {
            lagging++;
            continue;
        }
        JSON_EACH (json_at(value, "errors"), message)
            if (json_is_string(message) && !repeats_an_entry(errors, json_string_value(message)))
                json_array_append_new(
                    json_ensure(nodes_by_message, json_string_value(message), json_array),
                    json_string(key));
    }

    /* Errors before warnings, so that the cut cannot make a failing object look Ready. */
    for (int warnings = 0; warnings <= 1; warnings++)
        json_object_foreach (nodes_by_message, key, value)
            if (!!text_after(key, WARNING_PREFIX) == warnings &&
                json_array_size(errors) < MAX_ERRORS)
                json_array_append_new(errors, with_nodes(key, value));
    return lagging;
}

/* What is wrong with an object whichever node looks at it, or because no node will. */
static void check_object(const struct pass *pass, const struct object *object,
                         const json_t *selected, struct rows *out)
{
    const struct object *config = config_in_force(pass->in, pass->options->namespace);
    struct origin origin = origin_of(object);
    struct error err;

    if (placement_check_namespace(object, pass->options->namespace, &err) < 0) {
        problem_add(out, &origin, SEVERITY_ERROR, "metadata.namespace: %s", err.text);
        return;
    }
    if (model_check(object, &err) < 0)
        problem_add(out, &origin, SEVERITY_ERROR, "%s", err.text);
    if (object->kind == KIND_CONFIG)
        config_report(object, config, pass->in, out);
    if (!config)
        problem_add(out, &origin, SEVERITY_WARNING,
                    "there is no PowerConfig, so no node is managed");

    struct named_node node = placement_named_node(object);
    if (!*node.name || json_object_get(selected, node.name))
        return;
    if (!rows_find_object(pass->in, KIND_NODE, node.name))
        problem_add(out, &origin, SEVERITY_ERROR, "%s: no node is named %s%s", node.field,
                    node.name, node.remedy);
    else if (config)
        problem_add(out, &origin, SEVERITY_WARNING, "the PowerConfig does not select node %s",
                    node.name);
}

/* The entries that came round last and that come next. */
struct switches {
    const struct schedule_entry *last, *next, *last_with_profile;
    int64_t last_s, next_s, last_with_profile_s;
};

static struct switches find_switches(const struct schedule_spec *spec, int64_t now_s)
{
    struct switches found = { .last_s = INT64_MIN,
                              .next_s = INT64_MAX,
                              .last_with_profile_s = INT64_MIN };

    for (const struct schedule_entry *entry = spec->entries;
         entry < spec->entries + spec->entry_count; entry++) {
        struct occurrences when = calendar_find(spec->zone, entry->second, entry->weekdays, now_s);
        if (when.last_s >= found.last_s) {
            found.last = entry;
            found.last_s = when.last_s;
        }
        if (when.next_s < found.next_s) {
            found.next = entry;
            found.next_s = when.next_s;
        }
        if (*entry->profile && when.last_s >= found.last_with_profile_s) {
            found.last_with_profile = entry;
            found.last_with_profile_s = when.last_s;
        }
    }
    return found;
}

static void add_schedule(struct pass *pass, const struct object *object, json_t *status)
{
    AUTO_FREE struct schedule_spec *spec = allocate(1, sizeof *spec);
    struct decoder decoder = model_decoder(object);
    bool is_job = object->kind == KIND_CRON_JOB;

    if ((is_job ? decode_cron_job_spec : decode_time_of_day_spec)(object->spec, spec, &decoder) < 0)
        return;
    struct switches found = find_switches(spec, pass->now_s);
    if (!found.last || !found.next)
        return;

    pass_again_at(pass, found.next_s);
    json_object_set_new(status, "lastScheduleTime", json_string(text_timestamp(found.last_s).text));
    if (!is_job)
        json_object_update_new(
            status, json_pack("{ss,ss,ss,ss*}", "lastSchedule", found.last->time, "nextSchedule",
                              found.next->time, "nextScheduleTime",
                              text_timestamp(found.next_s).text, "powerProfile",
                              found.last_with_profile ? found.last_with_profile->profile : NULL));
}

static void add_nodes(json_t *status, json_t *selected)
{
    json_t *names = json_array(), *value;
    const char *name;

    json_object_foreach (selected, name, value)
        if (json_array_size(names) < LISTED_NODES)
            json_array_append_new(names, json_string(name));
    json_set_unless_empty(status, "nodes", names);
    json_object_set_new(status, "nodeCount", json_integer((json_int_t)json_object_size(selected)));
}

static void update_status(struct pass *pass, const struct object *object, json_t *reports,
                          json_t *selected)
{
    static const char *const kpm_only[] = { "id", "active", "lastSuccessfulTime", NULL };
    json_t *status = json_project(object->status, kpm_only);
    AUTO_JSON json_t *errors = json_array();
    AUTO_ROWS struct rows found = { 0 };

    check_object(pass, object, selected, &found);
    ROW_EACH (&found, problem, problem)
        if (json_array_size(errors) < MAX_ERRORS)
            status_add_problem(errors, problem);
    size_t lagging = add_node_errors(errors, object, reports);
    json_set_unless_empty(status, "errors", json_incref(errors));

    if (object == config_in_force(pass->in, pass->options->namespace))
        add_nodes(status, selected);
    if (object->kind == KIND_WORKLOAD && json_object_size(reports) == 1)
        json_object_set_new(status,
                            "node:", json_string(json_object_iter_key(json_object_iter(reports))));
    if (object->kind == KIND_TIME_OF_DAY || object->kind == KIND_CRON_JOB)
        add_schedule(pass, object, status);

    const char *error = status_first_error(errors);
    struct condition ready = { "True", "Accepted", "No node reports a problem." };
    if (error)
        ready = (struct condition){ "False", "Refused", error };
    else if (lagging)
        ready = (struct condition){ "Unknown", "Progressing",
                                    "Some nodes have yet to report on this generation." };
    else if (json_array_size(errors))
        ready.message = "There are warnings in status.errors.";
    status_set_ready(status, object, ready, pass->now_s);

    /* An Event when the object turns bad, which is when its status is about to change. */
    if (error && !json_has_text(json_at(object->status, "errors"), error)) {
        struct origin origin = origin_of(object);
        request_event(pass->out, &origin, "Refused", error, "");
    }
    request_status(pass->out, object, status);
}

void status_reconcile(struct pass *pass)
{
    const struct object *config = config_in_force(pass->in, pass->options->namespace);
    AUTO_JSON json_t *selected = json_object();

    OBJECT_EACH (pass->in, KIND_NODE, node)
        if (config_selects(config, node))
            json_object_set_new(selected, node->name, json_true());
    AUTO_JSON json_t *reports = gather_reports(pass, selected);

    for (enum kind kind = 0; kind < POLICY_KINDS; kind++) {
        OBJECT_EACH (pass->in, kind, object) {
            AUTO_FREE char *key = report_key(kinds[kind].name, object->name);
            bool ours = text_equal(object->namespace, pass->options->namespace);
            if (!json_object_get(object->labels, LABEL_GENERATED) && pass_owns(pass, key))
                update_status(pass, object, ours ? json_object_get(reports, key) : NULL, selected);
        }
    }
}
