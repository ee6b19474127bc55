/* What a watch keeps of its objects, and how they are published. */
#include "api.h"
#include "projections.h"
#include "wattle/model/pod.h"

enum { WHOLE_POD_BYTES = 2 * MAX_OBJECT_VALUES }; /* a value takes at least two bytes */

struct json_read_limit resource_read_limit(const struct resource *resource)
{
    return (struct json_read_limit){
        .whole_bytes = resource->kind == KIND_POD ? WHOLE_POD_BYTES : MAX_DOCUMENT_BYTES,
        .paths = resource->fields,
        .unparsed_paths = resource->unparsed_fields,
    };
}

uint64_t resource_version(const json_t *object)
{
    const char *version = json_text(object, "metadata.resourceVersion");
    uint64_t number;

    return text_scan_number(&version, INT64_MAX, &number) ? number : 0;
}

static json_t *project(const struct watch *watch, json_t *object)
{
    const struct resource *resource = watch->resource;

    if (resource->kind < POLICY_KINDS && resource->scope == EVERYWHERE &&
        !text_equal(json_text(object, "metadata.namespace"), watch->options->namespace))
        return project_stray_policy(object);
    if (resource->is_followed)
        return project_ledger_for_node(object, watch->options->node_name);
    return resource->project ? resource->project(object) : json_project(object, resource->fields);
}

bool watch_store(struct watch *watch, json_t *set, json_t *object, bool deleted)
{
    AUTO_FREE char *key = text_format("%s/%s", json_text(object, "metadata.namespace"),
                                      json_text(object, "metadata.name"));
    const struct resource *resource = watch->resource;
    AUTO_JSON json_t *kept = deleted ? NULL : project(watch, object);
    uint64_t version = resource_version(object);

    watch->newest_version = MAX(watch->newest_version, version);
    if (!kept)
        return json_object_del(set, key) == 0;
    if (watch->missed && missed_has(watch->missed, kept))
        json_object_set_new(kept, POD_MISSED, json_true());
    if (json_deeper_than(kept, MAX_NESTING)) /* the reconciler then reports this reason */
        json_object_set_new(kept, "spec", json_string("nesting deeper than the limit of 64"));
    AUTO_FREE char *text = json_compact(kept);
    AUTO_JSON json_t *entry =
        json_pack("[o,b,b,O*]", json_string_nocheck(text), resource->marks && resource->marks(kept),
                  resource->kind == KIND_POD && pod_has_started(kept),
                  resource->unparsed_fields ? json_object_get(object, JSON_UNPARSED) : NULL);
    return !json_equal(entry, json_object_get(set, key)) && json_object_set(set, key, entry) == 0;
}

void watch_replace_objects(struct watch *watch, json_t *objects)
{
    watch->changed |= !json_equal(watch->objects, objects);
    json_decref(watch->objects);
    watch->objects = objects;
}

void watch_absorb(struct watch *watch, const json_t *objects, bool complete)
{
    json_t *set = watch->objects && !complete ? json_copy(watch->objects) : json_object();

    JSON_EACH (objects, object)
        watch_store(watch, set, object, false);
    watch_replace_objects(watch, set);

    /* Events since the last version would not undo this. */
    if (watch->changed && watch->version)
        watch_abandon(watch);
}

bool watch_any_marked(const struct watch *watch)
{
    const char *key;
    json_t *entry;

    json_object_foreach (watch->objects, key, entry)
        if (json_is_true(json_array_get(entry, ENTRY_MARKED)))
            return true;
    return false;
}

/* An entry that lacks the element `which` gives its ENTRY_TEXT. */
static json_t *texts_of(const struct watch *watch, enum kind kind, size_t which, bool *over_quota)
{
    const char *key;
    json_t *entry;

    if (watch->resource->kind == KIND_POD)
        return pods_within_quota(watch, kind, over_quota);

    json_t *texts = json_array();
    json_object_foreach (watch->objects, key, entry)
        json_array_append(
            texts, json_array_get(entry, which < json_array_size(entry) ? which : ENTRY_TEXT));
    return texts;
}

json_t *watch_texts(struct watch *watch, enum kind kind)
{
    json_t *texts = texts_of(watch, kind, ENTRY_UNPARSED, &watch->over_quota);

    /* An empty section would not say which name was found missing. */
    if (watch->resource->is_followed && json_array_size(texts) == 0) {
        AUTO_JSON json_t *absent = json_pack("{s{ss}}", "metadata", "name", watch->followed_name);
        AUTO_FREE char *text = json_compact(absent);
        json_array_append_new(texts, json_string(text));
    }
    return texts;
}

void watch_print(const struct watch *watch, struct buffer *out)
{
    AUTO_JSON json_t *texts = texts_of(watch, KIND_NODE_POD, ENTRY_TEXT, &(bool){ false });

    buffer_printf(out, "[");
    JSON_EACH (texts, text) {
        buffer_add(out, ",", text_index > 0);
        buffer_add(out, json_string_value(text), json_string_length(text));
    }
    buffer_printf(out, "]");
}
