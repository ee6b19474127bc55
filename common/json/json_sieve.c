#include "json_sieve.h"

static bool opens(char mark)
{
    return mark == '[' || mark == '{';
}

static bool closes(char mark)
{
    return mark == ']' || mark == '}';
}

struct json_token json_scan_next(struct json_scan *scan, const char *at, const char *end)
{
    const char *next = at;

    if (!scan->in_string) {
        scan->in_string = *at == '"';
        scan->depth += opens(*at);
        scan->depth -= closes(*at) && scan->depth > 0;
        return (struct json_token){ at, 1, *at, scan->depth };
    }

    bool escaped = scan->escaped;
    for (; next < end && (escaped || *next != '"'); next++)
        escaped = !escaped && *next == '\\';
    scan->escaped = escaped;
    scan->in_string = next == end;
    return (struct json_token){ at, (size_t)(next - at) + !scan->in_string, '"', scan->depth };
}

static void keep(struct json_sieve *sieve, const char *text, size_t bytes)
{
    sieve->overflowed |= sieve->kept.length + bytes > MAX_DOCUMENT_BYTES;
    if (sieve->overflowed)
        buffer_free(&sieve->kept);
    else
        buffer_add(&sieve->kept, text, bytes);
}

/* A key that does not fit is cut short, and is then still longer than any of the paths. */
static void extend_path(struct json_sieve *sieve, const char *text, size_t bytes)
{
    for (size_t i = 0; i < bytes && sieve->path_bytes < sizeof sieve->path - 1; i++)
        if (text[i] != '"')
            sieve->path[sieve->path_bytes++] = text[i];
    sieve->path[sieve->path_bytes] = '\0';
}

/* After the start of the innermost collection, or a comma in it. */
static void await_member(struct json_sieve *sieve)
{
    const struct sieve_level *level = &sieve->levels[sieve->level_count - 1];

    sieve->path_bytes = level->path_bytes;
    sieve->state = level->is_array ? SIEVE_AT_VALUE : SIEVE_AT_KEY;
    extend_path(sieve, ".", !level->is_array && level->path_bytes > 0);
}

/* A member is copied if a path ends at it, entered if one runs through it, and else skipped. */
static void check_member(struct json_sieve *sieve)
{
    size_t parent_bytes = sieve->levels[sieve->level_count - 1].path_bytes;
    const char *key = sieve->path + MIN(parent_bytes + (parent_bytes > 0), sieve->path_bytes);

    sieve->state = SIEVE_SKIPPING;
    for (const char *const *path = sieve->paths; *path && sieve->state != SIEVE_COPYING; path++) {
        const char *rest = text_after(*path, sieve->path);
        if (rest && (*rest == '\0' || *rest == '.'))
            sieve->state = *rest ? SIEVE_AT_VALUE : SIEVE_COPYING;
    }
    if (sieve->state == SIEVE_SKIPPING)
        return;

    bool is_first = sieve->kept.data[sieve->kept.length - 1] == '{';
    AUTO_FREE char *start = text_format("%s\"%s\":", is_first ? "" : ",", key);
    keep(sieve, start, strlen(start));
}

static void begin_value(struct json_sieve *sieve, struct json_token token)
{
    keep(sieve, token.text, token.bytes);
    if (opens(token.mark) && sieve->level_count < SIEVE_LEVELS) {
        sieve->levels[sieve->level_count++] =
            (struct sieve_level){ sieve->path_bytes, .is_array = token.mark == '[' };
        await_member(sieve);
    } else {
        sieve->state = SIEVE_COPYING;
    }
}

void json_sieve_add(struct json_sieve *sieve, struct json_token token)
{
    if (sieve->overflowed || (unsigned char)token.mark <= ' ')
        return;

    if (token.depth < sieve->level_count) {
        keep(sieve, token.text, token.bytes);
        sieve->level_count--;
        sieve->state = SIEVE_SKIPPING;
    } else if (token.mark == ',' && token.depth == sieve->level_count && token.depth > 0) {
        keep(sieve, ",", sieve->levels[sieve->level_count - 1].is_array);
        await_member(sieve);
    } else if (sieve->state == SIEVE_AT_VALUE) {
        begin_value(sieve, token);
    } else if (sieve->state == SIEVE_AT_KEY && token.mark == ':') {
        check_member(sieve);
    } else if (sieve->state == SIEVE_AT_KEY) {
        extend_path(sieve, token.text, token.bytes);
    } else if (sieve->state == SIEVE_COPYING) {
        keep(sieve, token.text, token.bytes);
    }
}
