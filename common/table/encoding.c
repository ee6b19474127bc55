/*
 * Rows as bytes: a run of records, each all the rows of one type or a single document.
 *
 * A struct has room for the longest names and the most CPUs, so it is mostly zeros. It is packed as
 * groups of eight words: a byte with a bit for each word that is not zero, and then those words.
 */
#include <xxhash.h>

#include "row_types.h"

enum {
    WORD_BYTES = sizeof(uint64_t),
    GROUP_BYTES = 8 * WORD_BYTES,
};

static size_t most_packed_bytes(size_t row_bytes)
{
    return howmany(row_bytes, GROUP_BYTES) * (1 + GROUP_BYTES);
}

static void pack_row(const char *row, size_t row_bytes, struct buffer *out)
{
    static const char zeros[GROUP_BYTES];
    char *packed = buffer_extend(out, most_packed_bytes(row_bytes));

    for (size_t at = 0; at < row_bytes; at += GROUP_BYTES) {
        size_t bytes = MIN(row_bytes - at, (size_t)GROUP_BYTES);
        char *bits = packed++;

        *bits = 0;
        if (memcmp(row + at, zeros, bytes) == 0)
            continue;

        uint64_t words[8] = { 0 };
        memcpy(words, row + at, bytes);
        for (unsigned i = 0; i < COUNT_OF(words); i++) {
            if (!words[i])
                continue;
            *bits = (char)(*bits | 1 << i);
            packed = mempcpy(packed, &words[i], WORD_BYTES);
        }
    }
    *packed = '\0';
    out->length = (size_t)(packed - out->data);
}

/* Fills a zeroed row, and returns where the next one starts. NULL if it is cut short. */
static const char *unpack_row(const char *packed, const char *end, char *row, size_t row_bytes)
{
    for (size_t group = 0; group < row_bytes; group += GROUP_BYTES) {
        if (packed == end)
            return NULL;
        unsigned present = (unsigned char)*packed++;
        for (size_t at = group; present; at += WORD_BYTES, present >>= 1) {
            if (!(present & 1))
                continue;
            if (at >= row_bytes || end - packed < WORD_BYTES)
                return NULL;
            memcpy(row + at, packed, MIN(row_bytes - at, (size_t)WORD_BYTES));
            packed += WORD_BYTES;
        }
    }
    return packed;
}

void rows_encode_document(unsigned type, const char *text, struct buffer *out)
{
    struct record record = { type, (uint32_t)strlen(text) };

    buffer_add(out, &record, sizeof record);
    buffer_add(out, text, record.bytes);
}

struct pieces rows_encode_in_place(unsigned type, const json_t *texts)
{
    size_t count = json_array_size(texts);
    struct iovec *items = xcalloc(count, 2 * sizeof *items + sizeof(struct record));
    struct record *records = (struct record *)(items + 2 * count);

    JSON_EACH (texts, text) {
        struct record *record = &records[text_index];
        *record = (struct record){ type, (uint32_t)json_string_length(text) };
        items[2 * text_index] = (struct iovec){ record, sizeof *record };
        items[2 * text_index + 1] =
            (struct iovec){ (char *)json_string_value(text), record->bytes };
    }
    return (struct pieces){ items, 2 * count };
}

static void encode_structs(const struct rows *rows, unsigned type, struct buffer *out)
{
    size_t start = out->length;

    buffer_extend(out, sizeof(struct record));
    for (size_t i = 0; i < rows->of[type].count; i++)
        pack_row(rows_at(rows, type, i), row_types[type].row_bytes, out);

    struct record record = { type, (uint32_t)(out->length - start - sizeof record) };
    memcpy(out->data + start, &record, sizeof record);
}

void rows_encode(const struct rows *rows, row_mask types, struct buffer *out)
{
    for (unsigned type = 0; type < ROW_TYPES; type++) {
        if (!(types & ROW_BIT(type)) || rows->of[type].count == 0)
            continue;
        if (!is_document(type)) {
            encode_structs(rows, type, out);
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

void rows_copy(const struct buffer *bytes, struct unneeded unneeded, struct buffer *out)
{
    struct record record;
    size_t offset = 0, index = 0;

    for (const char *data; (data = rows_next_record(bytes, &offset, &record)); index++) {
        if ((record.type < ROW_TYPES && (unneeded.types & ROW_BIT(record.type))) ||
            (unneeded.documents && documents_have_at(unneeded.documents, index, record, data)))
            record.bytes = 0;
        buffer_add(out, &record, sizeof record);
        buffer_add(out, data, record.bytes);
    }

    /* A record that is cut short is left for rows_check() to refuse. */
    buffer_add(out, bytes->data + offset, bytes->length - offset);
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
    AUTO_FREE char *row = xcalloc(1, type->row_bytes);
    const char *end = data + bytes;

    for (size_t count = 0; data < end; count++) {
        data = unpack_row(data, end, memset(row, 0, type->row_bytes), type->row_bytes);
        if (!data || count == type->max_rows)
            return error_set(err, EBADMSG, "%s rows: cut short, or more than %zu", type->name,
                             type->max_rows);
        for (const struct row_rule *rule = type->rules(); rule->test != RULE_END; rule++)
            if (rule->test != RULE_NONE && !rule_holds(rule, row))
                return error_set(err, EBADMSG, "%s row: bad value at byte %u", type->name,
                                 rule->offset);
    }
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
        for (const char *end = data + record.bytes; data && data < end;)
            data =
                unpack_row(data, end, rows_add(out, record.type), row_types[record.type].row_bytes);
    }
}

void rows_find_texts(const struct buffer *bytes, unsigned type, struct buffer *out)
{
    struct record record;
    size_t offset = 0;

    for (const char *data; (data = rows_next_record(bytes, &offset, &record));)
        if (record.type == type)
            buffer_add(out, &(struct iovec){ (char *)data, record.bytes }, sizeof(struct iovec));
}

size_t rows_capacity_bytes(row_mask types, size_t document_bytes)
{
    size_t bytes = 0;
    for (unsigned type = 0; type < ROW_TYPES; type++)
        if (types & ROW_BIT(type))
            bytes += is_document(type)
                         ? document_bytes
                         : sizeof(struct record) + most_packed_bytes(row_types[type].row_bytes) *
                                                       row_types[type].max_rows;
    return bytes;
}

uint64_t rows_layout(void)
{
    uint64_t hash = ROW_TYPES + GROUP_BYTES;
    for (unsigned type = ROW_request + 1; type < ROW_TYPES; type++)
        for (const struct row_rule *rule = row_types[type].rules(); rule->test != RULE_END; rule++)
            hash = XXH64(rule, sizeof *rule, hash + row_types[type].row_bytes);
    return hash;
}
