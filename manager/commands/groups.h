/* The entries of a report, each with a set of CPUs. Those that are otherwise equal become one. */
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
    json_t *positions; /* by the text that an entry had at first */
};

/* Steals `entry`. The result is good until the next call. */
struct group *group_for(struct groups *groups, json_t *entry);

/* Gives each entry its `cpus`, and returns them as an array. Frees the rest. */
json_t *groups_finish(struct groups *groups);
