#include "wattle/json/findings.h"

#include <ctype.h>

#include "wattle/base/text.h"

enum {
    LONGEST_COMPARED = 64,
    SHORTEST_STEM = 3, /* as in max for maximum */
};

static json_t *add(json_t *findings, const char *severity, const char *field, const char *format,
                   va_list arguments) PRINTF(4, 0);

static json_t *add(json_t *findings, const char *severity, const char *field, const char *format,
                   va_list arguments)
{
    char printable[MESSAGE_BYTES], message[MESSAGE_BYTES];

    TEXT_PRINT(printable, "%s", field);
    text_vprint(message, sizeof message, format, arguments);
    json_t *finding =
        json_pack("{ss,ss,ss}", "severity", severity, "field", printable, "message", message);
    json_array_append_new(findings, finding);
    if (json_array_size(findings) == MAX_FINDINGS)
        json_array_append_new(findings,
                              json_pack("{ss,ss,ss}", "severity", "warning", "field", "", "message",
                                        "there are too many problems to list them all"));
    return finding;
}

json_t *finding_warn(json_t *findings, const char *field, const char *format, ...)
{
    if (!findings || json_array_size(findings) >= MAX_FINDINGS)
        return NULL;

    va_list arguments;
    va_start(arguments, format);
    json_t *finding = add(findings, "warning", field, format, arguments);
    va_end(arguments);
    return finding;
}

json_t *finding_fail(json_t *findings, const char *reason, const char *field, const char *format,
                     ...)
{
    if (!findings || findings_are_full(findings))
        return NULL;

    va_list arguments;
    va_start(arguments, format);
    json_t *finding = add(findings, "error", field, format, arguments);
    va_end(arguments);
    json_set_unless_empty(finding, "reason", json_string(reason));
    return finding;
}

void finding_soften(json_t *finding, const char *note)
{
    json_object_set_new(finding, "severity", json_string("warning"));
    json_object_set_new(finding, "message",
                        json_sprintf("%s%s", json_text(finding, "message"), note));
}

bool finding_is_error(const json_t *finding)
{
    return text_equal(json_text(finding, "severity"), "error");
}

bool findings_are_full(const json_t *findings)
{
    return json_array_size(findings) > 2 * MAX_FINDINGS;
}

json_t *findings_first_error(const json_t *findings, size_t from)
{
    while (from < json_array_size(findings) && !finding_is_error(json_array_get(findings, from)))
        from++;
    return json_array_get(findings, from);
}

char *finding_text(const json_t *finding)
{
    const char *field = json_text(finding, "field");
    return text_format("%s%s%s", field, *field ? ": " : "", json_text(finding, "message"));
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* How many letters must be added, dropped, changed or swapped, ignoring case. */
static size_t edits_between(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t edits[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];

    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            int least = (int)(i + j);
            if (i > 0 && j > 0)
                least = MIN(MIN(edits[i - 1][j], edits[i][j - 1]) + 1,
                            edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                least = MIN(least, edits[i - 2][j - 2] + 1);
            edits[i][j] = (uint8_t)least;
        }
    }
    return edits[a_length][b_length];
}

void nearest_consider(struct nearest *nearest, const char *name)
{
    const char *typed = nearest->typed;
    size_t typed_length = strlen(typed), length = strlen(name);

    if (MAX(typed_length, length) > LONGEST_COMPARED)
        return;
    size_t edits = edits_between(typed, typed_length, name, length);
    bool stem = MIN(typed_length, length) >= SHORTEST_STEM &&
                (strcasestr(typed, name) || strcasestr(name, typed));
    if ((stem || edits <= MAX(typed_length, length) / 3) &&
        (!nearest->name || edits < nearest->edits))
        *nearest = (struct nearest){ typed, name, edits };
}

struct hint nearest_hint(const struct nearest *nearest)
{
    struct hint hint = { "" };

    if (nearest->name)
        TEXT_PRINT(hint.text, "; did you mean \"%s\"?", nearest->name);
    return hint;
}
