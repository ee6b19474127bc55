/* Reading a metric out of what client libraries emit, and the arithmetic on its counts. */
#include "unit.h"
#include "wattle/client/exposition.h"

static struct histogram histogram;
static struct error err;

/* In pieces of that many bytes. */
static int read_text(const char *text, size_t piece_bytes)
{
    struct exposition exposition = { 0 };
    int result = 0;

    exposition_begin(&exposition, "rpc");
    for (size_t at = 0; result == 0 && at < strlen(text); at += piece_bytes)
        result = exposition_add(&exposition, text + at, MIN(piece_bytes, strlen(text) - at), &err);
    if (result == 0)
        result = exposition_finish(&exposition, &histogram, &err);
    exposition_free(&exposition);
    return result;
}

/* Each has 10 requests, of which 3 took longer than 5 ms. */
static const char *const dialects[] = {
    "# TYPE rpc histogram\nrpc_bucket{le=\"0.005\"} 7\nrpc_bucket{le=\"+Inf\"} 10\nrpc_count 10\n",

    /* Java's older client: trailing commas, and numbers as Java prints them */
    "rpc_bucket{a=\"b\",le=\"5.0E-3\",} 7.0\nrpc_bucket{a=\"b\",le=\"+Inf\",} 1.0E1\n",

    /* OpenMetrics: exemplars, timestamps, _created and the end mark */
    "rpc_bucket{le=\"0.005\"} 7 1.5e9 # {trace=\"x\",le=\"9\"} 0.004 1.5e9\n"
    "rpc_bucket{le=\"+Inf\"} 10 # {} 3\nrpc_created 1.7e9\nrpc_sum -0.5\n# EOF\n",

    "\trpc_bucket { le = \"0.005\" }\t7\r\nrpc_bucket{le=\"Inf\"} 10\r\n",
    "rpc_bucket{le=\"0.005\"} 7\nrpc_count 10",

    /* Several series, with labels that look like syntax, and one bound that only some have */
    "rpc_bucket{path=\"/a\\\",le=\\\"1\\\"} 5\\\\\",le=\"0.005\"} 3\n"
    "rpc_bucket{path=\"/a\",le=\"+Inf\"} 4\nrpc_bucket{le=\"0.001\",file=\"x\"} 1\n"
    "rpc_bucket{le=\"0.005\",file=\"x\"} 4\nrpc_bucket{le=\"+Inf\",file=\"x\"} 6\n",

    /* Other metrics with similar names */
    "rpc_size_bucket{le=\"0.005\"} 99\nrpcs{ broken\nmy_rpc_count NaN\n# rpc_count 5\n"
    "rpc_bucket{le=\"0.005\"} 7\nrpc_bucket{le=\"+Inf\"} 10\nrpc_max 0.2\n",
};

TEST_CASES(each_dialect_gives_the_same_counts_however_it_is_cut, COUNT_OF(dialects))
{
    for (size_t piece_bytes = 1; piece_bytes < 2000; piece_bytes *= 7) {
        ck_assert_msg(read_text(dialects[_i], piece_bytes) == 0, "%s", err.text);
        ck_assert(histogram.total == 10 && histogram.bucket_count == 1);
        ck_assert(histogram.buckets[0].bound_s == 0.005 && histogram.buckets[0].slower == 3);
    }
}
END_TEST

TEST_CASES(a_counter_or_a_summary_gives_only_a_total, 3)
{
    static const char *const texts[] = {
        "rpc{code=\"200\"} 8\nrpc{code=\"500\"} 2\n",
        "rpc_total 10\nrpc_created 1.7e9\n",
        "rpc{quantile=\"0.99\"} NaN\nrpc_count 10\n",
    };

    ck_assert_int_eq(read_text(texts[_i], 100), 0);
    ck_assert(histogram.total == 10 && histogram.bucket_count == 0);
}
END_TEST

static const struct {
    const char *text, *complaint;
} refused[] = {
    { "<html>rpc_count 5</html>", "exports no metric rpc" },
    { "rpc_count NaN\n", "no count" },
    { "rpc_count -1\n", "no count" },
    { "rpc_count 1e300\n", "no count" },
    { "rpc_count\n", "not in Prometheus's text format" },
    { "rpc_count 5x\n", "not in Prometheus's text format" },
    { "rpc_bucket{le=\"1} 5\n", "not in Prometheus's text format" },
    { "rpc_bucket{le=\"fast\"} 5\n", "not in Prometheus's text format" },
    { "rpc_bucket{vmrange=\"1...2\"} 5\n", "the label le" },
};

TEST_CASES(nonsense_is_refused_with_its_cause, COUNT_OF(refused))
{
    ck_assert_int_lt(read_text(refused[_i].text, 100), 0);
    assert_contains(err.text, refused[_i].complaint);
}
END_TEST

TEST(too_many_buckets_and_too_long_a_line_are_refused)
{
    AUTO_BUFFER struct buffer text = { 0 };

    for (int i = 1; i <= MAX_BUCKETS + 1; i++)
        buffer_printf(&text, "rpc_bucket{le=\"%d\"} 1\n", i);
    ck_assert_int_eq(read_text(text.data, 100), -E2BIG);

    buffer_clear(&text);
    buffer_printf(&text, "%*s", MAX_EXPOSITION_LINE_BYTES + 1, "x");
    ck_assert_int_eq(read_text(text.data, 30000), -EMSGSIZE);
}
END_TEST

TEST(a_torn_reading_passes_and_a_reset_does_not)
{
    const struct histogram before = { 1000, 2, { { 0.001, 500 }, { 0.005, 100 } } };
    struct histogram now = { 2000, 2, { { 0.001, 900 }, { 0.005, 97 } } };

    ck_assert(histogram_since(&now, &before, &histogram));
    ck_assert(histogram.total == 1000 && histogram.buckets[0].slower == 400);
    now.buckets[1].slower = 800;
    ck_assert(!histogram_since(&now, &before, &histogram));
    now = (struct histogram){ 10, 2, { { 0.001, 5 }, { 0.005, 1 } } };
    ck_assert(!histogram_since(&now, &before, &histogram));
}
END_TEST

TEST(a_quantile_follows_an_exponential_tail)
{
    histogram = (struct histogram){ 1e6, 3, { { 0.001, 1e5 }, { 0.003, 1e3 }, { 0.01, 20 } } };

    ck_assert_double_eq_tol(histogram_quantile_s(&histogram, 0.99), 0.002, 1e-9);
    ck_assert_double_eq(histogram_quantile_s(&histogram, 0.999999), 0.01);
    ck_assert(histogram_bucket_within(&histogram, 0.005)->bound_s == 0.003);
    ck_assert(histogram_bucket_within(&histogram, (float)0.01)->bound_s == 0.01);
    ck_assert_ptr_null(histogram_bucket_within(&histogram, 0.0005));
}
END_TEST
