/* The difference between two values, in the two forms that an API server takes. */
#include "wattle/base/text.h"
#include "wattle/json/json.h"

enum { MAX_ITEM_CHANGES = 64 }; /* of one array; with more, it is sent whole */

json_t *json_merge_patch(json_t *from, json_t *to)
{
    AUTO_JSON json_t *patch = json_object();
    const char *key;
    json_t *value;

    json_object_foreach (from, key, value)
        if (!json_object_get(to, key))
            json_object_set_new(patch, key, json_null());
    json_object_foreach (to, key, value) {
        json_t *old = json_object_get(from, key);
        if (json_equal(old, value))
            continue;
        if (json_is_object(old) && json_is_object(value))
            json_object_set_new(patch, key, json_merge_patch(old, value));
        else
            json_object_set(patch, key, value);
    }
    return json_object_size(patch) ? json_incref(patch) : NULL;
}

static void add_operation(json_t *patch, const char *name, const char *pointer, json_t *value)
{
    json_array_append_new(patch,
                          json_pack("{ss,ss,sO*}", "op", name, "path", pointer, "value", value));
}

static char *pointer_to_member(const char *parent, const char *key)
{
    struct buffer pointer = { 0 };

    buffer_printf(&pointer, "%s/", parent);
    for (; *key; key++)
        if (*key == '~' || *key == '/')
            buffer_add(&pointer, *key == '~' ? "~0" : "~1", 2);
        else
            buffer_add(&pointer, key, 1);
    return pointer.data;
}

/* Changes only the items between those with which both arrays start and end. */
static void add_item_changes(json_t *patch, const char *pointer, json_t *from, json_t *to)
{
    size_t start = 0, from_end = json_array_size(from), to_end = json_array_size(to);

    while (start < MIN(from_end, to_end) &&
           json_equal(json_array_get(from, start), json_array_get(to, start)))
        start++;
    for (; start < MIN(from_end, to_end); from_end--, to_end--)
        if (!json_equal(json_array_get(from, from_end - 1), json_array_get(to, to_end - 1)))
            break;
    if (MAX(from_end, to_end) - start > MAX_ITEM_CHANGES) {
        add_operation(patch, "add", pointer, to);
        return;
    }
    for (size_t i = start; i < MAX(from_end, to_end); i++) {
        AUTO_FREE char *item = text_format("%s/%zu", pointer, MIN(i, to_end));
        if (i < to_end)
            add_operation(patch, i < from_end ? "replace" : "add", item, json_array_get(to, i));
        else
            add_operation(patch, "remove", item, NULL);
    }
}

static void add_member_changes(json_t *patch, const char *pointer, json_t *from, json_t *to)
{
    const char *key;
    json_t *value;

    json_object_foreach (from, key, value) {
        AUTO_FREE char *member = json_object_get(to, key) ? NULL : pointer_to_member(pointer, key);
        if (member)
            add_operation(patch, "remove", member, NULL);
    }
    json_object_foreach (to, key, value) {
        AUTO_FREE char *member = pointer_to_member(pointer, key);
        json_patch_add(patch, member, json_object_get(from, key), value);
    }
}

void json_patch_add(json_t *patch, const char *pointer, json_t *from, json_t *to)
{
    if (json_is_object(from) && json_is_object(to))
        add_member_changes(patch, pointer, from, to);
    else if (json_is_array(from) && json_is_array(to))
        add_item_changes(patch, pointer, from, to);
    else if (!json_equal(from, to))
        add_operation(patch, "add", pointer, to); /* which replaces a member that exists */
}
