#include "selection.h"

#include "wattle/model/pod.h"
#include "wattle/model/pod_selector.h"

/* A container that may yet get CPUs from the kubelet is taken to get them. */
static bool needs_pool(const struct rows *in, const struct object *pod)
{
    struct pod_container container;

    for (size_t cursor = 0; pod_next_container(pod->json, &cursor, &container);) {
        const struct grant_row *grant = pod_grant(in, pod->uid, container.name);
        bool holds_cpus =
            grant ? !cpus_empty(&grant->cpus) : container_expects_cpus(pod->json, container.json);
        if (!container.runs_once && !holds_cpus)
            return true;
    }
    return false;
}

void selection_report(const struct rows *in, const char *why_no_pools, struct rows *out)
{
    AUTO_POD_SELECTORS struct pod_selectors selectors = pod_selectors_of(in);
    const struct origin *lost_to[MAX_POD_SELECTORS] = { 0 };
    bool lacks_pool[MAX_POD_SELECTORS] = { 0 };

    OBJECT_EACH (in, KIND_NODE_POD, pod) {
        size_t winner = pod_selectors_match(&selectors, 0, pod);
        if (winner == selectors.count)
            continue;
        const struct origin *origin = &selectors.items[winner].row->origin;
        lacks_pool[winner] |= why_no_pools && needs_pool(in, pod);
        for (size_t rival = winner;
             (rival = pod_selectors_match(&selectors, rival + 1, pod)) < selectors.count;)
            if (!lost_to[rival] && selectors.items[rival].row->origin.priority == origin->priority)
                lost_to[rival] = origin;
    }
    for (size_t i = 0; i < selectors.count; i++) {
        const struct pod_selector_row *row = selectors.items[i].row;
        if (lost_to[i])
            problem_add(out, &row->origin, SEVERITY_WARNING,
                        "spec.pods: some of these pods are also selected by %s, which " WINS_BY_AGE,
                        origin_text(lost_to[i]).text);
        if (why_no_pools && row->max_cpus > 0 && (lacks_pool[i] || row->min_cpus > 0))
            problem_add(out, &row->origin, SEVERITY_WARNING, NO_POOL "%s", why_no_pools);
    }
}
