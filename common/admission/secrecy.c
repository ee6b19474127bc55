#include "secrecy.h"

#include "node_set.h"

bool secrecy_bars_selector(const struct world *world, json_t *selector)
{
    json_t *labels = json_at(selector, "matchLabels"), *value;
    const char *key;

    if (!world->hides_nodes)
        return false;
    json_object_foreach (labels, key, value)
        if (label_holds_node_names(world, key))
            return true;
    JSON_EACH (json_at(selector, "matchExpressions"), requirement)
        if (json_array_size(json_at(requirement, "values")) &&
            label_holds_node_names(world, json_text(requirement, "key")))
            return true;
    return false;
}

/* Tries each run of whole words, so "shared-node-7-pool" is found to hold "node-7". */
bool secrecy_bars_name(const struct world *world, const char *name)
{
    size_t length = strnlen(name, NAME_BYTES - 1);
    char part[NAME_BYTES];

    for (size_t start = 0; world->hides_nodes && start < length;
         start += strcspn(name + start, "-.") + 1) {
        for (size_t end = start; end < length; end++) {
            end = LESSER(end + strcspn(name + end, "-."), length);
            memcpy(part, name + start, end - start);
            part[end - start] = '\0';
            if (is_name_of_a_node(world, part))
                return true;
        }
    }
    return false;
}
