/* The types of scalars: YAML 1.1's, as kubectl has them. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "wattle/base/text.h"
#include "yaml_private.h"

/* An integer if the number is whole: JSON has one kind, so 1500.0 reaches a server as 1500. */
static json_t *number_of(double real)
{
    bool whole = fabs(real) < 1e15 && real == (double)(long long)real;
    return whole ? json_integer((long long)real) : json_real(real);
}

/* YAML 1.1 numbers without base 60, as Go reads them: 9:00 is text, and 010 is eight. */
static json_t *plain_number(const char *text)
{
    char digits[64] = "", *end;
    size_t length = 0;

    if (!strchr("+-.0123456789", text[0]) || strlen(text) >= sizeof digits)
        return NULL;
    for (; *text; text++)
        if (*text != '_')
            digits[length++] = *text;

    const char *magnitude = digits + (digits[0] == '+' || digits[0] == '-');
    int base = text_after(magnitude, "0b") ? 2 : text_after(magnitude, "0o") ? 8 : 0;
    const char *start = magnitude + (base ? 2 : 0);
    errno = 0;
    long long integer = strtoll(start, &end, base);
    if (isdigit((unsigned char)*start) && !*end && errno == 0)
        return json_integer(digits[0] == '-' ? -integer : integer);

    double real = strtod(digits, &end);
    if (*end || end == digits || digits[strspn(digits, "+-.eE0123456789")] || !isfinite(real))
        return NULL;
    return number_of(real);
}

json_t *yaml_plain_scalar(const char *text)
{
    json_t *number = plain_number(text);

    if (number)
        return number;
    if (strlen(text) > strlen("false") || !strchr("~nNtTyYoOfF", text[0]))
        return json_string(text);
    if (!*text || text_has_word("~ null Null NULL", text))
        return json_null();
    if (text_has_word("true True TRUE yes Yes YES y Y on On ON", text))
        return json_true();
    if (text_has_word("false False FALSE no No NO n N off Off OFF", text))
        return json_false();
    return json_string(text);
}
