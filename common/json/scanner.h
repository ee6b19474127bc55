/* Finds where the values in a JSON text begin and end, as it arrives. It checks nothing. */
#pragma once

#include "wattle/base/base.h"

struct scanner {
    size_t depth;
    bool in_string, escaped;
};

/* One byte outside of a string, or as much of a string as has arrived. */
struct token {
    const char *text;
    size_t bytes;
    char mark;    /* that one byte, or '"' for any longer token */
    size_t depth; /* how many collections are open after the token */
};

static inline bool opens(char mark)
{
    return mark == '[' || mark == '{';
}

static inline bool closes(char mark)
{
    return mark == ']' || mark == '}';
}

static inline bool is_blank(char mark)
{
    return mark == ' ' || mark == '\n' || mark == '\r' || mark == '\t';
}

static inline struct token next_token(struct scanner *scanner, const char *at, const char *end)
{
    const char *next = at;

    if (!scanner->in_string) {
        scanner->in_string = *at == '"';
        scanner->depth += opens(*at);
        scanner->depth -= closes(*at) && scanner->depth > 0;
        return (struct token){ at, 1, *at, scanner->depth };
    }

    bool escaped = scanner->escaped;
    for (; next < end && (escaped || *next != '"'); next++)
        escaped = !escaped && *next == '\\';
    scanner->escaped = escaped;
    scanner->in_string = next == end;
    return (struct token){ at, (size_t)(next - at) + !scanner->in_string, '"', scanner->depth };
}

/* One token of all the text that has arrived, up to where only `depth` collections are open. */
static inline struct token skip_to_depth(struct scanner *scanner, const char *at, const char *end,
                                         size_t depth)
{
    struct scanner local = *scanner; /* which the compiler can keep in registers */
    const char *next = at;

    while (next < end && local.depth > depth)
        next += next_token(&local, next, end).bytes;
    *scanner = local;
    return (struct token){ at, (size_t)(next - at), '"', local.depth };
}
