/* Who wrote an object, from the API server's record of which client manages which field. */
#include "wattle/kube/object.h"

#define LAST_APPLIED "kubectl.kubernetes.io/last-applied-configuration"

static const char *const author_names[AUTHORS] = { "unknown", "user", "kpm", "wattle" };

/* The kinds that are generated. A field manager is named after its program by default. */
static const struct generator {
    const char *kpm_manager;

    /*
     * If set, the manager of this field is the author, because only the object's creator writes it.
     * Users may edit the rest of the spec, as `kubectl rollout restart` does, without becoming the
     * author.
     */
    const char *creator_field;
} generators[KINDS] = {
    [KIND_PROFILE] = { "manager", NULL },
    [KIND_WORKLOAD] = { "nodeagent", NULL },
    [KIND_CRON_JOB] = { "nodeagent", NULL },
    [KIND_POWER_NODE] = { "manager", "f:nodeName" },
    [KIND_DAEMON_SET] = { "manager", "f:selector" },
};

/* Neither KPM nor Wattle uses server-side apply: both create, update and patch. */
static enum author author_of_entry(const json_t *entry, const struct generator *generator)
{
    const char *manager = json_text(entry, "manager");

    if (!text_equal(json_text(entry, "operation"), "Update"))
        return AUTHOR_USER;
    if (text_equal(manager, "wattle"))
        return AUTHOR_WATTLE;
    return text_equal(manager, generator->kpm_manager) ? AUTHOR_KPM : AUTHOR_USER;
}

/* KPM's agent also edits users' objects, so the author is whoever created the spec. */
static enum author author_of_spec(const json_t *entries, const struct generator *generator)
{
    enum author maker = AUTHOR_USER;

    JSON_EACH (entries, entry) {
        const json_t *fields = json_at(entry, "fieldsV1.f:spec");
        bool made =
            json_object_get(fields, generator->creator_field ? generator->creator_field : ".");
        if (!fields || (generator->creator_field && !made))
            continue;
        enum author writer = author_of_entry(entry, generator);
        if (writer == AUTHOR_USER)
            return AUTHOR_USER;
        if (made)
            maker = writer;
    }
    return maker;
}

enum author object_author(const struct object *object)
{
    const json_t *metadata = json_at(object->json, "metadata");
    const json_t *entries = json_at(metadata, "managedFields");
    const struct generator *generator = object->kind < KINDS ? &generators[object->kind] : NULL;
    const char *recorded = json_text(metadata, "author");
    bool labelled = text_equal(json_label(object->labels, LABEL_MANAGED_BY), "wattle");

    for (enum author author = 0; author < AUTHORS; author++)
        if (text_equal(recorded, author_names[author]))
            return author;
    if (object_has_annotation(object, LAST_APPLIED))
        return AUTHOR_USER;

    if (json_array_size(entries) > 0) {
        enum author author =
            generator && generator->kpm_manager ? author_of_spec(entries, generator) : AUTHOR_USER;
        return author == AUTHOR_KPM && labelled ? AUTHOR_WATTLE : author;
    }

    /* A cluster may strip managedFields. The label is then the only evidence. */
    if (labelled)
        return AUTHOR_WATTLE;
    return *object->file || json_at(metadata, "resourceVersion") ? AUTHOR_USER : AUTHOR_UNKNOWN;
}

json_t *object_project(enum kind kind, json_t *json, const char *const *fields)
{
    struct object object = object_wrap(kind, json);
    json_t *kept = json_project(json, fields);

    json_object_set_new(json_at(kept, "metadata"), "author",
                        json_string(author_names[object_author(&object)]));
    return kept;
}
