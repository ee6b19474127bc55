/* Merges the entries of a report that differ only in their CPUs. */
#pragma once

#include "wattle/json/json.h"

struct group {
    json_t *entry;
    struct cpus cpus;
};

/* Starts as all zeros. */
struct groups {
    struct group *items;
    size_t count, capacity;
    json_t *positions; /* indexes into `items`, by each entry's JSON when it was added */
};

/* Steals `entry`. The result is valid until the next call. */
struct group *group_for(struct groups *groups, json_t *entry);

/* Sets each entry's `cpus`, returns the entries as an array, and frees `groups`. */
json_t *groups_finish(struct groups *groups);
