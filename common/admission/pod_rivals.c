/* Warns of two workloads of one priority that can select the same pod on the same node. */
#include "pod_rivals.h"

#include "overlap.h"
#include "secrecy.h"
#include "wattle/model/model.h"
#include "wattle/model/pod_selector.h"
#include "wattle/model/targeting.h"

/* NULL unless the workload selects pods, with a valid spec. */
static json_t *pods_of(const struct object *workload)
{
    struct workload_spec spec;

    return json_at(workload->spec, "pods") &&
                   decode_workload_spec(workload->spec, &spec, &(struct decoder){ 0 }) == 0
               ? spec.pods
               : NULL;
}

static bool share_a_namespace(const json_t *pods, const json_t *other_pods)
{
    JSON_EACH (json_at(pods, "namespaces"), name)
        if (pod_selector_allows_namespace(other_pods, json_string_value(name)))
            return true;
    return json_array_size(json_at(pods, "namespaces")) == 0;
}

/* A selector that is left out matches everything. */
static bool selectors_overlap(json_t *selector, json_t *other_selector)
{
    if (!json_is_object(selector) || !json_is_object(other_selector))
        return true;

    AUTO_SYMBOLS struct symbols symbols = symbols_new();
    struct region region = region_of(selector, &symbols);
    struct region other_region = region_of(other_selector, &symbols);
    bool overlap = regions_overlap(&region, &other_region);
    region_free(&region);
    region_free(&other_region);
    return overlap;
}

/* Where nodes are hidden, the answer must not depend on a node's name. */
static bool share_a_node(const struct cluster_view *cluster_view, const struct object *workload,
                         const struct object *other)
{
    AUTO_JSON json_t *selector = targeting_selector(workload);
    AUTO_JSON json_t *other_selector = targeting_selector(other);

    if (secrecy_bars_selector(cluster_view, selector) ||
        secrecy_bars_selector(cluster_view, other_selector))
        return true;
    if (!selector && !other_selector && !cluster_view->hides_nodes)
        return text_equal(targeting_named_node(workload).name, targeting_named_node(other).name);
    return selectors_overlap(selector, other_selector);
}

void check_pod_rivals(const struct cluster_view *cluster_view, const struct object *workload,
                      json_t *findings)
{
    const char *namespace = cluster_view->options->namespace;
    const json_t *pods = targeting_is_in(workload, namespace) ? pods_of(workload) : NULL;

    if (!pods)
        return;
    OBJECT_EACH (&cluster_view->objects, KIND_WORKLOAD, other) {
        if (text_equal(other->name, workload->name) || !targeting_is_in(other, namespace) ||
            targeting_priority(other->spec) != targeting_priority(workload->spec))
            continue;

        const json_t *other_pods = pods_of(other);
        if (!other_pods || !share_a_namespace(pods, other_pods) ||
            !selectors_overlap(json_at(pods, "labels"), json_at(other_pods, "labels")) ||
            !share_a_node(cluster_view, workload, other))
            continue;
        finding_warn(findings, "spec.pods",
                     "a pod can match both this and PowerWorkload %s, and then only their age "
                     "decides; give one a higher priority, or narrow the selectors",
                     secrecy_bars_name(cluster_view, other->name) ? "(name withheld)"
                                                                  : other->name);
        return;
    }
}
