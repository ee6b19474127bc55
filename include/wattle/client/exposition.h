/*
 * Reads one metric out of Prometheus's text format or OpenMetrics, as the text arrives. The metric
 * may be a histogram, a summary or a counter. Its series are added up, whatever their labels.
 */
#pragma once

#include "wattle/base/error.h"
#include "wattle/base/histogram.h"
#include "wattle/base/text.h"

enum { MAX_EXPOSITION_LINE_BYTES = 64 << 10 };

struct exposition {
    const char *metric;
    struct buffer line; /* the part that has arrived so far */

    struct series_sum {
        double value;
        uint32_t series;
    } counter, count, infinite; /* NAME or NAME_total, NAME_count, and the bucket +Inf */

    struct bound_sum {
        double bound_s;
        struct series_sum within;
    } bounds[MAX_BUCKETS]; /* rising */
    uint32_t bound_count;
};

/* `exposition` is zeroed, or has been used before. It borrows `metric`. */
void exposition_begin(struct exposition *exposition, const char *metric);
int exposition_add(struct exposition *exposition, const char *text, size_t bytes,
                   struct error *err);

/* The result has only the bounds that every series has. */
int exposition_finish(struct exposition *exposition, struct histogram *out, struct error *err);
void exposition_free(struct exposition *exposition);
