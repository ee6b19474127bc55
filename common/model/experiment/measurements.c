/*
 * A node's report. The numbers are in strings, which cost the operator far less than JSON would:
 *
 *   rounds   each ends in a semicolon, and has the arms' watts and then their requests a second
 *   latency  for each arm, the requests and then pairs of a bound and the requests beyond it
 */
#include <stdlib.h>

#include "wattle/model/experiment.h"

#define LARGEST 1e18

static json_t *encode_histogram(const struct histogram *histogram)
{
    AUTO_BUFFER struct buffer text = { 0 };

    buffer_printf(&text, "%.12g", histogram->total);
    for (uint32_t i = 0; i < histogram->bucket_count; i++)
        buffer_printf(&text, " %.17g %.12g", histogram->buckets[i].bound_s,
                      MAX(histogram->buckets[i].slower, 0));
    return json_string(text.data);
}

json_t *measurements_encode(const struct measurements *measured, const struct timetable *timetable)
{
    AUTO_BUFFER struct buffer text = { 0 };

    for (uint32_t i = 0; i < timetable->rounds; i++) {
        const struct round *round = &measured->rounds[i];
        if (round->has_watts)
            buffer_printf(&text, "%.6g %.6g", round->watts[ARM_BASELINE],
                          round->watts[ARM_CANDIDATE]);
        if (round->has_watts && round->has_requests)
            buffer_printf(&text, " %.6g %.6g", round->requests_per_s[ARM_BASELINE],
                          round->requests_per_s[ARM_CANDIDATE]);
        buffer_printf(&text, ";");
    }
    return json_pack("{ss,ss,s[oo],ss*}", "run", timetable->run, "rounds", buffer_text(&text),
                     "latency", encode_histogram(&measured->latency[ARM_BASELINE]),
                     encode_histogram(&measured->latency[ARM_CANDIDATE]), "workError",
                     *measured->work_error ? measured->work_error : NULL);
}

static bool scan_number(const char **cursor, double *out)
{
    char *end;
    double number = strtod(*cursor, &end);

    if (end == *cursor || !(number >= 0 && number <= LARGEST))
        return false;
    *cursor = end;
    *out = number;
    return true;
}

static bool scan_pair(const char **cursor, double *first, double *second)
{
    return scan_number(cursor, first) && scan_number(cursor, second);
}

static void decode_histogram(const json_t *json, struct histogram *out)
{
    const char *at = json_string_value(json);
    struct bucket bucket, last = { 0 };

    if (!at || !scan_number(&at, &out->total))
        return;
    while (out->bucket_count < MAX_BUCKETS && scan_pair(&at, &bucket.bound_s, &bucket.slower) &&
           bucket.bound_s > last.bound_s)
        last = out->buckets[out->bucket_count++] = bucket;
}

bool measurements_decode(const json_t *report, const struct timetable *timetable,
                         struct measurements *out)
{
    const char *at = json_text(report, "rounds");

    memset(out, 0, sizeof *out);
    if (!text_equal(json_text(report, "run"), timetable->run))
        return false;
    for (struct round *round = out->rounds; round < out->rounds + timetable->rounds && *at;
         round++) {
        round->has_watts =
            scan_pair(&at, &round->watts[ARM_BASELINE], &round->watts[ARM_CANDIDATE]);
        round->has_requests =
            round->has_watts && scan_pair(&at, &round->requests_per_s[ARM_BASELINE],
                                          &round->requests_per_s[ARM_CANDIDATE]);
        at += strcspn(at, ";");
        at += *at == ';';
    }
    for (enum arm arm = 0; arm < ARMS; arm++)
        decode_histogram(json_array_get(json_at(report, "latency"), arm), &out->latency[arm]);
    TEXT_COPY(out->work_error, json_text(report, "workError"));
    return true;
}
