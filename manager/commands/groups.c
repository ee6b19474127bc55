#include "groups.h"

#include <stdlib.h>

struct group *group_for(struct groups *groups, json_t *entry)
{
    AUTO_JSON json_t *owned = entry;
    AUTO_FREE char *key = json_compact(entry);
    const json_t *position = json_object_get(groups->positions, key);

    if (position)
        return &groups->items[json_integer_value(position)];
    if (groups->count == groups->capacity) {
        groups->capacity = 2 * groups->capacity + 1;
        groups->items =
            check_alloc(reallocarray(groups->items, groups->capacity, sizeof *groups->items));
    }
    groups->positions = groups->positions ? groups->positions : json_object();
    json_object_set_new(groups->positions, key, json_integer((json_int_t)groups->count));
    groups->items[groups->count] = (struct group){ .entry = json_incref(owned) };
    return &groups->items[groups->count++];
}

json_t *groups_finish(struct groups *groups)
{
    json_t *entries = json_array();

    for (size_t i = 0; i < groups->count; i++) {
        struct group *group = &groups->items[i];
        json_set_unless_empty(group->entry, "cpus", json_cpu_list(&group->cpus));
        json_array_append_new(entries, group->entry);
    }
    free(groups->items);
    json_decref(groups->positions);
    return entries;
}
