/* Gathers problems that many CPUs share, so that each is reported once, with a list of the CPUs. */
#pragma once

#include "wattle/table/rows.h"

/* Starts zeroed. */
struct cpu_problems {
    struct cpu_problem *items;
    size_t count;
};

/*
 * Returns the CPUs of the problem with this origin and text, for the caller to add to. The pointer
 * is good until the next call. `origin` must outlive the list.
 */
struct cpus *cpu_problem(struct cpu_problems *problems, const struct origin *origin,
                         enum severity severity, const char *format, ...) PRINTF(4, 5);

/* Adds a row "CPU 2-5: TEXT" for each problem, and empties the list. */
void cpu_problems_flush(struct cpu_problems *problems, struct rows *out);
