#include "updater.h"

#include <stdlib.h>

#include "wattle/base/log.h"

enum {
    /* An update takes about 15 ms. After PROMPT_MS it no longer counts as prompt. */
    PROMPT_MS = 100,
    MAX_PROMPT_UPDATES = 4,
    MAX_SLOW_UPDATES = 8, /* for pods that have had an update time out */

    /*
     * A runtime with an NRI plugin queues updates and creations for one lock. More updates would
     * only make a creation wait, and the time in that queue must not make them fail.
     */
    MAX_QUEUED_UPDATES = 2,
    QUEUED_TIMEOUT_MS = 20000,
};

#define UPDATES_UNDER_WAY(updater, item)                               \
    for (__typeof__(&(updater)->updates[0]) item = (updater)->updates; \
         (item) < (updater)->updates + MAX_UPDATES; (item)++)          \
        if ((item)->call.stream)

static bool is_prompt(const struct update *update)
{
    return !update->slow && monotonic_ms() < update->call.began_ms + PROMPT_MS;
}

static void finish_update(struct container *container, json_t *cpu_list, int result,
                          struct error *err)
{
    const char *cpus = json_string_value(cpu_list);

    if (result < 0)
        error_wrap(err, "give container %.63s (%.12s) the CPUs %.100s", container->name,
                   container->id, cpus);
    else
        log_write(LOG_LEVEL_DEBUG, "container %.63s (%.12s) has the CPUs %s", container->name,
                  container->id, cpus);
    container_record_result(container, cpu_list, result < 0 ? err : NULL);
}

static void collect(struct updater *updater, struct update *update)
{
    AUTO_BUFFER struct buffer reply = { 0 };
    struct error err;

    int result = grpc_peer_poll(&update->call, &reply, &err);
    if (result == 0)
        return;

    struct container *updated = containers_find(&updater->containers, update->pod_uid, update->id);
    if (updated)
        finish_update(updated, update->cpu_list, result, &err);
    if (result == -ETIMEDOUT)
        CONTAINERS_EACH (&updater->containers, container)
            container->slow |= text_equal(container->pod_uid, update->pod_uid);
    free(update->pod_uid);
    free(update->id);
    json_decref(update->cpu_list);
}

void updater_collect(struct updater *updater)
{
    UPDATES_UNDER_WAY (updater, update)
        collect(updater, update);
}

static void start(const struct updater *updater, struct update *update, struct container *container)
{
    json_t *cpu_list = container_next_list(container);
    Cri__Update__Limits limits = CRI__UPDATE__LIMITS__INIT;
    Cri__Update request = CRI__UPDATE__INIT;
    struct error err;

    container->outdated = false;
    if (json_equal(cpu_list, container->in_force)) {
        container_record_result(container, cpu_list, NULL);
        return;
    }

    limits.cpuset_cpus = (char *)json_string_value(cpu_list);
    request.container_id = container->id;
    request.limits = &limits;
    update->call.timeout_ms = updater->is_queued ? QUEUED_TIMEOUT_MS : CALL_TIMEOUT_MS;
    if (grpc_peer_start(&update->call, RUNTIME_SERVICE "UpdateContainerResources", &request.base,
                        &err) < 0) {
        finish_update(container, cpu_list, -err.code, &err);
        return;
    }
    update->pod_uid = check_alloc(strdup(container->pod_uid));
    update->id = check_alloc(strdup(container->id));
    update->cpu_list = json_incref(cpu_list);
    update->slow = container->slow;
}

/* Which further updates can be started now. */
struct room {
    struct update *idle; /* a free slot, or NULL if no update can start */
    bool for_slow;
};

static struct room room_of(struct updater *updater)
{
    struct update *idle = updater->updates;
    size_t prompt = 0, slow = 0;

    UPDATES_UNDER_WAY (updater, update) {
        prompt += updater->is_queued ? !update->slow : is_prompt(update);
        slow += update->slow;
        idle += idle == update;
    }
    bool full = prompt >= (updater->is_queued ? MAX_QUEUED_UPDATES : MAX_PROMPT_UPDATES) ||
                idle == updater->updates + MAX_UPDATES;
    return (struct room){ full ? NULL : idle, slow < MAX_SLOW_UPDATES };
}

static bool is_updating_pod(const struct updater *updater, const char *pod_uid)
{
    UPDATES_UNDER_WAY (updater, update)
        if (text_equal(update->pod_uid, pod_uid))
            return true;
    return false;
}

/* Returns the index of the container that follows the pod's last. */
static size_t end_of_pod(const struct containers *list, size_t index)
{
    const char *pod_uid = list->items[index].pod_uid;

    while (index < list->count && text_equal(list->items[index].pod_uid, pod_uid))
        index++;
    return index;
}

int64_t updater_send(struct updater *updater)
{
    const struct containers *list = &updater->containers;
    int64_t now_ms = monotonic_ms(), retry_at_ms = NEVER_MS;
    struct room room = room_of(updater);
    size_t first = updater->next_index;

    for (size_t i = 0; i < list->count && room.idle; i++) {
        size_t index = (first + i) % list->count;
        struct container *container = &list->items[index];
        if (container_next_list(container) && container->retry_at_ms <= now_ms &&
            (room.for_slow || !container->slow) && !is_updating_pod(updater, container->pod_uid)) {
            start(updater, room.idle, container);
            if (room.idle->call.stream)
                updater->next_index = end_of_pod(list, index);
            room = room_of(updater);
        }
        if (container_next_list(container) && container->retry_at_ms > now_ms)
            retry_at_ms = MIN(retry_at_ms, container->retry_at_ms);
    }
    return room.idle ? retry_at_ms : MIN(retry_at_ms, now_ms + PROMPT_MS);
}

bool updater_is_busy(const struct updater *updater)
{
    UPDATES_UNDER_WAY (updater, update)
        if (!update->slow)
            return true;
    return false;
}

size_t updater_pollfds(const struct updater *updater, struct pollfd fds[MAX_UPDATES],
                       int64_t *deadline_ms)
{
    size_t count = 0;

    UPDATES_UNDER_WAY (updater, update) {
        fds[count++] = grpc_pollfd(update->call.channel);
        *deadline_ms = MIN(*deadline_ms, grpc_peer_deadline_ms(&update->call));
    }
    return count;
}
