#include "wattle/json/json.h"

#include "wattle/base/text.h"

struct key {
    char text[64];
};

/* Takes the first key off a dotted path, which becomes NULL after its last. */
static struct key next_key(const char **path)
{
    size_t length = strcspn(*path, ".");
    struct key key = { "" };

    memcpy(key.text, *path, MIN(length, sizeof key.text - 1));
    *path = (*path)[length] ? *path + length + 1 : NULL;
    return key;
}

json_t *json_at(const json_t *json, const char *path)
{
    if (!strchr(path, '.'))
        return json_object_get(json, path);

    json_t *member = json_object_get(json, next_key(&path).text);
    return member && path ? json_at(member, path) : member;
}

const char *json_text(const json_t *json, const char *path)
{
    const char *text = json_string_value(json_at(json, path));
    return text ? text : "";
}

const char *json_label(const json_t *map, const char *key)
{
    const char *text = json_string_value(json_object_get(map, key));
    return text ? text : "";
}

json_t *json_ensure(json_t *object, const char *key, json_t *(*create)(void))
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, create());
    return json_object_get(object, key);
}

bool json_has_text(const json_t *array, const char *text)
{
    JSON_EACH (array, item)
        if (json_is_string(item) && text_equal(json_string_value(item), text))
            return true;
    return false;
}

void json_set_unless_empty(json_t *object, const char *key, json_t *value)
{
    if (json_string_length(value) || json_array_size(value) || json_object_size(value)) {
        json_object_set_new(object, key, value);
    } else {
        json_object_del(object, key);
        json_decref(value);
    }
}

char *json_compact(const json_t *json)
{
    return check_alloc(json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY));
}

bool json_deeper_than(json_t *json, unsigned levels)
{
    const char *key;
    json_t *member;

    if (!json_is_object(json) && !json_is_array(json))
        return false;
    if (levels == 0)
        return true;
    JSON_EACH (json, item)
        if (json_deeper_than(item, levels - 1))
            return true;
    json_object_foreach (json, key, member)
        if (json_deeper_than(member, levels - 1))
            return true;
    return false;
}

/* Copies one path from an object into another. */
static void project_path(json_t *from, json_t *to, const char *path)
{
    struct key key = next_key(&path);
    json_t *member = json_object_get(from, key.text);

    if (member && !path)
        json_object_set(to, key.text, member);
    if (!path || (!json_is_object(member) && !json_is_array(member)))
        return;

    json_t *copy = json_ensure(to, key.text, json_is_array(member) ? json_array : json_object);
    if (json_is_object(member))
        project_path(member, copy, path);
    JSON_EACH (member, item) {
        if (item_index == json_array_size(copy))
            json_array_append_new(copy, json_object());
        project_path(item, json_array_get(copy, item_index), path);
    }
}

json_t *json_project(json_t *json, const char *const *paths)
{
    json_t *copy = json_object();
    for (; *paths; paths++)
        project_path(json, copy, *paths);
    return copy;
}

json_t *json_cpu_array(const struct cpus *set)
{
    json_t *array = json_array();
    CPUS_EACH (set, cpu)
        json_array_append_new(array, json_integer(cpu));
    return array;
}

json_t *json_cpu_list(const struct cpus *set)
{
    AUTO_FREE char *list = cpus_format(set);
    return json_string(list);
}
