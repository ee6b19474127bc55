/* The runtime's containers: which CPUs each is to have, and how far that has got. */
#pragma once

#include "runtime.pb-c.h"
#include "wattle/base/error.h"
#include "wattle/json/json.h"

enum {
    FIRST_RETRY_MS = 100,
    LAST_RETRY_MS = 5000,
};

/* The kernel may refuse some CPUs, so there can be several lists to try. */
struct goal {
    json_t *cpu_lists; /* best first; NULL leaves the container alone */
    size_t sufficient; /* so many of them will do; the rest are better than nothing */
};

struct container {
    char *id, *pod_uid, *name;
    bool running; /* else it is merely created */

    struct goal goal;
    size_t choice;    /* the list to try next */
    json_t *in_force; /* the list that it is known to have, or NULL */
    bool settled;     /* on a sufficient list */
    bool outdated;    /* it has changed since its last update was sent */
    bool slow;        /* an update of its pod has timed out */

    unsigned failures; /* in a row */
    char *failure;
    int64_t retry_at_ms;
};

/* In order of pod, and then of id. */
struct containers {
    struct container *items;
    size_t count;
};

#define CONTAINERS_EACH(list, item)                                                                \
    for (struct container *item = (list)->items; (item) && (item) < (list)->items + (list)->count; \
         (item)++)

/* Replaces the list. The containers that stay keep their state. */
void containers_follow(struct containers *list, const Cri__Listing *listing);

/* NULL if it has ended. */
struct container *containers_find(const struct containers *list, const char *pod_uid,
                                  const char *id);

/* Steals the goal's lists. */
void container_aim(struct container *container, struct goal goal);

/* Its CPUs may have changed behind our back, so they are set again. */
void container_doubt(struct container *container);

/* The list to ask for next, or NULL if there is nothing to do. */
json_t *container_next_list(const struct container *container);

/* Takes in how the update to `cpu_list` went. `err` is NULL if it went well. */
void container_conclude(struct container *container, json_t *cpu_list, const struct error *err);
