/*
 * Which of a node's pods are published. The kubelet limits the pods that it starts, but anybody who
 * may create pods can bind any number of them to a node. So started pods come first, and the
 * namespaces share the remaining room in turns.
 */
#include "api.h"

enum { PODS_BUDGET_BYTES = 24 << 20 }; /* less than a section holds */

struct quota {
    size_t pods, bytes; /* that are left */
    json_t *texts;
    bool exceeded;
};

static void admit(struct quota *quota, const json_t *entry, bool has_started)
{
    json_t *text = json_array_get(entry, ENTRY_TEXT);

    if (json_string_length(text) > quota->bytes || (quota->pods == 0 && !has_started)) {
        quota->exceeded = true;
        return;
    }
    quota->pods -= quota->pods > 0;
    quota->bytes -= json_string_length(text);
    json_array_append(quota->texts, text);
}

json_t *pods_within_quota(const struct watch *pods, enum kind kind, bool *exceeded)
{
    /* Pods that request a profile are published beyond MAX_PODS, so that they get an Event. */
    struct quota quota = { .pods = kind == KIND_POD ? 4 * MAX_PODS : MAX_PODS,
                           .bytes = PODS_BUDGET_BYTES,
                           .texts = json_array() };
    AUTO_JSON json_t *waiting = json_object(); /* a namespace: its pods that have not started */
    const char *key;
    json_t *value;
    void *next;

    json_object_foreach (pods->objects, key, value) {
        char namespace[NAME_BYTES];
        if (kind == KIND_POD && !json_is_true(json_array_get(value, ENTRY_MARKED)))
            continue;
        TEXT_PRINT(namespace, "%.*s", (int)strcspn(key, "/"), key);
        if (json_is_true(json_array_get(value, ENTRY_STARTED)))
            admit(&quota, value, true);
        else
            json_array_append(json_ensure(waiting, namespace, json_array), value);
    }
    for (size_t turn = 0; json_object_size(waiting) > 0; turn++) {
        json_object_foreach_safe (waiting, next, key, value) {
            admit(&quota, json_array_get(value, turn), false);
            if (turn + 1 == json_array_size(value))
                json_object_del(waiting, key);
        }
    }
    *exceeded = quota.exceeded;
    return quota.texts;
}
