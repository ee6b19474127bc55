/* `wattle status` for a cluster: a line for each group of alike nodes, and then every problem. */
#include <stdio.h>

#include "cluster.h"
#include "manager/commands/commands.h"

enum { NAMED_NODES = 3 }; /* in the text; the JSON has them all */

struct survey {
    json_t *groups;           /* by their JSON without the nodes */
    json_t *node_problems;    /* the same */
    json_t *problems;         /* of policy objects */
    json_t *pools;            /* with --node */
    json_t *ledgers, *shares; /* each by name */
    bool all_ready;
    bool one_node;
};

/* Adds a node to the entry of `entries` that equals `entry`, and returns that. Steals `entry`. */
static json_t *add_node_to(json_t *entries, json_t *entry, const json_t *power_node)
{
    AUTO_FREE char *key = json_compact(entry);

    if (json_object_get(entries, key))
        json_decref(entry);
    else
        json_object_set_new(entries, key, entry);
    entry = json_object_get(entries, key);
    json_array_append(json_ensure(entry, "nodes", json_array),
                      json_at(power_node, "metadata.name"));
    return entry;
}

static json_t *setting_of(const json_t *power_node, const char *name)
{
    JSON_EACH (json_at(power_node, "status.settings"), setting)
        if (text_equal(json_text(setting, "name"), name))
            return json_at(setting, "value");
    return NULL;
}

static void add_to_group(struct survey *survey, const json_t *power_node)
{
    const json_t *status = json_at(power_node, "status"), *summary = json_at(status, "summary");
    const char *ready = json_text(ready_condition(power_node), "status");
    json_t *group = add_node_to(
        survey->groups,
        json_pack("{ss,sO*,sO*,sO*,sO*,sO*,sO*,sO*,sO*}", "ready", *ready ? ready : "Unknown",
                  "driver", json_at(status, "driver"), "cpuCount", json_at(summary, "cpuCount"),
                  "minKHz", json_at(status, "hardware.core.minKHz"), "maxKHz",
                  json_at(status, "hardware.core.maxKHz"), "sharedProfile",
                  json_at(summary, "sharedProfile"), "sharedMHz", json_at(summary, "sharedMHz"),
                  "turbo", setting_of(power_node, "turbo"), "packagePowerLimitWatts",
                  setting_of(power_node, "packagePowerLimitWatts")),
        power_node);

    json_object_set_new(group, "tunedPods",
                        json_integer(json_integer_value(json_at(group, "tunedPods")) +
                                     (uint32_t)json_integer_value(json_at(summary, "tunedPods"))));
}

static void add_node(const json_t *power_node, void *context)
{
    struct survey *survey = context;
    AUTO_JSON json_t *problems = json_array();
    json_t *why = why_node_is_not_ready(power_node);

    add_to_group(survey, power_node);
    survey->all_ready &= !why;
    if (why)
        json_array_append_new(problems, json_pack("{ss,so}", "severity", "error", "message", why));
    add_status_errors(problems, json_at(power_node, "status.errors"), NULL);
    JSON_EACH (problems, problem)
        add_node_to(survey->node_problems, json_incref(problem), power_node);
    if (!survey->one_node)
        return;

    survey->pools = power_node_pools(power_node);
    JSON_EACH (json_at(power_node, "status.objects"), report) {
        add_status_errors(survey->problems, json_at(report, "errors"),
                          json_pack("{ss,ss}", "kind", json_text(report, "kind"), "name",
                                    json_text(report, "name")));
    }
}

/* The operator has already gathered what the nodes say of each object. */
static void add_policy_object(const json_t *object, void *context)
{
    struct survey *survey = context;
    const json_t *ready = ready_condition(object);
    AUTO_JSON json_t *name = json_pack("{ss,ss}", "kind", json_text(object, "kind"), "name",
                                       json_text(object, "metadata.name"));

    add_status_errors(survey->problems, json_at(object, "status.errors"), json_incref(name));
    if (!ready || text_equal(json_text(ready, "status"), "Unknown"))
        json_array_append_new(survey->problems,
                              json_pack("{ss,sO,ss}", "severity", "error", "object", name,
                                        "message",
                                        ready ? json_text(ready, "message")
                                              : "It has no status. Is the operator running?"));
}

static void add_by_name(const json_t *object, void *index)
{
    json_object_set_new(index, json_text(object, "metadata.name"), json_deep_copy(object));
}

/* A kind that KPM lacks counts as empty if its CRD or the right to list it is missing. */
static int list_kind(struct cluster *cluster, enum kind kind,
                     void (*each)(const json_t *object, void *context), void *context,
                     struct error *err)
{
    AUTO_BUFFER struct buffer path = { 0 };

    http_add_path(&path, kind, cluster->namespace, "");
    http_add_query(&path, "labelSelector", kind < POLICY_KINDS ? "!" LABEL_GENERATED : "");
    int result = cluster_list(cluster, path.data, each, context, err);
    return kinds[kind].is_addition && result == -EACCES ? 0 : result;
}

static int survey_budgets(struct cluster *cluster, struct survey *survey, struct error *err)
{
    if (list_kind(cluster, KIND_LEDGER, add_by_name, survey->ledgers, err) < 0)
        return -err->code;
    return json_object_size(survey->ledgers)
               ? list_kind(cluster, KIND_SHARE, add_by_name, survey->shares, err)
               : 0;
}

static json_t *budget_members(const struct survey *survey, const char *only_node)
{
    json_t *members = json_array(), *ledger;
    const char *name;

    json_object_foreach (survey->ledgers, name, ledger) {
        JSON_EACH (json_at(ledger, "status.members"), member) {
            const char *node = json_text(member, "node");
            if (!only_node || text_equal(node, only_node))
                json_array_append_new(
                    members, report_member(name, member, json_object_get(survey->shares, node)));
        }
    }
    return members;
}

static int survey_cluster(struct cluster *cluster, struct survey *survey, struct error *err)
{
    for (enum kind kind = 0; kind <= KIND_POWER_NODE; kind++)
        if (list_kind(cluster, kind, kind < POLICY_KINDS ? add_policy_object : add_node, survey,
                      err) < 0)
            return -err->code;
    return 0;
}

static int survey_node(struct cluster *cluster, const char *name, struct survey *survey,
                       struct error *err)
{
    AUTO_JSON json_t *power_node = NULL;
    int result = cluster_get(cluster, KIND_POWER_NODE, cluster->namespace, name, &power_node, err);

    if (result == 0)
        add_node(power_node, survey);
    return result == -ENOENT ? 0 : result;
}

static json_t *values_of(json_t *entries)
{
    json_t *values = json_array(), *entry;
    const char *key;

    json_object_foreach (entries, key, entry)
        json_array_append(values, entry);
    return values;
}

/* "a, b, c and 7 more" */
static json_t *name_some(const json_t *nodes)
{
    AUTO_BUFFER struct buffer text = { 0 };

    for (size_t i = 0; i < MIN(json_array_size(nodes), (size_t)NAMED_NODES); i++)
        buffer_join(&text, ", ", json_string_value(json_array_get(nodes, i)));
    if (json_array_size(nodes) > NAMED_NODES)
        buffer_printf(&text, " and %zu more", json_array_size(nodes) - NAMED_NODES);
    return json_string(buffer_text(&text));
}

static json_t *count_cell(json_int_t count)
{
    return count ? json_sprintf("%lld", count) : json_string("");
}

static json_t *group_line(const json_t *group)
{
    uint32_t min_khz = (uint32_t)json_integer_value(json_at(group, "minKHz"));
    uint32_t max_khz = (uint32_t)json_integer_value(json_at(group, "maxKHz"));
    const char *shared_mhz = json_text(group, "sharedMHz");

    return json_pack("[ossooossoo]",
                     count_cell((json_int_t)json_array_size(json_at(group, "nodes"))),
                     json_text(group, "ready"), json_text(group, "driver"),
                     count_cell(json_integer_value(json_at(group, "cpuCount"))),
                     max_khz ? json_sprintf("%s-%s", text_mhz(min_khz).text, text_mhz(max_khz).text)
                             : json_string(""),
                     json_sprintf("%s%s%s", json_text(group, "sharedProfile"),
                                  *shared_mhz ? " " : "", shared_mhz),
                     json_text(group, "turbo"), json_text(group, "packagePowerLimitWatts"),
                     count_cell(json_integer_value(json_at(group, "tunedPods"))),
                     name_some(json_at(group, "nodes")));
}

static void print_report(const json_t *report)
{
    json_t *table = json_pack("[[ssssssssss]]", "NODES", "READY", "DRIVER", "CPUS", "MHZ",
                              "SHARED POOL", "TURBO", "LIMIT W", "TUNED PODS", "NAMES");
    AUTO_JSON json_t *problems = json_deep_copy(json_at(report, "problems"));

    puts(json_text(report, "headline"));
    JSON_EACH (json_at(report, "groups"), group)
        json_array_append_new(table, group_line(group));
    print_table(table);
    print_pools(json_at(report, "pools"));
    print_budget_members(json_at(report, "budgetMembers"));
    JSON_EACH (problems, problem) {
        const json_t *nodes = json_at(problem, "nodes");
        if (nodes)
            json_object_set_new(problem, "object",
                                json_pack("{ss,so}", "kind",
                                          json_array_size(nodes) > 1 ? "Nodes" : "Node", "name",
                                          name_some(nodes)));
    }
    print_problems(problems);
}

static json_t *headline(const json_t *groups, const char *namespace, const char *only_node)
{
    size_t all = 0, ready = 0;

    JSON_EACH (groups, group) {
        size_t count = json_array_size(json_at(group, "nodes"));
        all += count;
        ready += text_equal(json_text(group, "ready"), "True") ? count : 0;
    }
    if (all > 0)
        return json_sprintf("%zu of %zu managed nodes are ready.", ready, all);
    return json_sprintf("Namespace %s has no PowerNode%s. Either no PowerConfig selects %s, or "
                        "Wattle is in another namespace: try --namespace.",
                        namespace, only_node ? " of that name" : "",
                        only_node ? "the node" : "any");
}

int cluster_status(const struct options *options)
{
    AUTO_JSON json_t *by_kind = json_object();
    AUTO_JSON json_t *by_message = json_object();
    AUTO_JSON json_t *of_objects = json_array();
    AUTO_JSON json_t *ledgers = json_object();
    AUTO_JSON json_t *shares = json_object();
    struct survey survey = { by_kind, by_message, of_objects, NULL,
                             ledgers, shares,     true,       options->node != NULL };
    struct error err;

    struct cluster *cluster = cluster_open(options, &err);
    if (!cluster ||
        (options->node ? survey_node(cluster, options->node, &survey, &err)
                       : survey_cluster(cluster, &survey, &err)) < 0 ||
        survey_budgets(cluster, &survey, &err) < 0)
        return command_fail("%s", err.text);

    json_t *groups = values_of(by_kind), *problems = values_of(by_message);
    json_array_extend(problems, of_objects);
    AUTO_JSON json_t *report = json_pack(
        "{so,so,so*,so,so}", "headline", headline(groups, cluster->namespace, options->node),
        "groups", groups, "pools", survey.pools, "budgetMembers",
        budget_members(&survey, options->node), "problems", problems);
    if (!print_json(options, report))
        print_report(report);

    JSON_EACH (of_objects, problem)
        survey.all_ready &= !text_equal(json_text(problem, "severity"), "error");
    return survey.all_ready && json_array_size(groups) > 0 ? EXIT_YES : EXIT_NO;
}
