#include <time.h>

#include "unit.h"
#include "wattle/model/calendar.h"
#include "wattle/worker/reconcile.h"

#define AT(hour, minute) ((hour)*3600 + (minute)*60)

enum { SATURDAY = 1 << 6 };

static const struct {
    const char *zone;
    uint32_t second;
    unsigned weekdays;
    const char *now, *last, *next;
} cases[] = {
    { "UTC", AT(9, 0), EVERY_DAY, "2025-01-10T09:00:00Z", "2025-01-10T09:00:00Z",
      "2025-01-11T09:00:00Z" },
    { "UTC", AT(9, 0), EVERY_DAY, "2025-01-10T08:59:59Z", "2025-01-09T09:00:00Z",
      "2025-01-10T09:00:00Z" },
    /* It is already Saturday in Auckland. */
    { "Pacific/Auckland", AT(0, 30), SATURDAY, "2025-01-10T12:00:00Z", "2025-01-10T11:30:00Z",
      "2025-01-17T11:30:00Z" },
    { "UTC", AT(23, 0), SATURDAY, "2025-01-11T22:00:00Z", "2025-01-04T23:00:00Z",
      "2025-01-11T23:00:00Z" },
    /* Berlin skips from 2:00 to 3:00 at 1:00 UTC: 2:30 occurs at the jump. */
    { "Europe/Berlin", AT(2, 30), EVERY_DAY, "2025-03-30T00:59:59Z", "2025-03-29T01:30:00Z",
      "2025-03-30T01:00:00Z" },
    /* And repeats that hour from 1:00 UTC: 2:30 occurs only the first time. */
    { "Europe/Berlin", AT(2, 30), EVERY_DAY, "2025-10-26T01:45:00Z", "2025-10-26T00:30:00Z",
      "2025-10-27T01:30:00Z" },
    /* A jump of half an hour, and a day that never was. */
    { "Australia/Lord_Howe", AT(2, 15), EVERY_DAY, "2025-10-04T15:00:00Z", "2025-10-03T15:45:00Z",
      "2025-10-04T15:30:00Z" },
    { "Pacific/Apia", AT(12, 0), EVERY_DAY, "2011-12-30T09:00:00Z", "2011-12-29T22:00:00Z",
      "2011-12-30T10:00:00Z" },
};

TEST_CASES(times_of_day_come_round, COUNT_OF(cases))
{
    struct tm now = { 0 };

    ck_assert_ptr_nonnull(strptime(cases[_i].now, "%FT%TZ", &now));
    struct occurrences found =
        calendar_find(cases[_i].zone, cases[_i].second, cases[_i].weekdays, timegm(&now));
    struct short_text last = text_timestamp(found.last_s), next = text_timestamp(found.next_s);
    ck_assert_str_eq(last.text, cases[_i].last);
    ck_assert_str_eq(next.text, cases[_i].next);
}
END_TEST

void time_of_day_reconcile(struct pass *pass);

/* The alarm that makes a step of the clock cause a pass needs a kernel whose clock can be set. */
TEST(a_schedule_follows_a_clock_that_steps_either_way)
{
    static const struct {
        int64_t now_s;
        const char *profile;
        int64_t again_at_s;
    } steps[] = {
        { AT(2400 + 12, 0), "day", AT(2400 + 19, 0) },
        { AT(2400 + 7, 59), "night", AT(2400 + 8, 0) },
        { AT(48000 + 19, 0), "night", AT(48024 + 8, 0) },
        { AT(2400 + 18, 59), "day", AT(2400 + 19, 0) },
        { 0, "night", AT(8, 0) }, /* a machine without a clock battery */
    };
    const struct options options = { .node_name = "here", .namespace = "intel-power" };
    AUTO_JSON json_t *last_good = json_object();
    AUTO_ROWS struct rows in = { 0 };

    ROW_ADD(&in, machine);
    rows_add_document(&in, KIND_TIME_OF_DAY,
                      parse("{metadata: {name: here}, spec: {schedule: [{time: '8:00', "
                            "powerProfile: day}, {time: '19:00', powerProfile: night}]}}"));
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        AUTO_ROWS struct rows out = { 0 };
        struct pass pass = { &options, &in, &out, steps[i].now_s, .next_last_good = last_good };

        time_of_day_reconcile(&pass);
        ck_assert_uint_eq(ROW_COUNT(&out, overlay), 1);
        ck_assert_str_eq(ROW_FIRST(&out, overlay)->profile, steps[i].profile);
        ck_assert_int_eq(pass.again_at_s, steps[i].again_at_s);
    }
}
END_TEST
