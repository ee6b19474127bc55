#include "wattle/model/ledger.h"

#define LATEST_MS (INT64_C(1) << 52)

static uint32_t watts_at(const json_t *json, const char *key)
{
    return (uint32_t)CLAMP(json_integer_value(json_object_get(json, key)), 0, MAX_NODE_WATTS);
}

static int64_t time_at(const json_t *json, const char *key)
{
    return CLAMP(json_integer_value(json_object_get(json, key)), 0, LATEST_MS);
}

static json_t *unless_zero(int64_t number)
{
    return number ? json_integer(number) : NULL;
}

struct ledger_entry ledger_entry_decode(const json_t *json)
{
    return (struct ledger_entry){
        .issued_ms = time_at(json, "issued"),
        .granted_watts = watts_at(json, "grantedWatts"),
        .reserved_watts = watts_at(json, "reservedWatts"),
        .rated_watts = watts_at(json, "ratedWatts"),
    };
}

json_t *ledger_entry_encode(const char *node, const struct ledger_entry *entry)
{
    return json_pack("{ss,so*,so*,so*,sI}", "node", node, "grantedWatts",
                     unless_zero(entry->granted_watts), "reservedWatts",
                     unless_zero(entry->reserved_watts), "ratedWatts",
                     unless_zero(entry->rated_watts), "issued", (json_int_t)entry->issued_ms);
}

struct share_report share_report_decode(const json_t *status)
{
    return (struct share_report){
        .confirmed_ms = time_at(status, "confirmed"),
        .used_watts = watts_at(status, "usedWatts"),
        .wanted_watts = watts_at(status, "wantedWatts"),
        .min_watts = watts_at(status, "minWatts"),
        .max_watts = watts_at(status, "maxWatts"),
        .rated_watts = watts_at(status, "ratedWatts"),
        .error = json_string_value(json_object_get(status, "error")),
    };
}

json_t *share_report_encode(const struct share_report *report)
{
    return json_pack("{so*,so*,so*,so*,so*,so*,ss*}", "confirmed",
                     unless_zero(report->confirmed_ms), "usedWatts",
                     unless_zero(report->used_watts), "wantedWatts",
                     unless_zero(report->wanted_watts), "minWatts", unless_zero(report->min_watts),
                     "maxWatts", unless_zero(report->max_watts), "ratedWatts",
                     unless_zero(report->rated_watts), "error", report->error);
}
