/* Which objects Wattle or KPM generated. An object of uncertain origin counts as the user's. */
#include "wattle/model/model.h"

/* Removing a field leaves no trace in managedFields, so the spec must also match the preset. */
bool profile_is_generated(const struct object *profile)
{
    const struct preset *preset = preset_for_base_profile(profile->name);

    return object_author(profile) == AUTHOR_WATTLE &&
           text_equal(json_label(profile->labels, LABEL_MANAGED_BY), "wattle") && preset &&
           text_equal(json_text(profile->spec, "epp"), preset->epp) &&
           !json_is_true(json_at(profile->spec, "shared"));
}

static bool is_named_as_mirror(const struct object *workload)
{
    AUTO_FREE char *name = generated_name("%s-%s", json_text(workload->spec, "powerProfile"),
                                          json_text(workload->spec, "workloadNodes.name"));
    return text_equal(name, workload->name) && !json_is_true(json_at(workload->spec, "allCores"));
}

static struct cpus containers_cpus(const struct object *workload)
{
    struct cpus cpus = { 0 };

    JSON_EACH (json_at(workload->spec, "workloadNodes.containers"), container)
        decode_cpus(json_at(container, "exclusiveCpus"), &cpus, &(struct decoder){ 0 });
    return cpus;
}

struct cpus workload_listed_cpus(const struct object *workload)
{
    return !*workload->file && is_named_as_mirror(workload) ? containers_cpus(workload)
                                                            : (struct cpus){ 0 };
}

bool workload_is_generated(const struct object *workload)
{
    if (object_author(workload) == AUTHOR_USER || !is_named_as_mirror(workload) ||
        json_at(workload->spec, "pods"))
        return false;

    /*
     * managedFields records only the last writer of a list. So once KPM has added a pod's CPUs to
     * `cpuIds`, the only trace of a user's edit is an id that no container accounts for.
     */
    struct cpus by_hand = { 0 }, listed = containers_cpus(workload);
    decode_cpus(json_at(workload->spec, "workloadNodes.cpuIds"), &by_hand, &(struct decoder){ 0 });
    cpus_subtract(&by_hand, &listed);
    return cpus_empty(&by_hand);
}

bool cron_job_is_generated(const struct object *job, const struct rows *objects)
{
    enum author author = object_author(job);

    if (author == AUTHOR_USER || author == AUTHOR_WATTLE)
        return author == AUTHOR_WATTLE;

    /* KPM names a cron job after its TimeOfDay, which is named after a node. */
    AUTO_FREE char *suffix =
        text_format("-%lld-%lld-%lld", json_integer_value(json_at(job->spec, "hour")),
                    json_integer_value(json_at(job->spec, "minute")),
                    json_integer_value(json_at(job->spec, "second")));
    if (!text_ends_with(job->name, suffix))
        return false;
    AUTO_FREE char *owner =
        text_format("%.*s", (int)(strlen(job->name) - strlen(suffix)), job->name);
    return author == AUTHOR_KPM || rows_find_object(objects, KIND_TIME_OF_DAY, owner) ||
           rows_find_object(objects, KIND_NODE, owner);
}

bool object_is_mirror(const struct object *object, const struct rows *objects)
{
    return (object->kind == KIND_WORKLOAD && workload_is_generated(object)) ||
           (object->kind == KIND_CRON_JOB && cron_job_is_generated(object, objects));
}

bool kpm_may_be_running(const struct rows *objects, const struct object *config)
{
    AUTO_JSON json_t *awaited = json_object(); /* KPM's PowerNodes without a report from Wattle */

    OBJECT_EACH (objects, KIND_POWER_NODE, power_node)
        if (!power_node_has_report(power_node) && object_author(power_node) == AUTHOR_KPM)
            json_object_set_new(awaited, power_node->name, json_true());
    OBJECT_EACH (objects, KIND_NODE, node)
        if (json_object_size(awaited) && json_object_get(awaited, node->name) &&
            config_selects(config, node))
            return true;
    return false;
}
