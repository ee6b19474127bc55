/* The difference between two values, in the two forms that an API server takes. */
#include "wattle/base/text.h"
#include "wattle/json/json.h"

enum {
    MAX_ITEM_CHANGES = 64, /* of one array; with more, it is sent whole */
    LOOKAHEAD_ITEMS = 16,
};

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

static bool comes_soon_after(const json_t *array, size_t index, const json_t *item)
{
    for (size_t ahead = 1; ahead <= LOOKAHEAD_ITEMS; ahead++)
        if (json_equal(json_array_get(array, index + ahead), item))
            return true;
    return false;
}

/* Walks both arrays. The patched one always has the first `done` items of `to`. */
static void add_item_changes(json_t *patch, const char *pointer, json_t *from, json_t *to)
{
    AUTO_JSON json_t *changes = json_array();

    for (size_t next = 0, done = 0; next < json_array_size(from) || done < json_array_size(to);) {
        json_t *old = json_array_get(from, next), *new = json_array_get(to, done);
        if (json_equal(old, new)) {
            next++;
            done++;
            continue;
        }
        if (json_array_size(changes) == MAX_ITEM_CHANGES) {
            add_operation(patch, "add", pointer, to);
            return;
        }

        AUTO_FREE char *item = text_format("%s/%zu", pointer, done);
        if (!new || comes_soon_after(from, next, new)) {
            add_operation(changes, "remove", item, NULL);
            next++;
        } else if (!old || comes_soon_after(to, done, old)) {
            add_operation(changes, "add", item, new);
            done++;
        } else {
            add_operation(changes, "replace", item, new);
            next++;
            done++;
        }
    }
    json_array_extend(patch, changes);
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
