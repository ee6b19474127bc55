/* A profile's cpuScalingPolicy. */
#include "wattle/kube/quantity.h"
#include "wattle/model/endpoint.h"
#include "wattle/model/model.h"

enum {
    MAX_SAMPLE_MS = 1000,
    DEFAULT_COOLDOWN_MS = 30,
    DEFAULT_LATENCY_SAMPLE_MS = 1000,
    MAX_LATENCY_SAMPLE_MS = 60000,
    MAX_TARGET_US = 60000000,
};

#define LOWEST_QUANTILE 0.5
#define HIGHEST_QUANTILE 0.9999

/* The fields of both types. `samplePeriod` goes to `polling`. */
struct policy {
    const char *type;
    struct scaling polling;
    struct latency_target latency;
};

#define POLLING(member) offsetof(struct policy, polling.member)

static int decode_workload_type(json_t *value, void *out, struct decoder *decoder)
{
    const char **type = out;

    if (decode_text(value, out, decoder) < 0)
        return -EINVAL;
    return text_equal(*type, "polling-dpdk") || text_equal(*type, "latency")
               ? 0
               : decode_fail(decoder, "\"%.60s\" is not polling-dpdk or latency", *type);
}

static int decode_period(json_t *value, void *out, struct decoder *decoder)
{
    int64_t us;

    if (decode_duration_us(value, INT64_C(1000) * MIN_SAMPLE_MS, &us, decoder) < 0)
        return -EINVAL;
    *(uint32_t *)out = (uint32_t)MIN(us / 1000, UINT32_MAX);
    return 0;
}

static int decode_target(json_t *value, void *out, struct decoder *decoder)
{
    int64_t us;

    if (decode_duration_us(value, 1, &us, decoder) < 0)
        return -EINVAL;
    if (us > MAX_TARGET_US)
        return decode_fail(decoder, "%s is more than the limit of 1m", duration_text(us).text);
    *(uint32_t *)out = (uint32_t)us;
    return 0;
}

static int decode_quantile(json_t *value, void *out, struct decoder *decoder)
{
    double quantile = json_number_value(value);
    AUTO_FREE char *found = json_compact(value);

    if (quantile < LOWEST_QUANTILE || quantile > HIGHEST_QUANTILE)
        return decode_fail(decoder, "expected a number from %g to %g, such as 0.99; found %.20s",
                           LOWEST_QUANTILE, HIGHEST_QUANTILE, found);
    *(double *)out = quantile;
    return 0;
}

static int decode_latency_target(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        ENDPOINT_FIELDS(offsetof(struct latency_target, endpoint)),
        { "quantile", decode_quantile, offsetof(struct latency_target, quantile), OPTIONAL },
        { "target", decode_target, offsetof(struct latency_target, target_us), REQUIRED },
        { 0 },
    };
    return decode_fields(value, fields, out, decoder);
}

static int take_polling(const struct policy *policy, struct scaling *scaling,
                        struct decoder *decoder)
{
    *scaling = policy->polling;
    if (scaling->sample_ms == 0)
        scaling->sample_ms = MIN_SAMPLE_MS;
    if (scaling->cooldown_ms == 0)
        scaling->cooldown_ms = MAX(DEFAULT_COOLDOWN_MS, scaling->sample_ms);

    const struct {
        const char *key, *unit;
        uint32_t value, low, high;
    } ranges[] = {
        { "samplePeriod", " ms", scaling->sample_ms, MIN_SAMPLE_MS, MAX_SAMPLE_MS },
        { "targetUsage", "", scaling->target_percent, 1, 100 },
        { "allowedUsageDifference", "", scaling->band_percent, 0, 50 },
        { "scalePercentage", "", scaling->gain_percent, 10, 200 },
        { "fallbackFreqPercent", "", scaling->fallback_percent, 0, 100 },
    };

    if (policy->latency.target_us || policy->latency.observe_only)
        return decode_fail(decoder, "%s needs workloadType: latency",
                           policy->latency.target_us ? "latency" : "observeOnly");
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (ranges[i].value < ranges[i].low || ranges[i].value > ranges[i].high)
            return decode_fail_at(decoder, ranges[i].key, "%u%s is outside %u-%u", ranges[i].value,
                                  ranges[i].unit, ranges[i].low, ranges[i].high);
    if (scaling->cooldown_ms < scaling->sample_ms)
        return decode_fail_at(decoder, "cooldownPeriod",
                              "%u ms is shorter than samplePeriod, %u ms", scaling->cooldown_ms,
                              scaling->sample_ms);
    return 0;
}

static int take_latency(const struct policy *policy, const json_t *value,
                        const struct field *fields, struct latency_target *latency,
                        struct decoder *decoder)
{
    uint32_t sample_ms = policy->polling.sample_ms;

    for (const struct field *field = fields; field->key; field++) {
        const json_t *given = json_at(value, field->key);
        if (given && !json_is_null(given) &&
            !text_has_word("workloadType samplePeriod latency observeOnly", field->key))
            return decode_fail_at(decoder, field->key, "is only for workloadType: polling-dpdk");
    }
    if (!json_is_object(json_at(value, "latency")))
        return decode_fail_at(decoder, "latency", "missing; it needs port, metric and target");
    if (sample_ms && (sample_ms < MIN_LATENCY_SAMPLE_MS || sample_ms > MAX_LATENCY_SAMPLE_MS))
        return decode_fail_at(decoder, "samplePeriod", "%u ms is outside %d-%d", sample_ms,
                              MIN_LATENCY_SAMPLE_MS, MAX_LATENCY_SAMPLE_MS);

    memcpy(latency, &policy->latency, sizeof *latency);
    latency->sample_ms = sample_ms ? sample_ms : DEFAULT_LATENCY_SAMPLE_MS;
    return 0;
}

int decode_scaling(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "workloadType", decode_workload_type, offsetof(struct policy, type), OPTIONAL },
        { "samplePeriod", decode_period, POLLING(sample_ms), OPTIONAL },
        { "cooldownPeriod", decode_period, POLLING(cooldown_ms), OPTIONAL },
        { "targetUsage", decode_u32, POLLING(target_percent), OPTIONAL },
        { "allowedUsageDifference", decode_u32, POLLING(band_percent), OPTIONAL },
        { "allowedFrequencyDifference", decode_u32, POLLING(least_step_mhz), OPTIONAL },
        { "scalePercentage", decode_u32, POLLING(gain_percent), OPTIONAL },
        { "fallbackFreqPercent", decode_u32, POLLING(fallback_percent), OPTIONAL },
        { "latency", decode_latency_target, offsetof(struct policy, latency), OPTIONAL },
        { "observeOnly", decode_bool, offsetof(struct policy, latency.observe_only), OPTIONAL },
        { 0 },
    };
    struct profile_row *profile = out;
    struct policy policy;

    memset(&policy, 0, sizeof policy); /* padding too: rows are compared as bytes */
    policy.type = json_is_object(json_at(value, "latency")) ? "latency" : "polling-dpdk";
    policy.polling = (struct scaling){
        .target_percent = 80,
        .band_percent = 5,
        .least_step_mhz = 25,
        .gain_percent = 50,
        .fallback_percent = 100,
    };
    policy.latency.quantile = 0.99;
    policy.latency.endpoint = DEFAULT_ENDPOINT;
    if (decode_fields(value, fields, &policy, decoder) < 0)
        return -EINVAL;
    return text_equal(policy.type, "latency")
               ? take_latency(&policy, value, fields, &profile->latency, decoder)
               : take_polling(&policy, &profile->scaling, decoder);
}
