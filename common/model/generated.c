/* Which objects Wattle or KPM generated, and which are the user's. */
#include "wattle/model.h"

bool profile_is_generated(const struct object *profile)
{
    /* A manifest applied over it, or making it the shared profile, takes it over. */
    return text_equal(json_label(profile->labels, LABEL_MANAGED_BY), "wattle") &&
           preset_for_base_profile(profile->name) && !object_was_applied(profile) &&
           !json_is_true(json_at(profile->spec, "shared"));
}

bool workload_is_generated(const struct object *workload)
{
    if (json_object_get(workload->labels, LABEL_GENERATED))
        return true;

    /* KPM labelled nothing. */
    AUTO_FREE char *name = generated_name("%s-%s", json_text(workload->spec, "powerProfile"),
                                          json_text(workload->spec, "workloadNodes.name"));
    return text_equal(name, workload->name) && !*workload->file && !object_was_applied(workload) &&
           !json_is_true(json_at(workload->spec, "allCores"));
}

bool cron_job_is_generated(const struct object *job, const struct rows *objects)
{
    if (json_object_get(job->labels, LABEL_GENERATED))
        return true;

    /* KPM labelled nothing, and named each after its TimeOfDay, which is named after a node. */
    AUTO_FREE char *suffix =
        text_format("-%lld-%lld-%lld", json_integer_value(json_at(job->spec, "hour")),
                    json_integer_value(json_at(job->spec, "minute")),
                    json_integer_value(json_at(job->spec, "second")));
    if (!text_ends_with(job->name, suffix) || *job->file || object_was_applied(job))
        return false;
    AUTO_FREE char *owner =
        text_format("%.*s", (int)(strlen(job->name) - strlen(suffix)), job->name);
    return rows_find_object(objects, KIND_TIME_OF_DAY, owner) ||
           rows_find_object(objects, KIND_NODE, owner);
}
