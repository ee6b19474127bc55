#include "unknown_holders.h"

#include "listing.h"
#include "wattle/model/pod.h"

/* Skips a holder whose CPUs overlap `accounted`. That also bounds the number of rows. */
static void add_holder(struct rows *out, const struct unknown_holder_row *holder,
                       struct cpus *accounted)
{
    struct cpus overlap = holder->cpus;

    cpus_intersect(&overlap, accounted);
    if (cpus_empty(&holder->cpus) || !cpus_empty(&overlap))
        return;
    cpus_merge(accounted, &holder->cpus);
    memcpy(ROW_ADD(out, unknown_holder), holder, sizeof *holder);
}

static void add_listed_pod(struct rows *out, const Kubelet__Pod *pod, struct cpus *accounted)
{
    for (size_t i = 0; i < pod->n_containers; i++) {
        const Kubelet__Container *container = pod->containers[i];
        struct unknown_holder_row holder;

        memset(&holder, 0, sizeof holder); /* padding too: rows are compared as bytes */
        add_listed_cpus(&holder.cpus, container->cpus, container->n_cpus);
        TEXT_COPY(holder.namespace, pod->namespace_name);
        TEXT_COPY(holder.pod, pod->name);
        TEXT_COPY(holder.container, container->name);
        add_holder(out, &holder, accounted);
    }
}

void unknown_holders_update(struct rows *rows, const Kubelet__Listing *listing,
                            const char *name_suffix, int64_t now_ms)
{
    AUTO_ROWS struct rows found = { 0 };
    struct cpus accounted = { 0 };

    ROW_EACH (rows, grant, grant)
        cpus_merge(&accounted, &grant->cpus);
    for (size_t i = 0; i < listing->n_pods; i++)
        if (text_ends_with(listing->pods[i]->name, name_suffix))
            add_listed_pod(&found, listing->pods[i], &accounted);

    struct unknown_holder_row *earlier = rows->of[ROW_unknown_holder].items;
    for (size_t i = 0; i < ROW_COUNT(rows, unknown_holder); i++) {
        if (!earlier[i].unlisted_since_ms)
            earlier[i].unlisted_since_ms = now_ms;
        if (now_ms - earlier[i].unlisted_since_ms < KUBELET_RESTART_MS)
            add_holder(&found, &earlier[i], &accounted);
    }
    rows_clear(rows, ROWS(unknown_holder));
    rows_append(rows, &found, ROWS(unknown_holder));
}

bool unknown_holders_any_unlisted(const struct rows *rows)
{
    ROW_EACH (rows, unknown_holder, holder)
        if (holder->unlisted_since_ms)
            return true;
    return false;
}
