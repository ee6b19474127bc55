/* Mirrors: the generated PowerWorkloads and cron jobs that only display what a node is doing. */
#include "deploy.h"
#include "wattle/model/targeting.h"

static json_t *new_mirror(const struct pass *pass, enum kind kind, const char *name, json_t *spec)
{
    json_t *object = request_new_object(kind, pass->options->namespace, name);

    json_object_set_new(json_at(object, "metadata.labels"), LABEL_GENERATED, json_string("true"));
    json_object_set_new(object, "spec", spec);
    return object;
}

/* KPM's workloads are never deleted: KPM's agent may act on them until ours has reported. */
static bool is_adopted_mirror(const struct object *object, const struct rows *in)
{
    return object_author(object) == AUTHOR_WATTLE && object_is_mirror(object, in);
}

static json_t *workload_for(const struct pass *pass, const char *node, json_t *power_node,
                            const char *profile)
{
    AUTO_FREE char *name = generated_name("%s-%s", profile, node);
    json_t *mirror = json_pack("{ss}", "name", node), *containers = json_array();
    struct cpus cpus = { 0 };

    JSON_EACH (json_at(power_node, "spec.powerContainers"), container) {
        struct decoder decoder = { 0 };
        if (!text_equal(json_text(container, "powerProfile"), profile))
            continue;
        json_array_append(containers, container);
        decode_cpus(json_at(container, "exclusiveCpus"), &cpus, &decoder);
    }
    json_set_unless_empty(mirror, "containers", containers);
    json_set_unless_empty(mirror, "cpuIds", json_cpu_array(&cpus));
    return new_mirror(
        pass, KIND_WORKLOAD, name,
        json_pack("{ss,ss,so}", "name", name, "powerProfile", profile, "workloadNodes", mirror));
}

void deploy_workloads(struct pass *pass, json_t *power_nodes)
{
    struct generated set = { KIND_WORKLOAD, object_is_mirror, .may_delete = is_adopted_mirror };
    const char *node, *profile;
    json_t *power_node, *cpus;

    generated_begin(&set, pass);
    json_object_foreach (power_nodes, node, power_node)
        json_object_foreach (json_at(power_node, "status.capacity"), profile, cpus)
            generated_want(&set, workload_for(pass, node, power_node, profile));
    generated_end(&set);
}

static json_t *cron_job_spec(const struct object *time_of_day, const struct schedule_spec *schedule,
                             size_t index)
{
    static const char *const copied[] = {
        "until", "days", "pods", "cState", "turbo", "packagePowerLimitWatts", NULL,
    };
    const struct schedule_entry *entry = &schedule->entries[index];
    json_t *spec =
        json_project(json_array_get(json_at(time_of_day->spec, "schedule"), index), copied);

    json_object_update_new(spec,
                           json_pack("{si,si,si,ss,ss,sO*}", "hour", entry->second / 3600, "minute",
                                     entry->second / 60 % 60, "second", entry->second % 60,
                                     "timeZone", schedule->zone, "profile", entry->profile,
                                     "reservedCPUs", json_at(time_of_day->spec, "reservedCPUs")));
    return spec;
}

static void want_cron_jobs(const struct pass *pass, struct generated *set, const char *prefix,
                           const struct object *time_of_day, const struct schedule_spec *schedule)
{
    for (size_t i = 0; i < schedule->entry_count; i++) {
        uint32_t second = schedule->entries[i].second;
        size_t same_time = 0; /* earlier entries with this time, on other days */
        char suffix[24] = "";

        for (size_t earlier = 0; earlier < i; earlier++)
            same_time += schedule->entries[earlier].second == second;
        if (same_time)
            TEXT_PRINT(suffix, "-%zu", same_time + 1);
        AUTO_FREE char *name = generated_name("%s-%u-%u-%u%s", prefix, second / 3600,
                                              second / 60 % 60, second % 60, suffix);
        generated_want(
            set, new_mirror(pass, KIND_CRON_JOB, name, cron_job_spec(time_of_day, schedule, i)));
    }
}

/* A new {name: true} of the TimeOfDays that a node reports, and that its own does not hide. */
static json_t *schedules_followed(const char *node, json_t *power_node, const json_t *priorities)
{
    const json_t *own_priority = json_object_get(priorities, node);
    json_t *names = own_priority ? json_pack("{sb}", node, true) : json_object();

    JSON_EACH (json_at(power_node, "status.objects"), report) {
        const char *error = status_first_error(json_at(report, "errors"));
        const json_t *priority = json_object_get(priorities, json_text(report, "name"));
        if (text_equal(json_text(report, "kind"), kinds[KIND_TIME_OF_DAY].name) && priority &&
            !(error && text_after(error, NOT_IN_FORCE)) &&
            (!own_priority || json_integer_value(priority) > json_integer_value(own_priority)))
            json_object_set_new(names, json_text(report, "name"), json_true());
    }
    return names;
}

/*
 * A new {schedule's name: the starts of its jobs' names}. A job is named after its node, as in KPM.
 * Where a node follows several schedules, the name of one that selects the node comes first.
 */
static json_t *job_prefixes(const struct pass *pass, json_t *power_nodes)
{
    AUTO_JSON json_t *priorities = json_object();
    json_t *prefixes = json_object(), *power_node, *unused;
    const char *node, *schedule;

    OBJECT_EACH (pass->in, KIND_TIME_OF_DAY, time_of_day)
        if (text_equal(time_of_day->namespace, pass->options->namespace))
            json_object_set_new(priorities, time_of_day->name,
                                json_integer(targeting_priority(time_of_day->spec)));
    json_object_foreach (power_nodes, node, power_node) {
        AUTO_JSON json_t *followed = schedules_followed(node, power_node, priorities);
        json_object_foreach (followed, schedule, unused)
            json_array_append_new(json_ensure(prefixes, schedule, json_array),
                                  json_object_size(followed) == 1 || text_equal(schedule, node)
                                      ? json_string(node)
                                      : json_sprintf("%s.%s", schedule, node));
    }
    return prefixes;
}

void deploy_cron_jobs(struct pass *pass, json_t *power_nodes)
{
    struct generated set = { KIND_CRON_JOB, object_is_mirror, .may_delete = object_is_mirror };
    AUTO_FREE struct schedule_spec *schedule = xcalloc(1, sizeof *schedule);
    AUTO_JSON json_t *prefixes = job_prefixes(pass, power_nodes);

    generated_begin(&set, pass);
    OBJECT_EACH (pass->in, KIND_TIME_OF_DAY, time_of_day) {
        struct decoder decoder = model_decoder(time_of_day);
        if (!text_equal(time_of_day->namespace, pass->options->namespace) ||
            decode_time_of_day_spec(time_of_day->spec, schedule, &decoder) < 0)
            continue;
        JSON_EACH (json_object_get(prefixes, time_of_day->name), prefix)
            want_cron_jobs(pass, &set, json_string_value(prefix), time_of_day, schedule);
    }
    generated_end(&set);
}
