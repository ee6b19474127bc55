#include "wattle/kube/selector.h"
#include "wattle/machine/control.h"
#include "wattle/model/model.h"
#include "wattle/model/targeting.h"

static int decode_uncore_khz(json_t *value, void *out, struct decoder *decoder)
{
    uint32_t *khz = out;

    if (decode_u32(value, khz, decoder) < 0)
        return -EINVAL;
    if (*khz < UNCORE_STEP_KHZ &&
        decode_wrong_unit(
            decoder, "%u kHz is below any uncore clock; this field is in kHz, not MHz", *khz) < 0)
        return -EINVAL;
    *khz -= *khz % UNCORE_STEP_KHZ;
    return 0;
}

int decode_die_selector(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "package", decode_u32, offsetof(struct die_selector, package), REQUIRED },
        { "die", decode_maybe_u32, offsetof(struct die_selector, die), OPTIONAL },
        { "min", decode_uncore_khz, offsetof(struct die_selector, min_khz), REQUIRED },
        { "max", decode_uncore_khz, offsetof(struct die_selector, max_khz), REQUIRED },
        { 0 },
    };
    struct die_selector *selector = out;

    *selector = (struct die_selector){ 0 };
    if (decode_fields(value, fields, selector, decoder) < 0)
        return -EINVAL;
    if (selector->max_khz && selector->min_khz > selector->max_khz)
        return decode_fail(decoder, "min %u kHz is above max %u kHz", selector->min_khz,
                           selector->max_khz);
    return 0;
}

static int decode_dies(json_t *value, void *out, struct decoder *decoder)
{
    struct die_selector selector;
    *(json_t **)out = value;
    return decode_list(value, decode_die_selector, &selector, decoder);
}

int decode_uncore_spec(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "sysMin", decode_uncore_khz, offsetof(struct uncore_spec, min_khz), OPTIONAL },
        { "sysMax", decode_uncore_khz, offsetof(struct uncore_spec, max_khz), OPTIONAL },
        { "dieSelector", decode_dies, offsetof(struct uncore_spec, dies), OPTIONAL },
        { "nodeSelector", decode_selector, offsetof(struct uncore_spec, node_selector), OPTIONAL },
        LAYERING_FIELDS,
        { 0 },
    };
    struct uncore_spec *spec = out;

    *spec = (struct uncore_spec){ 0 };
    if (decode_fields(value, fields, spec, decoder) < 0)
        return -EINVAL;
    if (spec->max_khz && spec->min_khz > spec->max_khz)
        return decode_fail(decoder, "sysMin %u kHz is above sysMax %u kHz", spec->min_khz,
                           spec->max_khz);
    return 0;
}
