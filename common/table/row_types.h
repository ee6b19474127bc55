/* What the table knows about each type of row. Private to this folder. */
#pragma once

#include "wattle/table/rows.h"

/* A condition on part of a row, which a reader checks before it believes the row. */
struct row_rule {
    enum {
        RULE_END,
        RULE_NONE,
        RULE_TEXT,  /* each `width` bytes end in a NUL */
        RULE_BELOW, /* each `width` bytes hold a number below `limit` */
    } test;
    uint32_t offset, bytes, width, limit;
};

struct row_type_info {
    const char *name;
    size_t row_bytes, max_rows;
    const struct row_rule *(*rules)(void); /* they end in RULE_END */
};

/* Has entries only for the types in rows.def. */
extern const struct row_type_info row_types[ROW_TYPES];

static inline bool is_document(unsigned type)
{
    return type <= ROW_request;
}

/* A section is a series of these, each followed by one document or all the rows of one type. */
struct record {
    uint32_t type, bytes;
};

/* The data of the record at `*offset`, which moves past it. NULL at the end or if it overruns. */
const char *rows_next_record(const struct buffer *bytes, size_t *offset, struct record *record);

/* Whether a record holds the document that is at this index. */
bool documents_have_at(const struct documents *documents, size_t index, struct record record,
                       const char *text);
