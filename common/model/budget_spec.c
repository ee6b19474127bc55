#include "wattle/kube/quantity.h"
#include "wattle/kube/selector.h"
#include "wattle/model/model.h"

#define SPEC(member) offsetof(struct budget_spec, member)

enum {
    SHORTEST_PERIOD_MS = 1000,
    DEFAULT_PERIOD_MS = 5000,
    LONGEST_PERIOD_MS = 3600000,
};

static int decode_budget_watts(json_t *value, void *out, struct decoder *decoder)
{
    if (decode_watts(value, out, decoder) < 0)
        return -EINVAL;
    return *(uint32_t *)out <= MAX_BUDGET_WATTS
               ? 0
               : decode_fail(decoder, "more than the limit of %d W", MAX_BUDGET_WATTS);
}

static int decode_budget_period(json_t *value, void *out, struct decoder *decoder)
{
    int64_t *period_ms = out, us;

    if (decode_duration_us(value, INT64_C(1000) * SHORTEST_PERIOD_MS, &us, decoder) < 0)
        return -EINVAL;
    *period_ms = us / 1000;
    return *period_ms <= LONGEST_PERIOD_MS ? 0
                                           : decode_fail(decoder, "longer than the limit of 1h");
}

int decode_budget_spec(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "nodeSelector", decode_selector, SPEC(node_selector), REQUIRED },
        { "watts", decode_budget_watts, SPEC(watts), REQUIRED },
        { "nodeMinWatts", decode_budget_watts, SPEC(node_min_watts), OPTIONAL },
        { "releasedNodes", decode_text_list, SPEC(released_nodes), OPTIONAL },
        { "period", decode_budget_period, SPEC(period_ms), OPTIONAL },
        { 0 },
    };
    struct budget_spec *spec = out;

    *spec = (struct budget_spec){ .period_ms = DEFAULT_PERIOD_MS };
    return decode_fields(value, fields, spec, decoder);
}
