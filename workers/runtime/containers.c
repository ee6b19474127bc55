#include "containers.h"

#include <stdlib.h>

#include "wattle/base/text.h"

#define POD_UID_LABEL "io.kubernetes.pod.uid"

static const char *pod_uid_of(const Cri__Container *container)
{
    for (size_t i = 0; i < container->n_labels; i++)
        if (text_equal(container->labels[i]->key, POD_UID_LABEL))
            return container->labels[i]->value;
    return "";
}

static int compare_containers(const void *a, const void *b)
{
    const struct container *first = a, *second = b;
    int order = strcmp(first->pod_uid, second->pod_uid);
    return order ? order : strcmp(first->id, second->id);
}

struct container *containers_find(const struct containers *list, const char *pod_uid,
                                  const char *id)
{
    const struct container key = { .id = (char *)id, .pod_uid = (char *)pod_uid };
    return list->count ? bsearch(&key, list->items, list->count, sizeof key, compare_containers)
                       : NULL;
}

static void container_free(struct container *container)
{
    free(container->id);
    free(container->pod_uid);
    free(container->name);
    free(container->failure);
    json_decref(container->goal.cpu_lists);
    json_decref(container->in_force);
}

/*
 * Carries a container's state over from the last listing. A container is updated once created, so
 * that it starts on its CPUs, and again once running, in case its start raced with the update.
 * One that NRI has created on its CPUs needs neither, and each update holds up the runtime.
 */
static void inherit(struct container *container, struct container *earlier)
{
    struct container blank = *container;

    *container = *earlier;
    *earlier = blank;
    if (container->running != blank.running && !container->created_cpus_hash)
        container_invalidate(container);
    container->running = blank.running;
    container->is_new = false;
}

void containers_replace(struct containers *list, const Cri__Listing *listing)
{
    struct containers earlier = *list;

    *list = (struct containers){ xcalloc(listing->n_containers, sizeof *list->items), 0, true };
    for (size_t i = 0; i < listing->n_containers; i++) {
        const Cri__Container *listed = listing->containers[i];
        if (!listed->identity || (unsigned)listed->state > CRI__CONTAINER__STATE__RUNNING)
            continue;

        struct container *container = &list->items[list->count++];
        *container = (struct container){
            .id = check_alloc(strdup(listed->id)),
            .pod_uid = check_alloc(strdup(pod_uid_of(listed))),
            .name = check_alloc(strdup(listed->identity->name)),
            .running = listed->state == CRI__CONTAINER__STATE__RUNNING,
            .is_new = earlier.was_listed,
        };
        struct container *known = containers_find(&earlier, container->pod_uid, container->id);
        if (known)
            inherit(container, known);
    }
    qsort(list->items, list->count, sizeof *list->items, compare_containers);
    CONTAINERS_EACH (&earlier, container)
        container_free(container);
    free(earlier.items);
}

void containers_note_answers(struct containers *list, const struct rows *view)
{
    const struct settings_row *settings = ROW_FIRST(view, settings);

    CONTAINERS_EACH (list, container) {
        if (!container->is_new || !settings || settings->nri != NRI_PLACE)
            continue;
        uint64_t id_hash = text_hash(container->id);
        ROW_EACH (view, answered, answered)
            if (answered->id_hash == id_hash)
                container->created_cpus_hash = answered->cpus_hash;
        container->unanswered = !container->created_cpus_hash;
    }
}

static void start_over(struct container *container)
{
    container->choice = 0;
    container->settled = false;
    container->outdated = true;
    container->retry_at_ms = 0;
}

static void set_in_force(struct container *container, json_t *cpu_list)
{
    json_incref(cpu_list);
    json_decref(container->in_force);
    container->in_force = cpu_list;
}

void container_set_goal(struct container *container, struct goal goal)
{
    if (!json_equal(goal.cpu_lists, container->goal.cpu_lists))
        start_over(container);
    if (!goal.cpu_lists) /* something else may now change its cpuset */
        set_in_force(container, NULL);
    json_decref(container->goal.cpu_lists);
    container->goal = goal;

    const char *best = json_string_value(json_array_get(goal.cpu_lists, 0));
    if (container->created_cpus_hash && best && text_hash(best) == container->created_cpus_hash)
        container->settled = true;
    else
        container->created_cpus_hash = 0;
}

void container_invalidate(struct container *container)
{
    set_in_force(container, NULL);
    container->created_cpus_hash = 0;
    start_over(container);
}

json_t *container_next_list(const struct container *container)
{
    return container->settled ? NULL : json_array_get(container->goal.cpu_lists, container->choice);
}

void container_record_result(struct container *container, json_t *cpu_list, const struct error *err)
{
    bool refused = err && err->code == EREMOTEIO;

    if (container->outdated) {
        set_in_force(container, NULL);
        return;
    }
    if (!refused) /* an unanswered update may or may not have taken effect */
        set_in_force(container, err ? NULL : cpu_list);
    if (!err && container->choice < container->goal.sufficient) {
        container->settled = true;
        container->slow = false;
        container->failures = 0;
        return;
    }

    if (err) {
        free(container->failure);
        container->failure = check_alloc(strdup(err->text));
    }
    if (refused && ++container->choice < json_array_size(container->goal.cpu_lists))
        return;
    container->choice = 0;
    container->retry_at_ms =
        monotonic_ms() + backoff_ms(container->failures++, FIRST_RETRY_MS, LAST_RETRY_MS);
}
