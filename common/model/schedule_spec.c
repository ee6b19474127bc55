#include <strings.h>

#include "wattle/kube/selector.h"
#include "wattle/model/calendar.h"
#include "wattle/model/model.h"
#include "wattle/model/targeting.h"

#define NO_TIME "\"%.60s\" is not HH:MM or HH:MM:SS on a 24-hour clock"

static int decode_zone(json_t *value, void *out, struct decoder *decoder)
{
    const char **zone = out;

    if (decode_name(value, out, decoder) < 0)
        return -EINVAL;
    if (!**zone)
        *zone = "UTC";
    if (!calendar_has_zone(*zone))
        return decode_fail(decoder,
                           "unknown time zone \"%.80s\"; use an IANA name such as "
                           "Europe/Dublin",
                           *zone);
    return 0;
}

/* H:MM or H:MM:SS, with one or two digits for the hour. */
static bool parse_time(const char *text, uint32_t *second_of_day)
{
    uint64_t parts[3] = { 0 };

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *start = text;
        if (!text_scan_number(&text, i == 0 ? 23 : 59, &parts[i]) || text - start > 2 ||
            (i > 0 && text - start != 2))
            return false;
        *second_of_day = (uint32_t)(parts[0] * 3600 + parts[1] * 60 + parts[2]);
        if (*text != ':')
            return !*text && i > 0;
        text++;
    }
    return false;
}

static int decode_until(json_t *value, void *out, struct decoder *decoder)
{
    struct maybe_u32 *second = out;
    const char *text;

    if (decode_text(value, (void *)&text, decoder) < 0)
        return -EINVAL;
    second->set = parse_time(text, &second->value);
    return second->set ? 0 : decode_fail(decoder, NO_TIME, text);
}

/* The same time could mean a whole day, or no time at all. */
static int check_until(const struct schedule_entry *entry, struct decoder *decoder)
{
    if (!entry->until_second.set || entry->until_second.value != entry->second)
        return 0;
    return decode_fail_at(
        decoder, "until",
        "is the time at which the entry starts; give any other time, as HH:MM or "
        "HH:MM:SS, or leave it out so that the entry lasts until another replaces it");
}

int64_t schedule_entry_end_s(const struct schedule_entry *entry, const char *zone, int64_t fired_s)
{
    if (!entry->until_second.set)
        return INT64_MAX;

    /* If daylight saving skips both times, both come at the jump, and the entry lasts no time. */
    struct occurrences when = calendar_find(zone, entry->until_second.value, EVERY_DAY, fired_s);
    return when.last_s == fired_s && entry->until_second.value > entry->second ? fired_s
                                                                               : when.next_s;
}

static int decode_day(json_t *value, void *out, struct decoder *decoder)
{
    static const char *const days[] = { "Sunday",   "Monday", "Tuesday", "Wednesday",
                                        "Thursday", "Friday", "Saturday" };
    const char *name;

    if (decode_text(value, (void *)&name, decoder) < 0)
        return -EINVAL;
    for (unsigned day = 0; day < COUNT_OF(days); day++) {
        if (strlen(name) >= 3 && strncasecmp(name, days[day], strlen(name)) == 0) {
            *(unsigned *)out |= 1U << day;
            return 0;
        }
    }
    return decode_fail(decoder, "\"%.60s\" is not Mon, Tue, Wed, Thu, Fri, Sat or Sun", name);
}

static int decode_days(json_t *value, void *out, struct decoder *decoder)
{
    if (json_array_size(value) > 0)
        *(unsigned *)out = 0;
    return decode_list(value, decode_day, out, decoder);
}

static int decode_retarget(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "labels", decode_selector, offsetof(struct retarget, selector), REQUIRED },
        { "target", decode_name, offsetof(struct retarget, profile), REQUIRED },
        { 0 },
    };
    return decode_fields(value, fields, out, decoder);
}

int decode_watts(json_t *value, void *out, struct decoder *decoder)
{
    AUTO_FREE char *found = json_compact(value);

    if (json_integer_value(value) < 1 || json_integer_value(value) > UINT32_MAX)
        return decode_fail(decoder, "expected a whole number of watts from 1 up, found %.60s",
                           found);
    return decode_u32(value, out, decoder);
}

static int decode_pods(json_t *value, void *out, struct decoder *decoder)
{
    struct retarget retarget;
    *(json_t **)out = value;
    return decode_list(value, decode_retarget, &retarget, decoder);
}

static int decode_entry_cstates(json_t *value, void *out, struct decoder *decoder)
{
    struct cstates_spec spec;
    *(json_t **)out = value;
    return decode_scheduled_cstates(value, &spec, decoder);
}

static int decode_entry(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "time", decode_text, offsetof(struct schedule_entry, time), REQUIRED },
        { "until", decode_until, offsetof(struct schedule_entry, until_second), OPTIONAL },
        { "days", decode_days, offsetof(struct schedule_entry, weekdays), OPTIONAL },
        { "powerProfile", decode_name, offsetof(struct schedule_entry, profile), OPTIONAL },
        { "pods", decode_pods, offsetof(struct schedule_entry, pods), OPTIONAL },
        { "cState", decode_entry_cstates, offsetof(struct schedule_entry, cstates), OPTIONAL },
        { "turbo", decode_maybe_bool, offsetof(struct schedule_entry, turbo), OPTIONAL },
        { "packagePowerLimitWatts", decode_watts,
          offsetof(struct schedule_entry, power_limit_watts), OPTIONAL },
        { 0 },
    };
    struct schedule_spec *spec = out;
    struct schedule_entry *entry = &spec->entries[spec->entry_count++];

    *entry = (struct schedule_entry){ .time = "", .weekdays = EVERY_DAY, .profile = "" };
    if (decode_fields(value, fields, entry, decoder) < 0)
        return -EINVAL;
    if (!parse_time(entry->time, &entry->second))
        return decode_fail_at(decoder, "time", NO_TIME, entry->time);
    return check_until(entry, decoder);
}

static int decode_entries(json_t *value, void *out, struct decoder *decoder)
{
    if (json_array_size(value) > MAX_SCHEDULE_ENTRIES)
        return decode_fail(decoder, "more than the limit of %d entries", MAX_SCHEDULE_ENTRIES);
    return decode_list(value, decode_entry, out, decoder);
}

int decode_time_of_day_spec(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "timeZone", decode_zone, offsetof(struct schedule_spec, zone), OPTIONAL },
        { "reservedCPUs", decode_cpus, offsetof(struct schedule_spec, reserved), OPTIONAL },
        { "nodeSelector", decode_selector, offsetof(struct schedule_spec, node_selector),
          OPTIONAL },
        LAYERING_FIELDS,
        { "schedule", decode_entries, 0, REQUIRED },
        { 0 },
    };

    *(struct schedule_spec *)out = (struct schedule_spec){ .zone = "UTC" };
    return decode_fields(value, fields, out, decoder);
}

static int add_clock_part(json_t *value, uint32_t *second, uint32_t max, uint32_t unit_s,
                          struct decoder *decoder)
{
    uint32_t part;

    if (decode_u32(value, &part, decoder) < 0)
        return -EINVAL;
    if (part > max)
        return decode_fail(decoder, "%u is outside 0-%u", part, max);
    *second += part * unit_s;
    return 0;
}

static int decode_hour(json_t *value, void *out, struct decoder *decoder)
{
    return add_clock_part(value, out, 23, 3600, decoder);
}

static int decode_minute(json_t *value, void *out, struct decoder *decoder)
{
    return add_clock_part(value, out, 59, 60, decoder);
}

static int decode_second(json_t *value, void *out, struct decoder *decoder)
{
    return add_clock_part(value, out, 59, 1, decoder);
}

int decode_cron_job_spec(json_t *value, void *out, struct decoder *decoder)
{
#define ENTRY(member) offsetof(struct schedule_spec, entries[0].member)
    static const struct field fields[] = {
        { "hour", decode_hour, ENTRY(second), REQUIRED },
        { "minute", decode_minute, ENTRY(second), REQUIRED },
        { "second", decode_second, ENTRY(second), OPTIONAL },
        { "until", decode_until, ENTRY(until_second), OPTIONAL },
        { "days", decode_days, ENTRY(weekdays), OPTIONAL },
        { "timeZone", decode_zone, offsetof(struct schedule_spec, zone), REQUIRED },
        { "reservedCPUs", decode_cpus, offsetof(struct schedule_spec, reserved), OPTIONAL },
        { "profile", decode_name, ENTRY(profile), OPTIONAL },
        { "pods", decode_pods, ENTRY(pods), OPTIONAL },
        { "cState", decode_entry_cstates, ENTRY(cstates), OPTIONAL },
        { "turbo", decode_maybe_bool, ENTRY(turbo), OPTIONAL },
        { "packagePowerLimitWatts", decode_watts, ENTRY(power_limit_watts), OPTIONAL },
        { 0 },
    };
#undef ENTRY
    struct schedule_spec *spec = out;

    *spec = (struct schedule_spec){
        .entry_count = 1,
        .entries[0] = { .time = "", .weekdays = EVERY_DAY, .profile = "" },
    };
    return decode_fields(value, fields, spec, decoder) < 0 ? -EINVAL
                                                           : check_until(spec->entries, decoder);
}
