#include "wattle/worker/request.h"

#include <inttypes.h>

#include "wattle/model/model.h"

static void add(struct rows *out, const char *method, enum kind kind, const json_t *object,
                bool status, json_t *body)
{
    rows_add_document(out, ROW_request,
                      json_pack("{ss,si,ss,ss,sb,so}", "method", method, "kind", (int)kind,
                                "namespace", json_text(object, "metadata.namespace"), "name",
                                json_text(object, "metadata.name"), "status", status, "body",
                                body));
}

enum kind request_kind(const json_t *request)
{
    json_int_t kind = json_integer_value(json_at(request, "kind"));
    return kind >= 0 && kind < KINDS ? (enum kind)kind : KINDS;
}

json_t *request_new_object(enum kind kind, const char *namespace, const char *name)
{
    return json_pack("{ss,ss,s{ss,ss*,s{ss}}}", "apiVersion", kinds[kind].api_version, "kind",
                     kinds[kind].name, "metadata", "name", name, "namespace", namespace, "labels",
                     LABEL_MANAGED_BY, "wattle");
}

json_t *request_base_profile(const char *namespace, const char *name)
{
    const struct preset *preset = preset_for_base_profile(name);
    json_t *profile = request_new_object(KIND_PROFILE, namespace, name);

    json_object_set_new(profile, "spec",
                        json_pack("{ss,ss}", "name", name, "epp", preset ? preset->epp : ""));
    return profile;
}

void request_create(struct rows *out, enum kind kind, json_t *object)
{
    add(out, "POST", kind, object, false, object);
}

void request_replace(struct rows *out, const struct object *current, json_t *object)
{
    json_object_set(json_at(object, "metadata"), "resourceVersion",
                    json_at(current->json, "metadata.resourceVersion"));
    add(out, "PUT", current->kind, current->json, false, object);
}

void request_delete(struct rows *out, const struct object *current)
{
    if (json_at(current->json, "metadata.deletionTimestamp"))
        return;
    add(out, "DELETE", current->kind, current->json, false,
        json_pack("{s{ss,sO*}}", "preconditions", "uid", current->uid, "resourceVersion",
                  json_at(current->json, "metadata.resourceVersion")));
}

void request_patch(struct rows *out, const struct object *current, json_t *patch)
{
    add(out, "PATCH", current->kind, current->json, false, patch);
}

void request_patch_status(struct rows *out, const struct object *current, json_t *patch)
{
    add(out, "PATCH", current->kind, current->json, true, json_pack("{so}", "status", patch));
}

void request_patch_status_if_unchanged(struct rows *out, const struct object *current,
                                       json_t *patch)
{
    add(out, "PATCH", current->kind, current->json, true,
        json_pack("{s{sO*},so}", "metadata", "resourceVersion",
                  json_at(current->json, "metadata.resourceVersion"), "status", patch));
}

void request_annotation(struct rows *out, const struct object *current, const char *key,
                        const char *value)
{
    request_patch(out, current,
                  json_pack("{s{sO*,s{ss?}}}", "metadata", "resourceVersion",
                            json_at(current->json, "metadata.resourceVersion"), "annotations", key,
                            value));
}

void request_status(struct rows *out, const struct object *current, json_t *status)
{
    json_t *patch = json_merge_patch(current->status, status);
    if (patch)
        request_patch_status(out, current, patch);
    json_decref(status);
}

void request_changes_if_unchanged(struct rows *out, const struct object *current, bool of_status,
                                  json_t *changes)
{
    json_patch_add(changes, "/metadata/resourceVersion", NULL,
                   json_at(current->json, "metadata.resourceVersion"));
    add(out, "PATCH", current->kind, current->json, of_status, changes);
}

void request_event(struct rows *out, const struct origin *about, const char *type,
                   const char *reason, const char *message, const char *host)
{
    AUTO_FREE char *content = text_format("%s %s %s", about->uid, reason, message);
    AUTO_FREE char *name = generated_name("%s.%016" PRIx64, about->name, text_hash(content));
    json_t *event = request_new_object(KIND_EVENT, about->namespace, name);

    json_object_update_new(
        event, json_pack("{ss,ss,ss,si,s{ss,ss,ss,ss,ss},s{ss,ss}}", "type", type, "reason", reason,
                         "message", message, "count", 1, "involvedObject", "apiVersion",
                         kinds[about->kind].api_version, "kind", kinds[about->kind].name,
                         "namespace", about->namespace, "name", about->name, "uid", about->uid,
                         "source", "component", "wattle", "host", host));
    request_create(out, KIND_EVENT, event);
}

void status_set_ready(json_t *status, const struct object *current, struct condition ready,
                      int64_t now_s)
{
    struct short_text now = text_timestamp(now_s);
    const char *since = now.text;
    json_t *conditions = json_array();

    JSON_EACH (json_at(current->status, "conditions"), condition) {
        if (!text_equal(json_text(condition, "type"), "Ready"))
            json_array_append(conditions, condition);
        else if (text_equal(json_text(condition, "status"), ready.status))
            since = json_text(condition, "lastTransitionTime");
    }
    json_array_insert_new(conditions, 0,
                          json_pack("{ss,ss,ss,ss,ss,sI}", "type", "Ready", "status", ready.status,
                                    "reason", ready.reason, "message", ready.message,
                                    "lastTransitionTime", since, "observedGeneration",
                                    (json_int_t)current->generation));
    json_object_set_new(status, "conditions", conditions);
    json_object_set_new(status, "observedGeneration", json_integer(current->generation));
}

void request_ready(struct rows *out, const struct object *current, struct condition ready,
                   int64_t now_s)
{
    AUTO_JSON json_t *status = json_object();

    status_set_ready(status, current, ready, now_s);
    if (!json_equal(json_at(status, "conditions"), json_at(current->status, "conditions")))
        request_patch_status_if_unchanged(out, current, json_incref(status));
}

void status_add_problem(json_t *errors, const struct problem_row *problem)
{
    AUTO_FREE char *entry = text_format(
        "%s%s", problem->severity == SEVERITY_WARNING ? WARNING_PREFIX : "", problem->message);
    if (!json_has_text(errors, entry))
        json_array_append_new(errors, json_string(entry));
}

const char *status_first_error(const json_t *errors)
{
    JSON_EACH (errors, entry)
        if (json_is_string(entry) && !text_after(json_string_value(entry), WARNING_PREFIX))
            return json_string_value(entry);
    return NULL;
}

json_t *message_with_nodes(const char *message, const json_t *nodes)
{
    AUTO_BUFFER struct buffer names = { 0 };
    size_t count = json_array_size(nodes);

    for (size_t i = 0; i < MIN(count, NAMED_NODES); i++)
        buffer_join(&names, ", ", json_string_value(json_array_get(nodes, i)));
    if (count == 1)
        return json_sprintf("%s (node %s)", message, buffer_text(&names));
    return json_sprintf("%s (%zu nodes: %s%s)", message, count, buffer_text(&names),
                        count > NAMED_NODES ? ", ..." : "");
}

/* Errors go before warnings, so that the limit cannot make a failing object look Ready. */
void status_add_grouped(json_t *errors, json_t *nodes_by_message, size_t most)
{
    const char *message;
    json_t *nodes;

    for (int warnings = 0; warnings <= 1; warnings++)
        json_object_foreach (nodes_by_message, message, nodes)
            if (!!text_after(message, WARNING_PREFIX) == warnings && json_array_size(errors) < most)
                json_array_append_new(errors, message_with_nodes(message, nodes));
}
