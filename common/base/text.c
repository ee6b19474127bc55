#include "wattle/base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <time.h>
#include <xxhash.h>

char *text_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return check_alloc(length < 0 ? NULL : text);
}

/* The length of the printable non-ASCII character at `at`, or 0. Ranges are RFC 3629's, less C1. */
static size_t printable_bytes(const unsigned char *at)
{
    static const struct {
        unsigned char first_low, first_high, second_low, second_high, bytes;
    } forms[] = {
        { 0xc2, 0xc2, 0xa0, 0xbf, 2 }, { 0xc3, 0xdf, 0x80, 0xbf, 2 }, { 0xe0, 0xe0, 0xa0, 0xbf, 3 },
        { 0xed, 0xed, 0x80, 0x9f, 3 }, { 0xe1, 0xef, 0x80, 0xbf, 3 }, { 0xf0, 0xf0, 0x90, 0xbf, 4 },
        { 0xf1, 0xf3, 0x80, 0xbf, 4 }, { 0xf4, 0xf4, 0x80, 0x8f, 4 },
    };

    for (size_t form = 0; form < COUNT_OF(forms); form++) {
        if (at[0] < forms[form].first_low || at[0] > forms[form].first_high)
            continue;
        if (at[1] < forms[form].second_low || at[1] > forms[form].second_high)
            return 0;
        for (size_t i = 2; i < forms[form].bytes; i++)
            if ((at[i] & 0xc0) != 0x80)
                return 0;
        return forms[form].bytes;
    }
    return 0;
}

static void make_printable(char *text)
{
    while (*text) {
        size_t bytes =
            *text >= ' ' && *text <= '~' ? 1 : printable_bytes((const unsigned char *)text);
        if (bytes == 0)
            *text++ = '?';
        text += bytes;
    }
}

void text_vprint(char *out, size_t out_bytes, const char *format, va_list arguments)
{
    if (vsnprintf(out, out_bytes, format, arguments) < 0)
        out[0] = '\0';
    make_printable(out);
}

void text_print(char *out, size_t out_bytes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vprint(out, out_bytes, format, arguments);
    va_end(arguments);
}

void text_copy(char *out, size_t out_bytes, const char *text)
{
    /* Zeroing the tail keeps equal rows equal byte for byte. */
    size_t length = strnlen(text, out_bytes - 1);
    memmove(out, text, length);
    memset(out + length, 0, out_bytes - length);
    make_printable(out);
}

const char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

int text_compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && text_equal(text + length - tail, suffix);
}

bool text_has_word(const char *list, const char *word)
{
    while (*(list += strspn(list, " "))) {
        size_t length = strcspn(list, " ");
        if (length == strlen(word) && memcmp(list, word, length) == 0)
            return true;
        list += length;
    }
    return false;
}

bool text_scan_number(const char **cursor, uint64_t limit, uint64_t *out)
{
    const char *at = *cursor;
    uint64_t value = 0;

    if (!isdigit((unsigned char)*at))
        return false;
    for (; isdigit((unsigned char)*at); at++)
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, *at - '0', &value) || value > limit)
            return false;
    *cursor = at;
    *out = value;
    return true;
}

bool text_to_u32(const char *text, uint32_t *out)
{
    uint64_t value;
    if (!text_scan_number(&text, UINT32_MAX, &value) || *text)
        return false;
    *out = (uint32_t)value;
    return true;
}

uint64_t text_hash(const char *text)
{
    return XXH64(text, strlen(text), 0);
}

struct short_text text_mhz(uint32_t khz)
{
    struct short_text out;
    TEXT_PRINT(out.text, "%.10g", khz / 1000.0);
    return out;
}

struct short_text text_timestamp(int64_t time_s)
{
    struct short_text out = { "" };
    struct tm utc;
    time_t moment = (time_t)time_s;

    if (!gmtime_r(&moment, &utc) || !strftime(out.text, sizeof out.text, "%FT%TZ", &utc))
        out.text[0] = '\0';
    return out;
}
