/* Pods with a latency target, as `status`, `explain` and `top` show them. */
#include <stdio.h>

#include "commands.h"
#include "wattle/kube/quantity.h"

/* The ceiling that the scaler has on a CPU; `otherwise_khz` while it has none. */
static uint32_t ceiling_khz(const struct rows *rows, uint32_t cpu, uint32_t otherwise_khz)
{
    ROW_EACH (rows, narrowed, narrowed)
        if (narrowed->range.source == RANGE_LATENCY && cpus_has(&narrowed->range.cpus, cpu))
            return narrowed->range.max_khz;
    return otherwise_khz;
}

json_t *report_latency(const struct rows *rows, const struct latency_row *row)
{
    uint32_t max_khz = 0;

    ROW_EACH (rows, latency_goal, goal)
        if (cpus_has(&goal->cpus, row->first_cpu))
            max_khz = goal->max_khz;
    return json_pack("{so*,ss,so*,sI,so*,sI,sI}", "pod", origin_json(&row->pod), "state",
                     latency_state_name(row->state), "quantile", json_real(row->quantile),
                     "targetMicroseconds", (json_int_t)row->target_us, "measuredMicroseconds",
                     row->measured_us ? json_integer(row->measured_us) : NULL, "neededKHz",
                     (json_int_t)row->ceiling_khz, "ceilingKHz",
                     (json_int_t)ceiling_khz(rows, row->first_cpu, max_khz));
}

json_t *report_latencies(const struct rows *rows, const struct cpus *only)
{
    json_t *entries = json_array();

    ROW_EACH (rows, latency, row)
        if (!only || cpus_has(only, row->first_cpu))
            json_array_append_new(entries, report_latency(rows, row));
    return entries;
}

static struct short_text time_at(const json_t *entry, const char *key)
{
    return json_at(entry, key) ? duration_text(json_integer_value(json_at(entry, key)))
                               : (struct short_text){ "" };
}

json_t *latency_reason(const json_t *entry)
{
    static const char *const outcomes[LATENCY_STATES] = {
        [LATENCY_NO_SIGNAL] = "There is no signal, so it gets the profile's max of",
        [LATENCY_HOLDING] = "It needs a ceiling of",
        [LATENCY_OBSERVING] = "Without observeOnly it would get a ceiling of about",
        [LATENCY_UNREACHABLE] = "That misses the target, even at the profile's max of",
        [LATENCY_POWER_LIMITED] = "A power limit beats the target, which would need",
    };
    AUTO_FREE char *pod = object_text(json_at(entry, "pod"));
    AUTO_BUFFER struct buffer text = { 0 };
    enum latency_state state = 0;

    while (state < LATENCY_STATES - 1 &&
           !text_equal(latency_state_name(state), json_text(entry, "state")))
        state++;
    buffer_printf(&text, "%s is to serve %g%% of its requests within %s", pod,
                  100 * json_number_value(json_at(entry, "quantile")),
                  time_at(entry, "targetMicroseconds").text);
    if (json_at(entry, "measuredMicroseconds"))
        buffer_printf(&text, ", and takes about %s", time_at(entry, "measuredMicroseconds").text);
    return json_sprintf("%s. %s %s MHz.", text.data, outcomes[state],
                        mhz_at(entry, "neededKHz").text);
}

void print_latencies(const json_t *entries)
{
    json_t *table = json_pack("[[sssssss]]", "POD", "QUANTILE", "TARGET", "MEASURED", "NEEDS MHZ",
                              "CEILING MHZ", "STATE");

    JSON_EACH (entries, entry)
        json_array_append_new(
            table,
            json_pack("[oosssss]",
                      json_sprintf("%s/%s", json_text(entry, "pod.namespace"),
                                   json_text(entry, "pod.name")),
                      json_sprintf("%g", json_number_value(json_at(entry, "quantile"))),
                      time_at(entry, "targetMicroseconds").text,
                      time_at(entry, "measuredMicroseconds").text, mhz_at(entry, "neededKHz").text,
                      mhz_at(entry, "ceilingKHz").text, json_text(entry, "state")));
    print_table(table);
}
