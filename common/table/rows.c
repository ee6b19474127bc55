/* Rows in memory. */
#include <stdlib.h>

#include "row_types.h"

const struct origin this_node = { .kind = KIND_POWER_NODE };

static size_t item_bytes(unsigned type)
{
    return is_document(type) ? sizeof(struct object) : row_types[type].row_bytes;
}

void *rows_add(struct rows *rows, unsigned type)
{
    struct row_list *list = &rows->of[type];
    size_t bytes = item_bytes(type);

    if (list->count == list->capacity) {
        list->capacity += list->capacity / 2 + 1;
        list->items = check_alloc(reallocarray(list->items, list->capacity, bytes));
    }
    return memset((char *)list->items + list->count++ * bytes, 0, bytes);
}

const void *rows_at(const struct rows *rows, unsigned type, size_t index)
{
    const struct row_list *list = &rows->of[type];
    return index < list->count ? (const char *)list->items + index * item_bytes(type) : NULL;
}

void rows_add_document(struct rows *rows, unsigned type, json_t *json)
{
    *(struct object *)rows_add(rows, type) = object_wrap((enum kind)type, json);
}

void rows_sort_objects(struct rows *rows, row_mask types)
{
    types &= ~ROW_BIT(KIND_SHARE); /* thousands change all the time, and none competes by age */
    for (unsigned kind = 0; kind < KINDS; kind++)
        if ((types & ROW_BIT(kind)) && rows->of[kind].count > 1)
            qsort(rows->of[kind].items, rows->of[kind].count, sizeof(struct object),
                  object_compare);
}

const struct object *rows_find_object(const struct rows *rows, enum kind kind, const char *name)
{
    OBJECT_EACH (rows, kind, object)
        if (text_equal(object->name, name))
            return object;
    return NULL;
}

void rows_append(struct rows *rows, const struct rows *other, row_mask types)
{
    for (unsigned type = 0; type < ROW_TYPES; type++) {
        for (size_t i = 0; (types & ROW_BIT(type)) && i < other->of[type].count; i++) {
            void *copy = memcpy(rows_add(rows, type), rows_at(other, type, i), item_bytes(type));
            if (is_document(type))
                json_incref(((struct object *)copy)->json);
        }
    }
}

void rows_clear(struct rows *rows, row_mask types)
{
    for (unsigned type = 0; type < ROW_TYPES; type++) {
        if (!(types & ROW_BIT(type)))
            continue;
        if (is_document(type))
            OBJECT_EACH (rows, type, document)
                json_decref(document->json);
        rows->of[type].count = 0;
    }
}

void rows_free(struct rows *rows)
{
    rows_clear(rows, ALL_ROWS);
    for (unsigned type = 0; type < ROW_TYPES; type++)
        free(rows->of[type].items);
    *rows = (struct rows){ 0 };
}

struct problem_row *problem_add(struct rows *rows, const struct origin *origin,
                                enum severity severity, const char *format, ...)
{
    /* Past the limit the last row is overwritten, so that the section can still be published. */
    if (ROW_COUNT(rows, problem) == row_types[ROW_problem].max_rows)
        ROW_COUNT(rows, problem)--;

    struct problem_row *problem = ROW_ADD(rows, problem);
    problem->origin = *origin;
    problem->severity = severity;

    va_list arguments;
    va_start(arguments, format);
    text_vprint(problem->message, sizeof problem->message, format, arguments);
    va_end(arguments);
    return problem;
}
