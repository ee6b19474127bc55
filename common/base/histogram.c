#include "wattle/base/histogram.h"

#include <math.h>

/* How far two counts may contradict each other because they were read during an update. */
#define TORN_REQUESTS 5
#define TORN_SHARE 0.05

bool bounds_equal(double a_s, double b_s)
{
    return fabs(a_s - b_s) <= 1e-6 * fabs(b_s);
}

bool histogram_since(const struct histogram *now, const struct histogram *before,
                     struct histogram *out)
{
    out->total = now->total - before->total;
    out->bucket_count = now->bucket_count;
    if (out->total < 0 || now->bucket_count != before->bucket_count)
        return false;

    double tolerance = TORN_REQUESTS + TORN_SHARE * out->total, most = out->total;
    for (uint32_t i = 0; i < now->bucket_count; i++) {
        double slower = now->buckets[i].slower - before->buckets[i].slower;
        if (now->buckets[i].bound_s != before->buckets[i].bound_s || slower < -tolerance ||
            slower > most + tolerance)
            return false;
        out->buckets[i] = (struct bucket){ now->buckets[i].bound_s, slower };
        most = slower;
    }
    return true;
}

void histogram_add(struct histogram *sum, double kept, const struct histogram *more)
{
    uint32_t common = 0;

    if (sum->total == 0) {
        *sum = *more;
        return;
    }
    for (uint32_t i = 0, other = 0; i < sum->bucket_count; i++) {
        struct bucket bucket = sum->buckets[i];
        while (other < more->bucket_count && more->buckets[other].bound_s < bucket.bound_s)
            other++;
        bucket.slower *= kept;
        if (other < more->bucket_count && more->buckets[other].bound_s == bucket.bound_s)
            bucket.slower += more->buckets[other].slower;
        else if (more->total > 0)
            continue;
        sum->buckets[common++] = bucket;
    }
    sum->bucket_count = common;
    sum->total = sum->total * kept + more->total;
}

const struct bucket *histogram_bucket_within(const struct histogram *histogram, double seconds)
{
    for (uint32_t i = histogram->bucket_count; i-- > 0;) {
        const struct bucket *bucket = &histogram->buckets[i];
        if (bucket->bound_s < seconds || bounds_equal(bucket->bound_s, seconds))
            return bucket;
    }
    return NULL;
}

/* Within a bucket, the tail of a queue falls off exponentially rather than in a straight line. */
double histogram_quantile_s(const struct histogram *histogram, double quantile)
{
    double beyond = (1 - quantile) * histogram->total;
    struct bucket below = { 0, histogram->total };

    for (uint32_t i = 0; beyond > 0 && i < histogram->bucket_count; i++) {
        struct bucket above = histogram->buckets[i];
        if (above.slower <= beyond) {
            double least = MAX(above.slower, MIN(0.5, beyond)); /* a count of 0 has no logarithm */
            double part = log(below.slower / beyond) / log(below.slower / least);
            return below.bound_s + (part < 1 ? part : 1) * (above.bound_s - below.bound_s);
        }
        below = above;
    }
    return below.bound_s;
}
