/* Strings, growing buffers and whole files. */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "wattle/base/base.h"

struct buffer {
    char *data; /* NUL-terminated, or NULL while nothing has been added */
    size_t length, capacity;
};

/* Goes through a buffer that is an array of `type`. */
#define BUFFER_EACH(buffer, type, item)                   \
    for (__typeof__(type) *item = (void *)(buffer)->data; \
         (item) && (const char *)(item) < (buffer)->data + (buffer)->length; (item)++)

#define AUTO_BUFFER __attribute__((cleanup(buffer_free)))

/* Makes room for so many more bytes at once. */
void buffer_reserve(struct buffer *buffer, size_t bytes);

/* Lengthens the buffer and returns the start of the new, unset bytes. */
char *buffer_extend(struct buffer *buffer, size_t bytes);
void buffer_add(struct buffer *buffer, const void *data, size_t bytes);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF(2, 3);

/* Adds `item`, after `separator` unless the buffer is empty. */
void buffer_join(struct buffer *buffer, const char *separator, const char *item);
void buffer_drop_front(struct buffer *buffer, size_t bytes);
void buffer_clear(struct buffer *buffer);
void buffer_free(struct buffer *buffer);
const char *buffer_text(const struct buffer *buffer);
bool buffer_equal(const struct buffer *a, const struct buffer *b);

/* Appends the rest of a file. Returns -EFBIG past `limit_bytes`. */
int buffer_read(struct buffer *buffer, int fd, size_t limit_bytes);
int write_all(int fd, const void *data, size_t bytes);

/* A newly allocated string. */
char *text_format(const char *format, ...) PRINTF(1, 2) __attribute__((returns_nonnull));

/*
 * Formats into a fixed array, cutting to fit. Control characters and broken UTF-8 become '?',
 * so the result is safe in a log, a terminal and JSON.
 */
void text_vprint(char *out, size_t out_bytes, const char *format, va_list arguments) PRINTF(3, 0);
void text_print(char *out, size_t out_bytes, const char *format, ...) PRINTF(3, 4);
void text_copy(char *out, size_t out_bytes, const char *text);
#define TEXT_PRINT(array, ...) text_print(array, sizeof(array), __VA_ARGS__)
#define TEXT_COPY(array, text) text_copy(array, sizeof(array), text)

static inline bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* What follows `prefix` in `text`, or NULL if it does not start so. */
const char *text_after(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* Whether a space-separated list holds `word`. */
bool text_has_word(const char *list, const char *word);

/* Reads decimal digits and moves the cursor past them. False if none, or above `limit`. */
bool text_scan_number(const char **cursor, uint64_t limit, uint64_t *out);

/* The same for a string that holds nothing else. */
bool text_to_u32(const char *text, uint32_t *out);

uint64_t text_hash(const char *text);

struct short_text {
    char text[32];
};

/* "2400" or "307.2" */
struct short_text text_mhz(uint32_t khz);

/* RFC 3339, in UTC. */
struct short_text text_timestamp(int64_t time_s);

/* For qsort() and bsearch(), on arrays of characters or on structs that start with one. */
int text_compare(const void *a, const void *b);
