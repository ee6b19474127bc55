#include "wattle/machine/control.h"

#include <stdlib.h>

/* clang-format off */
#define FORMAT_TEXT                 .unit_name = NULL
#define FORMAT_SWITCH(zero, one)    .words = { { "0", zero }, { "1", one } }
#define FORMAT_NUMBER(name, factor) .unit_name = name, .per_unit = factor
#define FORMAT_KHZ                  FORMAT_NUMBER("MHz", 1000), .is_frequency = true

/* An attribute takes what it needs as an argument, so that none can be left half declared. */
#define IF_PRESENT              .optional = true
#define JOURNAL_ONLY            .journal_only = true
#define TURBO                   .is_turbo = true
#define NUMBERS_HAVE_NAMES      .has_names = true
#define RELEASED_BY(value)      .released = value
#define RELEASED_BY_NUMBER(n)   RELEASED_BY(#n)
#define CPUFREQ_LIMIT(no_limit) .is_limit = true, RELEASED_BY_NUMBER(no_limit)
#define FLOOR_OF(kind)          .is_floor = true, .ceiling = CONTROL_##kind
#define ROUNDED_DOWN_TO(unit)   .step = unit

const struct control_info controls[CONTROL_KINDS] = {
#define CONTROL(kind, backend, owner, name, label, format, file, ...) \
    { name "", label "", file "", .scope = SCOPE_##owner, FORMAT_##format, __VA_ARGS__ },
#include "wattle/machine/controls.def"
};
/* clang-format on */

enum control_kind control_named(const char *name)
{
    enum control_kind kind = 0;
    while (kind < CONTROL_KINDS && !text_equal(controls[kind].name, name))
        kind++;
    return kind;
}

bool control_is_per_cpu(struct control_id id)
{
    enum control_scope scope = controls[id.kind].scope;
    return scope == SCOPE_CPU || scope == SCOPE_IDLE_STATE || scope == SCOPE_CPUFREQ_POLICY;
}

const struct control_row *find_control(const struct rows *rows, struct control_id id)
{
    const struct control_row *first = ROW_FIRST(rows, control);
    return first ? bsearch(&id, first, ROW_COUNT(rows, control), sizeof *first, control_compare)
                 : NULL;
}

const struct overridden_row *find_overridden(const struct rows *rows, struct control_id id)
{
    const struct overridden_row *first = ROW_FIRST(rows, overridden);
    return first ? bsearch(&id, first, ROW_COUNT(rows, overridden), sizeof *first, control_compare)
                 : NULL;
}

const char *control_state_name(enum control_state state)
{
    static const char *const names[CONTROL_STATES] = {
        "inForce", "settling", "held", "overridden", "contested", "failed", "waiting",
    };
    return names[state];
}

struct short_text control_number(uint64_t number)
{
    struct short_text out;
    TEXT_PRINT(out.text, "%llu", (unsigned long long)number);
    return out;
}

struct short_text control_value_text(struct control_id id, const char *value)
{
    const struct control_info *info = &controls[id.kind];
    const char *text = *value ? value : "unknown";
    struct short_text out;
    uint32_t number;

    if (control_is_released(id, value))
        text = "no limit";
    for (size_t i = 0; i < COUNT_OF(info->words) && info->words[i].value; i++)
        if (text_equal(value, info->words[i].value))
            text = info->words[i].text;

    if (info->unit_name && text_to_u32(text, &number))
        TEXT_PRINT(out.text, "%.10g %s", (double)number / info->per_unit, info->unit_name);
    else
        TEXT_COPY(out.text, text);
    return out;
}
