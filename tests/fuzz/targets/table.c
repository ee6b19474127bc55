/*
 * Sections as `hardware` reads them, from a worker that may write anything.
 *
 * The layout of rows is private to a build, so the input is a list of edits to the scenario's.
 */
#include "common/table/row_types.h"
#include "scenario.h"

struct edit {
    uint8_t action, type, row, source_row;
    uint16_t word, unused;
    uint32_t value;
};

enum action {
    SET_WORD,
    SET_SMALL,
    COPY_TAIL, /* from that word to the end, from another row */
    ADD_ROW,
    DROP_ROW,
    SET_ENCODED_BYTE,
    CUT_ENCODING,
    ACTIONS,
};

static row_mask read_by_hardware(void)
{
    const struct worker_spec *spec = agent_daemon.workers;

    while (!spec->may.control_hardware)
        spec++;
    return spec->reads | ROWS(lifecycle);
}

static const struct rows *honest_intent(void)
{
    static struct rows rows;

    if (!ROW_FIRST(&rows, machine)) {
        scenario_add(&rows, ALL_ROWS);
        scenario_reconcile(&agent_daemon, &rows, NULL);
        for (enum range_source source = 0; source < RANGE_SOURCES; source++)
            *ROW_ADD(&rows, range) =
                (struct range_row){ NEVER_MS, { { 0x3e } }, 900000, 2200000, source, "" };
    }
    return &rows;
}

static unsigned nth_type(row_mask types, unsigned count)
{
    for (unsigned type = 0;; type = (type + 1) % ROW_TYPES)
        if ((types & ROW_BIT(type)) && count-- == 0)
            return type;
}

static void edit_rows(const struct edit *edit, unsigned type, struct rows *rows)
{
    struct row_list *list = &rows->of[type];
    enum action action = edit->action % ACTIONS;
    size_t bytes = row_types[type].row_bytes, offset = edit->word * sizeof(uint32_t) % bytes;
    uint32_t value = action == SET_SMALL ? edit->value % 8 : edit->value;

    if (action == ADD_ROW || list->count == 0)
        rows_add(rows, type);
    char *row =
        (char *)rows_at(rows, type, action == ADD_ROW ? list->count - 1 : edit->row % list->count);
    const char *source = rows_at(rows, type, edit->source_row % list->count);

    if (action == SET_WORD || action == SET_SMALL)
        memcpy(row + offset, &value, MIN(sizeof value, bytes - offset));
    else if (action == COPY_TAIL)
        memmove(row + offset, source + offset, bytes - offset);
    else if (action == ADD_ROW)
        memmove(row, source, bytes);
    else
        memmove(row, (char *)list->items + --list->count * bytes, bytes);
}

static void edit_encoding(const struct edit *edit, struct buffer *bytes)
{
    if (edit->action % ACTIONS == SET_ENCODED_BYTE && bytes->length)
        bytes->data[edit->word % bytes->length] = (char)edit->value;
    if (edit->action % ACTIONS == CUT_ENCODING)
        bytes->length = MIN(bytes->length, edit->word);
}

/* `hardware` takes a short cut when only the ranges have changed. */
static void require_same_by_narrowing(const struct rows *intent, const struct plan *whole)
{
    AUTO_ROWS struct rows rows = { 0 };
    AUTO_PLAN struct plan plan = { 0 };

    scenario_add(&rows, MACHINE_ROWS);
    rows_append(&rows, intent, ~ROWS(range));
    plan_make(&rows, &rows, &plan);
    rows_append(&rows, intent, ROWS(range));
    plan_narrow(&rows, &rows, &plan);

    REQUIRE(plan.value_count == whole->value_count);
    for (size_t i = 0; i < plan.value_count; i++)
        REQUIRE(text_equal(plan.values[i].value, whole->values[i].value));
}

FUZZ_TARGET(table)
{
    const struct edit *edits = (const void *)input->data;
    const struct edit *end = edits + input->length / sizeof *edits;
    const row_mask types = read_by_hardware();
    AUTO_ROWS struct rows written = { 0 };
    AUTO_ROWS struct rows believed = { 0 };
    AUTO_BUFFER struct buffer bytes = { 0 };
    AUTO_PLAN struct plan plan = { 0 };
    struct error err;

    rows_append(&written, honest_intent(), types);
    for (const struct edit *edit = edits; edit < end; edit++)
        if (edit->action % ACTIONS < SET_ENCODED_BYTE)
            edit_rows(edit, nth_type(types, edit->type), &written);
    rows_encode(&written, types, &bytes);
    for (const struct edit *edit = edits; edit < end; edit++)
        edit_encoding(edit, &bytes);

    if (rows_check(&bytes, types, &err) < 0) {
        require_reason(&err);
        return;
    }
    rows_decode(&bytes, types, &believed);
    require_safe_plan(&believed, &plan);
    require_same_by_narrowing(&believed, &plan);
}
