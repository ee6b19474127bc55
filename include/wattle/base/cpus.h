/* Sets of CPU ids below MAX_CPUS. */
#pragma once

#include "wattle/base/base.h"

struct cpus {
    uint64_t words[MAX_CPUS / 64];
};

#define CPUS_EACH(set, cpu) \
    for (uint32_t cpu = cpus_next(set, 0); (cpu) < MAX_CPUS; (cpu) = cpus_next(set, (cpu) + 1))

void cpus_add(struct cpus *set, uint32_t cpu);
bool cpus_has(const struct cpus *set, uint32_t cpu);

/* The lowest member from `from` up, or MAX_CPUS. */
uint32_t cpus_next(const struct cpus *set, uint32_t from);
uint32_t cpus_count(const struct cpus *set);
bool cpus_empty(const struct cpus *set);
bool cpus_equal(const struct cpus *a, const struct cpus *b);
void cpus_merge(struct cpus *set, const struct cpus *other);
void cpus_intersect(struct cpus *set, const struct cpus *other);
void cpus_subtract(struct cpus *set, const struct cpus *other);

/* Reads "0-3,8". Returns -ERANGE for an id past the limit and -EINVAL for anything else. */
int cpus_parse(const char *text, struct cpus *out);

/* A newly allocated "0-3,8". */
char *cpus_format(const struct cpus *set);
