#include "filter.h"

struct json_extent json_measure(const char *text, size_t bytes)
{
    struct json_extent extent = { .values = 1 };
    struct scanner scanner = { 0 };
    struct token token;
    char previous = ' ';

    for (size_t at = 0; at < bytes && (scanner.depth || previous == ' '); at += token.bytes) {
        token = next_token(&scanner, text + at, text + bytes);
        if (is_blank(token.mark))
            continue;
        extent.values += previous == ',' || (opens(previous) && !closes(token.mark));
        extent.collections += opens(token.mark);
        extent.depth = MAX(extent.depth, token.depth);
        previous = token.mark;
    }
    return extent;
}

static json_t *parse(const char *text, size_t bytes, struct error *err)
{
    json_error_t error;

    /* A value takes at least two bytes, so most texts need no counting. */
    if (bytes > 2 * MAX_OBJECT_VALUES && json_measure(text, bytes).values > MAX_OBJECT_VALUES) {
        error_set(err, EFBIG, TOO_MANY_VALUES);
        return NULL;
    }
    json_t *json = json_loadb(text, bytes, JSON_ALLOW_NUL, &error);
    if (json)
        return json;

    enum json_error_code code = json_error_code(&error);
    bool malformed = code == json_error_invalid_syntax ||
                     code == json_error_premature_end_of_input ||
                     code == json_error_end_of_input_expected;
    error_set(err, malformed ? EBADMSG : EFBIG, "%s",
              code == json_error_stack_overflow ? TOO_DEEP : error.text);
    return NULL;
}

static void keep(struct filter *filter, const char *text, size_t bytes)
{
    filter->overflowed |= filter->kept.length + bytes > MAX_DOCUMENT_BYTES;
    if (filter->overflowed)
        buffer_free(&filter->kept);
    else
        buffer_add(&filter->kept, text, bytes);
}

/* A key that does not fit is cut short, and is then still longer than any of the paths. */
static void extend_path(struct filter *filter, const char *text, size_t bytes)
{
    for (size_t i = 0; i < bytes && filter->path_bytes < sizeof filter->path - 1; i++)
        if (text[i] != '"')
            filter->path[filter->path_bytes++] = text[i];
    filter->path[filter->path_bytes] = '\0';
}

/* Follows the start of the innermost collection, or a comma in it. */
static void await_member(struct filter *filter)
{
    const struct level *level = &filter->levels[filter->level_count - 1];

    filter->path_bytes = level->path_bytes;
    filter->state = level->is_array ? AT_VALUE : AT_KEY;
    extend_path(filter, ".", !level->is_array && level->path_bytes > 0);
}

/* A member is copied if a path ends at it, entered if a path runs through it, and else skipped. */
static void match_member(struct filter *filter, const char *const *paths)
{
    for (; paths && *paths && filter->state != COPYING; paths++) {
        const char *rest = text_after(*paths, filter->path);
        if (rest && (*rest == '\0' || *rest == '.'))
            filter->state = *rest ? AT_VALUE : COPYING;
    }
}

static void begin_member(struct filter *filter)
{
    size_t parent_bytes = filter->levels[filter->level_count - 1].path_bytes;
    const char *key = filter->path + MIN(parent_bytes + (parent_bytes > 0), filter->path_bytes);

    filter->state = SKIPPING;
    match_member(filter, filter->paths);
    match_member(filter, filter->more_paths);
    if (filter->state == SKIPPING)
        return;

    bool is_first = filter->kept.data[filter->kept.length - 1] == '{';
    keep(filter, ",", !is_first);
    keep(filter, "\"", 1);
    keep(filter, key, strlen(key));
    keep(filter, "\":", 2);
}

static void begin_value(struct filter *filter, struct token token)
{
    keep(filter, token.text, token.bytes);
    if (opens(token.mark) && filter->level_count < COUNT_OF(filter->levels)) {
        filter->levels[filter->level_count++] =
            (struct level){ filter->path_bytes, .is_array = token.mark == '[' };
        await_member(filter);
    } else {
        filter->state = COPYING;
    }
}

static void add_token(struct filter *filter, struct token token)
{
    if (is_blank(token.mark))
        return;

    if (token.depth < filter->level_count) {
        keep(filter, token.text, token.bytes);
        filter->level_count--;
        filter->state = SKIPPING;
    } else if (token.mark == ',' && token.depth == filter->level_count && token.depth > 0) {
        keep(filter, ",", filter->levels[filter->level_count - 1].is_array);
        await_member(filter);
    } else if (filter->state == AT_VALUE) {
        begin_value(filter, token);
    } else if (filter->state == AT_KEY && token.mark == ':') {
        begin_member(filter);
    } else if (filter->state == AT_KEY) {
        extend_path(filter, token.text, token.bytes);
    } else if (filter->state == COPYING) {
        keep(filter, token.text, token.bytes);
    }
}

void filter_add(struct filter *filter, const char *text, size_t bytes)
{
    struct scanner *scanner = &filter->scanner;
    struct token token;

    if (!filter->paths) {
        keep(filter, text, bytes);
        return;
    }
    for (size_t at = 0; at < bytes && !filter->overflowed; at += token.bytes) {
        bool is_decided = filter->state == COPYING || filter->state == SKIPPING;
        token = is_decided && scanner->depth > filter->level_count
                    ? skip_to_depth(scanner, text + at, text + bytes, filter->level_count)
                    : next_token(scanner, text + at, text + bytes);
        add_token(filter, token);
    }
}

json_t *filter_parse(const struct filter *filter, struct error *err)
{
    if (!filter->overflowed)
        return parse(buffer_text(&filter->kept), filter->kept.length, err);
    error_set(err, EFBIG, TOO_LARGE);
    return NULL;
}

json_t *json_parse_fields(const char *text, size_t bytes, const char *const *paths,
                          struct error *err)
{
    if (!paths)
        return parse(text, bytes, err);

    struct filter filter = { .paths = paths };
    filter_add(&filter, text, bytes);
    json_t *json = filter_parse(&filter, err);
    buffer_free(&filter.kept);
    return json;
}

struct buffer json_cut_fields(const char *text, size_t bytes, const char *const *paths,
                              const char *const *more_paths)
{
    struct filter filter = { .paths = paths, .more_paths = more_paths };

    filter_add(&filter, text, bytes);
    return filter.kept;
}
