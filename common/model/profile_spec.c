#include <strings.h>

#include "wattle/kube/selector.h"
#include "wattle/machine/control.h"
#include "wattle/model/model.h"
#include "wattle/model/targeting.h"

/* No CPU comes near this, so a larger number of MHz was meant in a smaller unit. */
enum { IMPLAUSIBLE_MHZ = 100000 };

static const struct preset presets[] = {
    { "performance", "performance", 40, true, 0 },
    { "balance_performance", "balance-performance", 60, true, 25 },
    { "balance_power", "balance-power", 80, true, 50 },
    { "power", "power", 100, false, 0 },
};

const struct preset *preset_for_epp(const char *epp)
{
    for (size_t i = 0; i < COUNT_OF(presets); i++)
        if (text_equal(presets[i].epp, epp))
            return &presets[i];
    return NULL;
}

const struct preset *preset_for_base_profile(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(presets); i++)
        if (text_equal(presets[i].base_profile, name))
            return &presets[i];
    return NULL;
}

/* Reads "2.4" as 2400000 millionths, and returns the unit that follows; NULL if no number. */
static const char *scan_decimal(const char *text, uint64_t *millionths)
{
    if (!text_scan_number(&text, UINT32_MAX, millionths))
        return NULL;
    *millionths *= 1000000;
    if (*text == '.')
        for (uint64_t place = 100000; *++text >= '0' && *text <= '9'; place /= 10)
            *millionths += place * (uint64_t)(*text - '0');
    return text + strspn(text, " ");
}

static int set_percentage(uint64_t millionths, struct amount *out, struct decoder *decoder)
{
    if (millionths > UINT64_C(100000000))
        return decode_fail(decoder, "a percentage cannot be above 100%%");
    *out = (struct amount){ AMOUNT_PERMILLE, (uint32_t)(millionths / 100000) };
    return 0;
}

static int decode_frequency(json_t *value, void *out, struct decoder *decoder)
{
    static const struct {
        const char *name;
        uint64_t millionths_per_khz;
    } units[] = { { "", 1000 }, { "MHz", 1000 }, { "GHz", 1 }, { "kHz", 1000000 } };
    AUTO_FREE char *written = json_compact(value);
    uint64_t millionths;

    if (json_is_real(value))
        return decode_fail(decoder, "%g is not a whole number of MHz; did you mean \"%gGHz\"?",
                           json_real_value(value), json_real_value(value));
    if (json_is_string(value) && strcasecmp(json_string_value(value), "base") == 0) {
        *(struct amount *)out = (struct amount){ AMOUNT_BASE, 0 };
        return 0;
    }
    const char *unit =
        scan_decimal(json_is_string(value) ? json_string_value(value) : written, &millionths);
    if (unit && text_equal(unit, "%"))
        return set_percentage(millionths, out, decoder);

    for (size_t i = 0; unit && i < COUNT_OF(units); i++) {
        uint64_t khz = millionths / units[i].millionths_per_khz;
        if (strcasecmp(unit, units[i].name) != 0)
            continue;
        if (khz / 1000 >= IMPLAUSIBLE_MHZ &&
            decode_wrong_unit(decoder,
                              "%llu MHz is beyond any CPU; this field is in MHz, not kHz: did "
                              "you mean %llu?",
                              (unsigned long long)khz / 1000,
                              (unsigned long long)khz / 1000000) < 0)
            return -EINVAL;
        /* As in KPM, 0 means the same as leaving the field out. */
        *(struct amount *)out =
            (struct amount){ khz ? AMOUNT_ABSOLUTE : AMOUNT_UNSET, (uint32_t)MIN(khz, UINT32_MAX) };
        return 0;
    }
    return decode_fail(
        decoder, "expected MHz, or text such as \"2.4GHz\", \"40%%\" or \"base\", found %.60s",
        written);
}

static int decode_capacity(json_t *value, void *out, struct decoder *decoder)
{
    struct amount *capacity = out;
    const char *text = json_string_value(value);
    uint64_t millionths;

    capacity->unit = AMOUNT_ABSOLUTE;
    if (!text)
        return decode_u32(value, &capacity->value, decoder);
    if (text_to_u32(text, &capacity->value))
        return 0;
    const char *unit = scan_decimal(text, &millionths);
    if (unit && text_equal(unit, "%"))
        return set_percentage(millionths, capacity, decoder);
    return decode_fail(decoder, "expected a number of CPUs or a percentage, found \"%.60s\"", text);
}

/* A number is kept as plain decimal text, since the kernel reads a leading 0 as octal. */
static int decode_epp(json_t *value, void *out, struct decoder *decoder)
{
    AUTO_FREE char *written = json_compact(value);
    const char *text = json_is_string(value) ? json_string_value(value) : written;
    uint32_t number;

    if (!*text || preset_for_epp(text))
        text_copy(out, VALUE_BYTES, text);
    else if (text_to_u32(text, &number) && number <= MAX_EPP)
        text_print(out, VALUE_BYTES, "%u", number);
    else
        return decode_fail(decoder,
                           "%.60s is not performance, balance_performance, balance_power, power "
                           "or a number from 0 to 255",
                           written);
    return 0;
}

static int decode_latency(json_t *value, void *out, struct decoder *decoder)
{
    struct amount *latency_us = out;

    latency_us->unit = AMOUNT_ABSOLUTE;
    return decode_u32(value, &latency_us->value, decoder);
}

static int decode_profile_cstates(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "names", decode_cstate_map, offsetof(struct profile_row, idle), OPTIONAL },
        { "maxLatencyUs", decode_latency, offsetof(struct profile_row, max_latency_us), OPTIONAL },
        { 0 },
    };
    const struct profile_row *row = out;

    if (decode_fields(value, fields, out, decoder) < 0)
        return -EINVAL;
    if (row->idle.count && row->max_latency_us.unit != AMOUNT_UNSET)
        return decode_fail(decoder, "give either names or maxLatencyUs, not both");
    return 0;
}

int decode_profile_spec(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "name", decode_name, offsetof(struct profile_spec, name), OPTIONAL },
        { "shared", decode_bool, offsetof(struct profile_spec, row.shared), OPTIONAL },
        { "min", decode_frequency, offsetof(struct profile_spec, row.min), OPTIONAL },
        { "max", decode_frequency, offsetof(struct profile_spec, row.max), OPTIONAL },
        { "epp", decode_epp, offsetof(struct profile_spec, row.epp), OPTIONAL },
        { "governor", decode_name, offsetof(struct profile_spec, governor), OPTIONAL },
        { "cpuCapacity", decode_capacity, offsetof(struct profile_spec, capacity), OPTIONAL },
        { "cstates", decode_profile_cstates, offsetof(struct profile_spec, row), OPTIONAL },
        { "cpuScalingPolicy", decode_scaling, offsetof(struct profile_spec, row), OPTIONAL },
        { "nodeSelector", decode_selector, offsetof(struct profile_spec, node_selector), OPTIONAL },
        LAYERING_FIELDS,
        { 0 },
    };
    struct profile_spec *spec = out;
    const struct profile_row *row = &spec->row;

    memset(spec, 0, sizeof *spec); /* padding too: rows are compared as bytes */
    spec->name = spec->governor = "";
    if (decode_fields(value, fields, spec, decoder) < 0)
        return -EINVAL;
    if (row->min.unit != row->max.unit || row->min.value <= row->max.value)
        return 0;
    if (row->min.unit == AMOUNT_PERMILLE)
        return decode_fail(decoder, "min %g%% is above max %g%%", row->min.value / 10.0,
                           row->max.value / 10.0);
    return decode_fail(decoder, "min %s MHz is above max %s MHz", text_mhz(row->min.value).text,
                       text_mhz(row->max.value).text);
}
