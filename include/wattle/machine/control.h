/* A control is one value that Wattle may write. controls.def lists them. */
#pragma once

#include "wattle/table/rows.h"

#define CPU_DIRECTORY "sys/devices/system/cpu"
#define UNCORE_DIE(package, die) ((package) << 16 | (die))
#define UW_PER_WATT UINT64_C(1000000)

/* The requests that withdraw a cpufreq limit. They are macros so that they can become text. */
#define NO_MIN_KHZ 0
#define NO_MAX_KHZ 2147483647

enum {
    MAX_EPP = 255,
    UNCORE_STEP_KHZ = 100000,
    PSTATE_KHZ = 100000, /* the step between two frequencies of an Intel core */
};

/* What a control belongs to, and so what the `unit` and `index` of its id mean. */
enum control_scope {
    SCOPE_NODE,
    SCOPE_CPU,              /* the CPU's id */
    SCOPE_IDLE_STATE,       /* the CPU's id, and the state's number */
    SCOPE_CPUFREQ_POLICY,   /* the policy's number */
    SCOPE_UNCORE,           /* the `unit` and `interface` of an uncore_domain_row */
    SCOPE_PACKAGE,          /* the RAPL zone's number */
    SCOPE_POWER_CONSTRAINT, /* the RAPL zone's number, and the constraint's */
    SCOPE_HSMP_SOCKET,      /* the hwmon device's number, and the package's id */
};

struct control_info {
    const char *name;  /* in the journal and in JSON output */
    const char *label; /* in messages */
    const char *file;  /* below CPU_DIRECTORY, with a %u for `unit` and `index`; see backend.path */

    /* A value is shown as one of `words`, or else as a number of `unit_name`, or else as it is. */
    struct {
        const char *value, *text;
    } words[2];
    const char *unit_name;
    uint32_t per_unit;

    enum control_scope scope;
    const char *released; /* the value that leaves it to the hardware; NULL if there is none */
    uint32_t step;        /* the kernel may round a value down by less than this */
    enum control_kind ceiling;
    bool is_floor; /* must not cross `ceiling` */
    bool is_frequency;
    bool is_limit;     /* a write is one request among several, and a read gives the tightest */
    bool is_turbo;     /* a write moves the range of frequencies */
    bool has_names;    /* a number that was written may be read back as a name */
    bool optional;     /* exists only where discovery has set its bit in `optional_controls` */
    bool journal_only; /* never written or read back */
};

extern const struct control_info controls[CONTROL_KINDS];

/* CONTROL_KINDS if there is none of that name. */
enum control_kind control_named(const char *name);

/* Orders ids, or structs that start with one, as they are to be written. */
static inline int control_compare(const void *a, const void *b)
{
    const struct control_id *first = a, *second = b;

    if (first->kind != second->kind)
        return COMPARE(first->kind, second->kind);
    return first->unit != second->unit ? COMPARE(first->unit, second->unit)
                                       : COMPARE(first->index, second->index);
}

/* Like bsearch() in such structs, for ids that are asked for in order. `*next` starts at 0. */
static inline const void *control_seek(struct control_id id, const void *items, size_t count,
                                       size_t item_bytes, size_t *next)
{
    for (; *next < count; ++*next) {
        const void *item = (const char *)items + *next * item_bytes;
        int order = control_compare(item, &id);
        if (order >= 0)
            return order == 0 ? item : NULL;
    }
    return NULL;
}

static inline bool control_is_limit(struct control_id id)
{
    return controls[id.kind].is_limit;
}

static inline const char *control_released(struct control_id id)
{
    return controls[id.kind].released;
}

static inline bool control_is_released(struct control_id id, const char *value)
{
    return control_released(id) && text_equal(value, control_released(id));
}

/* Whether the control belongs to particular CPUs, rather than to a package or the node. */
bool control_is_per_cpu(struct control_id id);

/* Each returns NULL if `rows` has none for the control. */
const struct control_row *find_control(const struct rows *rows, struct control_id id);
const struct overridden_row *find_overridden(const struct rows *rows, struct control_id id);

const char *control_state_name(enum control_state state);

/* A number as the value of a control. */
struct short_text control_number(uint64_t number);

/* "2400 MHz", "150 W", "disabled", "powersave" */
struct short_text control_value_text(struct control_id id, const char *value);
