#include "wattle/kube/quantity.h"
#include "wattle/kube/selector.h"
#include "wattle/model/endpoint.h"
#include "wattle/model/model.h"
#include "wattle/model/pod_selector.h"

#define SPEC(member) offsetof(struct experiment_spec, member)
#define HOUR_MS INT64_C(3600000)
#define LONGEST_MS (2160 * HOUR_MS)

enum {
    SHORTEST_BLOCK_MS = 1000,
    DEFAULT_BLOCK_MS = 300000,
    DEFAULT_WASHOUT_MS = 30000,
    LEAST_MEASURED_MS = 250,
    FEWEST_BLOCKS = 4, /* two pairs, since one gives no interval */
};

static int decode_ms(json_t *value, int64_t least_ms, int64_t *out, struct decoder *decoder)
{
    if (decode_duration_us(value, 1000 * least_ms, out, decoder) < 0)
        return -EINVAL;
    *out /= 1000;
    return *out <= LONGEST_MS ? 0 : decode_fail(decoder, "longer than the limit of 2160h");
}

static int decode_span(json_t *value, void *out, struct decoder *decoder)
{
    return decode_ms(value, SHORTEST_BLOCK_MS, out, decoder);
}

static int decode_washout(json_t *value, void *out, struct decoder *decoder)
{
    return decode_ms(value, 0, out, decoder);
}

static int decode_work(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "pods", decode_pod_selector, offsetof(struct experiment_work, pods), OPTIONAL },
        ENDPOINT_FIELDS(offsetof(struct experiment_work, endpoint)),
        { 0 },
    };
    return decode_fields(value, fields, out, decoder);
}

int decode_experiment_spec(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "workload", decode_name, SPEC(workload), REQUIRED },
        { "nodeSelector", decode_selector, SPEC(node_selector), OPTIONAL },
        { "baseline", decode_name, SPEC(profiles[ARM_BASELINE]), OPTIONAL },
        { "candidate", decode_name, SPEC(profiles[ARM_CANDIDATE]), OPTIONAL },
        { "block", decode_span, SPEC(block_ms), OPTIONAL },
        { "washout", decode_washout, SPEC(washout_ms), OPTIONAL },
        { "duration", decode_span, SPEC(duration_ms), OPTIONAL },
        { "work", decode_work, SPEC(work), OPTIONAL },
        { 0 },
    };
    struct experiment_spec *spec = out;

    *spec = (struct experiment_spec){
        .workload = "",
        .profiles = { "", "" },
        .block_ms = DEFAULT_BLOCK_MS,
        .washout_ms = -1,
        .duration_ms = 24 * HOUR_MS,
        .work.endpoint = DEFAULT_ENDPOINT,
    };
    if (decode_fields(value, fields, spec, decoder) < 0)
        return -EINVAL;
    if (spec->washout_ms < 0)
        spec->washout_ms = MIN(spec->block_ms / 2, DEFAULT_WASHOUT_MS);
    if (spec->washout_ms > spec->block_ms - LEAST_MEASURED_MS)
        return decode_fail_at(
            decoder, "washout", "%s leaves too little of a block of %s to measure",
            duration_text(1000 * spec->washout_ms).text, duration_text(1000 * spec->block_ms).text);
    if (spec->duration_ms < FEWEST_BLOCKS * spec->block_ms)
        return decode_fail_at(decoder, "duration", "%s is less than %d blocks of %s",
                              duration_text(1000 * spec->duration_ms).text, FEWEST_BLOCKS,
                              duration_text(1000 * spec->block_ms).text);
    return 0;
}
