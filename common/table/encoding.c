/* Rows as bytes: a run of records, each all the rows of one type or a single document. */
#include <xxhash.h>

#include "row_types.h"

static void add_record(struct buffer *out, unsigned type, const void *data, size_t bytes)
{
    struct record record = { type, (uint32_t)bytes };
    buffer_add(out, &record, sizeof record);
    buffer_add(out, data, bytes);
}

void rows_encode_document(unsigned type, const char *text, struct buffer *out)
{
    add_record(out, type, text, strlen(text));
}

void rows_encode(const struct rows *rows, row_mask types, struct buffer *out)
{
    for (unsigned type = 0; type < ROW_TYPES; type++) {
        const struct row_list *list = &rows->of[type];
        if (!(types & ROW_BIT(type)) || list->count == 0)
            continue;
        if (!is_document(type)) {
            add_record(out, type, list->items, list->count * row_types[type].row_bytes);
            continue;
        }
        OBJECT_EACH (rows, type, document) {
            AUTO_FREE char *text = json_compact(document->json);
            rows_encode_document(type, text, out);
        }
    }
}

const char *rows_next_record(const struct buffer *bytes, size_t *offset, struct record *record)
{
    size_t left = bytes->length - *offset;

    if (left < sizeof *record)
        return NULL;
    memcpy(record, bytes->data + *offset, sizeof *record);
    if (record->bytes > left - sizeof *record)
        return NULL;
    *offset += sizeof *record + record->bytes;
    return bytes->data + *offset - record->bytes;
}

static bool rule_holds(const struct row_rule *rule, const char *row)
{
    for (const char *at = row + rule->offset; at < row + rule->offset + rule->bytes;
         at += rule->width) {
        uint32_t number = (unsigned char)*at;
        if (rule->width == sizeof number)
            memcpy(&number, at, sizeof number);
        if (rule->test == RULE_TEXT ? at[rule->width - 1] != '\0' : number >= rule->limit)
            return false;
    }
    return true;
}

static int check_structs(const struct row_type_info *type, const char *data, size_t bytes,
                         struct error *err)
{
    if (bytes % type->row_bytes != 0 || bytes / type->row_bytes > type->max_rows)
        return error_set(err, EBADMSG, "%s rows: cut short, or more than %zu", type->name,
                         type->max_rows);

    for (const struct row_rule *rule = type->rules(); rule->test != RULE_END; rule++)
        for (size_t at = 0; rule->test != RULE_NONE && at < bytes; at += type->row_bytes)
            if (!rule_holds(rule, data + at))
                return error_set(err, EBADMSG, "%s row: bad value at byte %u", type->name,
                                 rule->offset);
    return 0;
}

int rows_check(const struct buffer *bytes, row_mask allowed, struct error *err)
{
    struct record record;
    size_t offset = 0;

    for (const char *data; (data = rows_next_record(bytes, &offset, &record));) {
        if (record.type >= ROW_TYPES || !(allowed & ROW_BIT(record.type)))
            return error_set(err, EBADMSG, "rows of type %u do not belong here", record.type);
        if (is_document(record.type))
            continue;
        allowed &= ~ROW_BIT(record.type); /* a second record would get round max_rows */
        if (check_structs(&row_types[record.type], data, record.bytes, err) < 0)
            return -err->code;
    }
    return offset == bytes->length ? 0 : error_set(err, EBADMSG, "a record is cut short");
}

void rows_decode(const struct buffer *bytes, row_mask types, struct rows *out)
{
    struct record record;
    size_t offset = 0;

    for (const char *data; (data = rows_next_record(bytes, &offset, &record));) {
        if (!(types & ROW_BIT(record.type)))
            continue;
        if (is_document(record.type)) {
            json_t *json = json_loadb(data, record.bytes, JSON_ALLOW_NUL, NULL);
            if (json)
                rows_add_document(out, record.type, json);
            continue;
        }
        size_t row_bytes = row_types[record.type].row_bytes;
        for (size_t at = 0; at < record.bytes; at += row_bytes)
            memcpy(rows_add(out, record.type), data + at, row_bytes);
    }
}

size_t rows_capacity_bytes(row_mask types, size_t document_bytes)
{
    size_t bytes = 0;
    for (unsigned type = 0; type < ROW_TYPES; type++)
        if (types & ROW_BIT(type))
            bytes += is_document(type) ? document_bytes
                                       : sizeof(struct record) +
                                             row_types[type].row_bytes * row_types[type].max_rows;
    return bytes;
}

uint64_t rows_layout(void)
{
    uint64_t hash = ROW_TYPES;
    for (unsigned type = ROW_request + 1; type < ROW_TYPES; type++)
        for (const struct row_rule *rule = row_types[type].rules(); rule->test != RULE_END; rule++)
            hash = XXH64(rule, sizeof *rule, hash + row_types[type].row_bytes);
    return hash;
}
