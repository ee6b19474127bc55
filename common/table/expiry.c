/* Rows that their readers drop at a stated time, because their writer may stall or die. */
#include "row_types.h"

/* Each of these starts with its `expires_ms`. */
static const unsigned expiring_types[] = { ROW_advice, ROW_range, ROW_arm };

_Static_assert(offsetof(struct advice_row, expires_ms) == 0, "it is read from the row's start");
_Static_assert(offsetof(struct range_row, expires_ms) == 0, "it is read from the row's start");
_Static_assert(offsetof(struct arm_row, expires_ms) == 0, "it is read from the row's start");

static int64_t expires_ms(const struct rows *rows, unsigned type, size_t index)
{
    return *(const int64_t *)rows_at(rows, type, index);
}

row_mask rows_expire(struct rows *rows, int64_t now_ms)
{
    row_mask expired = 0;

    for (size_t i = 0; i < COUNT_OF(expiring_types); i++) {
        unsigned type = expiring_types[i];
        struct row_list *list = &rows->of[type];
        size_t bytes = row_types[type].row_bytes, kept = 0;

        for (size_t index = 0; index < list->count; index++)
            if (expires_ms(rows, type, index) > now_ms)
                memmove((char *)list->items + kept++ * bytes, rows_at(rows, type, index), bytes);
        if (kept < list->count)
            expired |= ROW_BIT(type);
        list->count = kept;
    }
    return expired;
}

int64_t rows_expiry_ms(const struct rows *rows)
{
    int64_t soonest_ms = NEVER_MS;

    for (size_t i = 0; i < COUNT_OF(expiring_types); i++)
        for (size_t index = 0; index < rows->of[expiring_types[i]].count; index++)
            soonest_ms = MIN(soonest_ms, expires_ms(rows, expiring_types[i], index));
    return soonest_ms;
}
