/* How many requests were served, and how many of them took longer than each of some bounds. */
#pragma once

#include "wattle/base/base.h"

enum { MAX_BUCKETS = 128 };

/* A plain counter is a histogram without buckets. */
struct histogram {
    double total;
    uint32_t bucket_count;
    struct bucket {
        double bound_s, slower;
    } buckets[MAX_BUCKETS]; /* by rising bound, without +Inf */
};

/*
 * The requests between two readings. False if the counts have been reset, or contradict each other.
 * A reading may overlap an update, so a count in `out` can be slightly off, and even negative.
 */
bool histogram_since(const struct histogram *now, const struct histogram *before,
                     struct histogram *out);

/*
 * Weights `sum` by `kept`, and adds `more`. Only the bounds that both have remain, unless `sum` is
 * still empty.
 */
void histogram_add(struct histogram *sum, double kept, const struct histogram *more);

/* The bucket with the highest bound that is no more than `seconds`, or NULL. */
const struct bucket *histogram_bucket_within(const struct histogram *histogram, double seconds);

/* Whether two bounds are the same, allowing for a client that keeps them in single precision. */
bool bounds_equal(double a_s, double b_s);

/* An estimate, in seconds. It is the highest bound if the quantile lies beyond that. */
double histogram_quantile_s(const struct histogram *histogram, double quantile);
