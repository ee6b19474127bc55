#include "secrecy.h"

#include "node_set.h"

bool secrecy_bars_selector(const struct cluster_view *cluster_view, json_t *selector)
{
    json_t *labels = json_at(selector, "matchLabels"), *value;
    const char *key;

    if (!cluster_view->hides_nodes)
        return false;
    json_object_foreach (labels, key, value)
        if (label_holds_node_names(cluster_view, key))
            return true;
    JSON_EACH (json_at(selector, "matchExpressions"), requirement)
        if (json_array_size(json_at(requirement, "values")) &&
            label_holds_node_names(cluster_view, json_text(requirement, "key")))
            return true;
    return false;
}

/* Tries each run of whole words, so "shared-node-7-pool" is found to hold "node-7". */
bool secrecy_bars_name(const struct cluster_view *cluster_view, const char *name)
{
    size_t length = strnlen(name, NAME_BYTES - 1);
    char part[NAME_BYTES];

    for (size_t start = 0; cluster_view->hides_nodes && start < length;
         start += strcspn(name + start, "-.") + 1) {
        for (size_t end = start; end < length; end++) {
            end = MIN(end + strcspn(name + end, "-."), length);
            memcpy(part, name + start, end - start);
            part[end - start] = '\0';
            if (is_name_of_a_node(cluster_view, part))
                return true;
        }
    }
    return false;
}
