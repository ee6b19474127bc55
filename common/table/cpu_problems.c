#include "wattle/table/cpu_problems.h"

#include <stdlib.h>

enum { MAX_PROBLEMS = 64 };

struct cpu_problem {
    const struct origin *origin;
    enum severity severity;
    char text[256];
    struct cpus cpus;
};

struct cpus *cpu_problem(struct cpu_problems *problems, const struct origin *origin,
                         enum severity severity, const char *format, ...)
{
    struct cpu_problem found = { .origin = origin, .severity = severity };
    va_list arguments;

    va_start(arguments, format);
    text_vprint(found.text, sizeof found.text, format, arguments);
    va_end(arguments);

    for (size_t i = 0; i < problems->count; i++)
        if (problems->items[i].origin == origin && text_equal(problems->items[i].text, found.text))
            return &problems->items[i].cpus;

    /* One item past the limit takes the CPUs of all further problems, and is not reported. */
    if (problems->count <= MAX_PROBLEMS) {
        problems->items =
            check_alloc(reallocarray(problems->items, ++problems->count, sizeof found));
        problems->items[problems->count - 1] = found;
    }
    return &problems->items[problems->count - 1].cpus;
}

void cpu_problems_flush(struct cpu_problems *problems, struct rows *out)
{
    for (size_t i = 0; i < MIN(problems->count, (size_t)MAX_PROBLEMS); i++) {
        const struct cpu_problem *problem = &problems->items[i];
        AUTO_FREE char *list = cpus_format(&problem->cpus);
        problem_add(out, problem->origin, problem->severity, "%s%.200s%s%s", *list ? "CPU " : "",
                    list, *list ? ": " : "", problem->text);
    }
    free(problems->items);
    *problems = (struct cpu_problems){ 0 };
}
