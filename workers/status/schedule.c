/* When a TimeOfDay or a cron job last switched, and when it will next. */
#include "status.h"
#include "wattle/model/calendar.h"

/* The schedule entries that took effect last, and that take effect next. */
struct switches {
    const struct schedule_entry *last, *next, *last_with_profile;
    int64_t last_s, next_s, last_with_profile_s;
    int64_t profile_ends_s; /* by that entry's `until` */
};

static struct switches find_switches(const struct schedule_spec *spec, int64_t now_s)
{
    struct switches found = { .last_s = INT64_MIN,
                              .next_s = INT64_MAX,
                              .last_with_profile_s = INT64_MIN,
                              .profile_ends_s = INT64_MAX };

    for (const struct schedule_entry *entry = spec->entries;
         entry < spec->entries + spec->entry_count; entry++) {
        struct occurrences when = calendar_find(spec->zone, entry->second, entry->weekdays, now_s);
        if (when.last_s >= found.last_s) {
            found.last = entry;
            found.last_s = when.last_s;
        }
        if (when.next_s < found.next_s) {
            found.next = entry;
            found.next_s = when.next_s;
        }
        int64_t end_s = schedule_entry_end_s(entry, spec->zone, when.last_s);
        if (*entry->profile && now_s < end_s && when.last_s >= found.last_with_profile_s) {
            found.profile_ends_s = end_s;
            found.last_with_profile = entry;
            found.last_with_profile_s = when.last_s;
        }
    }
    return found;
}

void status_add_schedule(struct pass *pass, const struct object *object, json_t *status)
{
    AUTO_FREE struct schedule_spec *spec = xcalloc(1, sizeof *spec);
    struct decoder decoder = model_decoder(object);
    bool is_job = object->kind == KIND_CRON_JOB;

    if ((is_job ? decode_cron_job_spec : decode_time_of_day_spec)(object->spec, spec, &decoder) < 0)
        return;
    struct switches found = find_switches(spec, pass->now_s);
    if (!found.last || !found.next)
        return;

    pass_again_at(pass, MIN(found.next_s, found.profile_ends_s));
    json_object_set_new(status, "lastScheduleTime", json_string(text_timestamp(found.last_s).text));
    if (!is_job)
        json_object_update_new(
            status, json_pack("{ss,ss,ss,ss*}", "lastSchedule", found.last->time, "nextSchedule",
                              found.next->time, "nextScheduleTime",
                              text_timestamp(found.next_s).text, "powerProfile",
                              found.last_with_profile ? found.last_with_profile->profile : NULL));
}
