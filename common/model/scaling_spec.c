/* A profile's cpuScalingPolicy. */
#include "wattle/kube/quantity.h"
#include "wattle/model/model.h"

#define SCALING(member) offsetof(struct scaling, member)

enum {
    NS_PER_MS = 1000000,
    MAX_SAMPLE_MS = 1000,
    DEFAULT_COOLDOWN_MS = 30,
};

static int decode_workload_type(json_t *value, void *out, struct decoder *decoder)
{
    const char *type;

    (void)out;
    if (decode_text(value, (void *)&type, decoder) < 0)
        return -EINVAL;
    return text_equal(type, "polling-dpdk")
               ? 0
               : decode_fail(decoder, "\"%.60s\" is not polling-dpdk", type);
}

static int decode_period(json_t *value, void *out, struct decoder *decoder)
{
    AUTO_FREE char *found = json_compact(value);
    int64_t ns;

    if (!json_is_string(value) || !duration_parse(json_string_value(value), &ns) ||
        ns / NS_PER_MS < MIN_SAMPLE_MS)
        return decode_fail(decoder, "expected a time from 10ms up, found %.60s", found);
    *(uint32_t *)out = (uint32_t)MIN(ns / NS_PER_MS, UINT32_MAX);
    return 0;
}

static int check_ranges(const struct scaling *scaling, struct decoder *decoder)
{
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

int decode_scaling(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "workloadType", decode_workload_type, 0, OPTIONAL },
        { "samplePeriod", decode_period, SCALING(sample_ms), OPTIONAL },
        { "cooldownPeriod", decode_period, SCALING(cooldown_ms), OPTIONAL },
        { "targetUsage", decode_u32, SCALING(target_percent), OPTIONAL },
        { "allowedUsageDifference", decode_u32, SCALING(band_percent), OPTIONAL },
        { "allowedFrequencyDifference", decode_u32, SCALING(least_step_mhz), OPTIONAL },
        { "scalePercentage", decode_u32, SCALING(gain_percent), OPTIONAL },
        { "fallbackFreqPercent", decode_u32, SCALING(fallback_percent), OPTIONAL },
        { 0 },
    };
    struct scaling *scaling = out;

    *scaling = (struct scaling){
        .sample_ms = MIN_SAMPLE_MS,
        .target_percent = 80,
        .band_percent = 5,
        .least_step_mhz = 25,
        .gain_percent = 50,
        .fallback_percent = 100,
    };
    if (decode_fields(value, fields, scaling, decoder) < 0)
        return -EINVAL;
    if (scaling->cooldown_ms == 0)
        scaling->cooldown_ms = MAX(DEFAULT_COOLDOWN_MS, scaling->sample_ms);
    return check_ranges(scaling, decoder);
}
