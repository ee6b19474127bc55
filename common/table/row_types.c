/* Turns rows.def into the rules by which rows are checked. */
#include "row_types.h"

enum {
    MAX_SETTINGS = 64,
    MAX_CONTROLS = MAX_CPUS * (CONTROL_KINDS + MAX_IDLE_STATES),
};

/* clang-format off */
#define MEMBER(name) (((row *)0)->name)
#define RULE(test, name, width, limit) \
    { test, offsetof(row, name), sizeof MEMBER(name), width, limit }

/* Any value will do for a number, or for an array or a struct that holds only numbers. */
#define NUMBER(name)       RULE(RULE_NONE, name, 0, 0)
#define NUMBERS(name)      RULE(RULE_NONE, name, 0, 0)
#define BELOW(name, limit) RULE(RULE_BELOW, name, sizeof(uint32_t), limit)
#define FLAG(name)         RULE(RULE_BELOW, name, sizeof(bool), 2)
#define TEXT(name)         RULE(RULE_TEXT, name, sizeof MEMBER(name), 0)
#define TEXTS(name)        RULE(RULE_TEXT, name, sizeof MEMBER(name)[0], 0)

/* For the structs that rows embed. */
#define AMOUNT(at)     BELOW(at.unit, AMOUNT_UNITS)
#define CLAIM(at)      ORIGIN(at.origin), BELOW(at.kind, CLAIM_KINDS), FLAG(at.missed), \
                       FLAG(at.runs_once), TEXT(at.container), TEXT(at.profile), \
                       TEXT(at.selected_by)
#define CONTROL_ID(at) BELOW(at.kind, CONTROL_KINDS)
#define CSTATE_MAP(at) BELOW(at.count, COUNT_OF(MEMBER(at.names)) + 1), FLAG(at.enabled), \
                       TEXTS(at.names)
#define ENDPOINT(at)   TEXT(at.path), TEXT(at.metric)
#define LATENCY(at)    ENDPOINT(at.endpoint), FLAG(at.observe_only)
#define ORIGIN(at)     BELOW(at.kind, KINDS), TEXT(at.name), TEXT(at.namespace), TEXT(at.uid)
#define RANGE(at)      BELOW(at.source, RANGE_SOURCES), TEXT(at.author)

#define ROW(name, max_rows, ...) \
    static const struct row_rule *name##_rules(void) \
    { \
        typedef struct name##_row row; \
        static const struct row_rule rules[] = { __VA_ARGS__, { .test = RULE_END } }; \
        return rules; \
    }
#include "wattle/table/rows.def"
#undef ROW

const struct row_type_info row_types[ROW_TYPES] = {
#define ROW(name, max_rows, ...) \
    [ROW_##name] = { #name, sizeof(struct name##_row), max_rows, name##_rules },
#include "wattle/table/rows.def"
#undef ROW
};
/* clang-format on */

const char *row_type_name(unsigned type)
{
    if (type < KINDS)
        return kinds[type].alias ? kinds[type].alias : kinds[type].plural;
    return type == ROW_request ? "request" : row_types[type].name;
}
