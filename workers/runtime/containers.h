/* The runtime's containers: the CPUs that each should have, and the state of its update. */
#pragma once

#include "runtime.pb-c.h"
#include "wattle/base/error.h"
#include "wattle/table/rows.h"

enum {
    FIRST_RETRY_MS = 100,
    LAST_RETRY_MS = 5000,
};

/* The kernel may refuse some CPUs, so there can be several lists to try. */
struct goal {
    json_t *cpu_lists; /* best first; NULL leaves the container alone */
    size_t sufficient; /* the first so many lists meet the goal; the rest are fallbacks */
};

struct container {
    char *id, *pod_uid, *name;
    bool running;    /* false if it has only been created */
    bool is_new;     /* it is in the latest listing, and was not in the one before */
    bool unanswered; /* it was created under `nri: place`, but without an answer from `nri` */
    uint64_t created_cpus_hash; /* as in its answered row; 0 once the cpuset may have changed */

    struct goal goal;
    size_t choice;    /* the list to try next */
    json_t *in_force; /* the list that the container is known to have, or NULL */
    bool settled;     /* a sufficient list is in force */
    bool outdated;    /* the goal or the cpuset changed after the last update was sent */
    bool slow;        /* an update of its pod has timed out */

    unsigned failures; /* in a row */
    char *failure;
    int64_t retry_at_ms;
};

/* Sorted by pod UID, then by id. */
struct containers {
    struct container *items;
    size_t count;
    bool was_listed;
};

#define CONTAINERS_EACH(list, item)                                                                \
    for (struct container *item = (list)->items; (item) && (item) < (list)->items + (list)->count; \
         (item)++)

/* Replaces the list. The containers that stay keep their state. */
void containers_replace(struct containers *list, const Cri__Listing *listing);

/* Call after each listing: notes how `nri` has answered the creation of the new containers. */
void containers_note_answers(struct containers *list, const struct rows *view);

/* NULL if the container has exited. */
struct container *containers_find(const struct containers *list, const char *pod_uid,
                                  const char *id);

/* Steals the goal's lists. */
void container_set_goal(struct container *container, struct goal goal);

/* Has the container's cpuset set again, because something else may have changed it. */
void container_invalidate(struct container *container);

/* The list to ask for next, or NULL if there is nothing to do. */
json_t *container_next_list(const struct container *container);

/* Records the result of the update to `cpu_list`. `err` is NULL on success. */
void container_record_result(struct container *container, json_t *cpu_list,
                             const struct error *err);
