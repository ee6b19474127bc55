/*
 * Compiles only if rows.def has a rule for every member of every row. Here each rule stands for an
 * initialiser of the type that it checks, so the compiler notices one that is missing or unfit.
 */
#include "wattle/table/rows.h"

#pragma GCC diagnostic error "-Wmissing-field-initializers"
#pragma GCC diagnostic error "-Wint-conversion"

/* clang-format off */
#define NUMBER(name)       1
#define BELOW(name, limit) 1
#define FLAG(name)         true
#define TEXT(name)         ""
#define TEXTS(name)        { "" }
#define NUMBERS(name)      {}
#define AMOUNT(at)         {}
#define CLAIM(at)          {}
#define CONTROL_ID(at)     {}
#define CSTATE_MAP(at)     {}
#define ENDPOINT(at)       {}
#define LATENCY(at)        {}
#define ORIGIN(at)         {}
#define RANGE(at)          {}

#define ROW(name, max_rows, ...) \
    __attribute__((unused)) static const struct name##_row name##_is_covered = { __VA_ARGS__ };
#include "wattle/table/rows.def"
