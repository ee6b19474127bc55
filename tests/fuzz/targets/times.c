/* {now, created, spec}: a moment, a creationTimestamp and the spec of a TimeOfDay. */
#include <stdlib.h>

#include "fuzz.h"
#include "wattle/model/calendar.h"
#include "wattle/model/model.h"

enum {
    DAY_S = 86400,
    LONGEST_GAP_S = 8 * DAY_S, /* a week, and a zone that crosses the date line */
};

static int64_t created_s(const char *timestamp)
{
    AUTO_JSON json_t *json = json_pack("{s{ss}}", "metadata", "creationTimestamp", timestamp);
    return object_wrap(KIND_POD, json).created_s;
}

static void try_entry(const char *zone, const struct schedule_entry *entry, int64_t now_s)
{
    REQUIRE(entry->second < DAY_S && entry->weekdays && entry->weekdays <= EVERY_DAY);

    struct occurrences when = calendar_find(zone, entry->second, entry->weekdays, now_s);
    REQUIRE(when.last_s <= now_s && now_s < when.next_s);
    REQUIRE(when.last_s >= when.next_s - LONGEST_GAP_S);

    /* Nothing comes round in between, and the next does so on time. */
    struct occurrences before =
        calendar_find(zone, entry->second, entry->weekdays, when.next_s - 1);
    REQUIRE(before.last_s == when.last_s && before.next_s == when.next_s);
    REQUIRE(calendar_find(zone, entry->second, entry->weekdays, when.next_s).last_s == when.next_s);
}

FUZZ_TARGET(times)
{
    AUTO_JSON json_t *document = fuzz_document(input);
    AUTO_FREE struct schedule_spec *spec = xcalloc(1, sizeof *spec);
    int64_t now_s = (uint32_t)json_integer_value(json_at(document, "now"));
    int64_t then_s = created_s(json_text(document, "created"));
    struct decoder decoder = { 0 };

    REQUIRE(created_s(text_timestamp(now_s).text) == now_s);
    REQUIRE(then_s < 0 || then_s > UINT32_MAX || created_s(text_timestamp(then_s).text) == then_s);

    if (decode_time_of_day_spec(json_at(document, "spec"), spec, &decoder) < 0) {
        require_reason(&decoder.err);
        return;
    }
    for (size_t i = 0; i < spec->entry_count; i++)
        try_entry(spec->zone, &spec->entries[i], now_s);
}
