/* A sample is `NAME{LABEL="VALUE",...} NUMBER`. A timestamp or an exemplar may follow. */
#include "wattle/client/exposition.h"

#include <math.h>
#include <stdlib.h>

#define BLANKS " \t\r"
#define MAX_COUNT 1e18

struct sample {
    double value;
    double bound_s; /* its label `le`; NAN without one */
    bool has_quantile;
};

static const char *skip_blanks(const char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

/* `at` is just after an opening quote. Returns the closing one, or NULL. */
static const char *closing_quote(const char *at)
{
    for (; *at != '"'; at++)
        if (*at == '\0' || (*at == '\\' && *++at == '\0'))
            return NULL;
    return at;
}

static bool is_named(const char *name, size_t length, const char *wanted)
{
    return length == strlen(wanted) && memcmp(name, wanted, length) == 0;
}

/* `at` is just after the opening brace. Returns what follows the closing one, or NULL. */
static const char *read_labels(const char *at, struct sample *sample)
{
    for (at = skip_blanks(at); *at != '}'; at = skip_blanks(at + (*at == ','))) {
        const char *name = at, *equals = strchr(at, '=');
        const char *opening = equals ? skip_blanks(equals + 1) : "";
        const char *closing = *opening == '"' ? closing_quote(opening + 1) : NULL;
        size_t length = strcspn(name, "=" BLANKS);
        char *end;

        if (!closing)
            return NULL;
        if (is_named(name, length, "le")) {
            sample->bound_s = strtod(opening + 1, &end);
            if (end != closing || end == opening + 1)
                return NULL;
        }
        sample->has_quantile |= is_named(name, length, "quantile");
        at = skip_blanks(closing + 1);
    }
    return at + 1;
}

static int read_sample(const char *at, struct sample *sample, struct error *err)
{
    char *end = NULL;

    *sample = (struct sample){ .bound_s = NAN };
    at = skip_blanks(at);
    if (*at == '{')
        at = read_labels(at + 1, sample);
    if (at)
        sample->value = strtod(at, &end);
    if (!at || end == at || !strchr(BLANKS, *end))
        return error_set(err, EBADMSG, "a line of it is not in Prometheus's text format");
    if (!sample->has_quantile && !(sample->value >= 0 && sample->value <= MAX_COUNT))
        return error_set(err, ERANGE, "it has a value that is no count");
    return 0;
}

static void add_series(struct series_sum *sum, double value)
{
    sum->value += value;
    sum->series++;
}

static int add_bucket(struct exposition *exposition, const struct sample *sample, struct error *err)
{
    struct bound_sum *at = exposition->bounds, *end = at + exposition->bound_count;

    if (isnan(sample->bound_s))
        return error_set(err, EBADMSG, "it has a bucket without a number in the label le");
    if (sample->bound_s == INFINITY)
        add_series(&exposition->infinite, sample->value);
    if (sample->bound_s == INFINITY || sample->bound_s <= 0)
        return 0;

    while (at < end && at->bound_s < sample->bound_s)
        at++;
    if (at == end || at->bound_s != sample->bound_s) {
        if (exposition->bound_count == MAX_BUCKETS)
            return error_set(err, E2BIG, "it has more than the limit of %d buckets", MAX_BUCKETS);
        memmove(at + 1, at, (size_t)(end - at) * sizeof *at);
        *at = (struct bound_sum){ .bound_s = sample->bound_s };
        exposition->bound_count++;
    }
    add_series(&at->within, sample->value);
    return 0;
}

static int read_line(struct exposition *exposition, const char *line, struct error *err)
{
    const char *suffix = text_after(skip_blanks(line), exposition->metric);
    size_t length = suffix ? strcspn(suffix, "{" BLANKS) : 0;
    struct sample sample;

    if (!suffix)
        return 0;
    bool is_bucket = is_named(suffix, length, "_bucket");
    bool is_count = is_named(suffix, length, "_count");
    if (!is_bucket && !is_count && length > 0 && !is_named(suffix, length, "_total"))
        return 0;
    if (read_sample(suffix + length, &sample, err) < 0)
        return -err->code;

    if (is_bucket)
        return add_bucket(exposition, &sample, err);
    if (!sample.has_quantile)
        add_series(is_count ? &exposition->count : &exposition->counter, sample.value);
    return 0;
}

static int end_line(struct exposition *exposition, struct error *err)
{
    int result = read_line(exposition, buffer_text(&exposition->line), err);

    buffer_clear(&exposition->line);
    return result < 0 ? error_wrap(err, "metric %s", exposition->metric) : 0;
}

void exposition_begin(struct exposition *exposition, const char *metric)
{
    exposition->metric = metric;
    exposition->counter = exposition->count = exposition->infinite = (struct series_sum){ 0 };
    exposition->bound_count = 0;
    buffer_clear(&exposition->line);
}

int exposition_add(struct exposition *exposition, const char *text, size_t bytes, struct error *err)
{
    for (const char *end = text + bytes; text < end;) {
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        size_t length = (size_t)((newline ? newline : end) - text);

        if (exposition->line.length + length > MAX_EXPOSITION_LINE_BYTES)
            return error_set(err, EMSGSIZE, "it has a line longer than the limit of 64 KiB");

        /* Most lines are of other metrics, and are not worth copying. */
        if (newline && exposition->line.length == 0 && *text != *exposition->metric &&
            !strchr(BLANKS, *text)) {
            text = newline + 1;
            continue;
        }
        buffer_add(&exposition->line, text, length);
        if (!newline)
            break;
        if (end_line(exposition, err) < 0)
            return -err->code;
        text = newline + 1;
    }
    return 0;
}

int exposition_finish(struct exposition *exposition, struct histogram *out, struct error *err)
{
    const struct series_sum *infinite = &exposition->infinite;

    if (end_line(exposition, err) < 0)
        return -err->code;

    const struct series_sum *total = infinite->series           ? infinite
                                     : exposition->count.series ? &exposition->count
                                                                : &exposition->counter;
    if (total->series == 0)
        return error_set(err, ENODATA, "it exports no metric %s", exposition->metric);

    out->total = total->value;
    out->bucket_count = 0;
    for (uint32_t i = 0; i < exposition->bound_count; i++) {
        const struct bound_sum *bound = &exposition->bounds[i];
        if (bound->within.series == total->series)
            out->buckets[out->bucket_count++] =
                (struct bucket){ bound->bound_s, total->value - bound->within.value };
    }
    return 0;
}

void exposition_free(struct exposition *exposition)
{
    buffer_free(&exposition->line);
}
