#include "timeline.h"

#include <stdlib.h>

#include "wattle/model/calendar.h"
#include "wattle/worker/cstate_rows.h"

/* Of all the TimeOfDays of a node together. */
enum { MAX_TIMELINE_ENTRIES = 4 * MAX_SCHEDULE_ENTRIES };

static int check_entry(json_t *value, void *in, struct decoder *decoder)
{
    json_t *cstates = json_at(value, "cState");
    return cstates ? decode_member("cState", cstates, idle_check_spec, in, decoder) : 0;
}

static int check_entries(json_t *value, void *in, struct decoder *decoder)
{
    return decode_list(value, check_entry, in, decoder);
}

static int validate_time_of_day(const struct pass *pass, const struct object *object, void *out,
                                struct decoder *decoder)
{
    const struct schedule_spec *spec = out;

    if (decode_time_of_day_spec(object->spec, out, decoder) < 0)
        return -EINVAL;
    if (!pass_is_addressed(pass, object, spec->node_selector))
        return NOT_FOR_THIS_NODE;
    json_t *entries = json_at(object->spec, "schedule");
    return decode_member("schedule", entries, check_entries, (void *)pass->in, decoder) < 0
               ? -EINVAL
               : ACCEPTED;
}

static int validate_cron_job(const struct pass *pass, const struct object *object, void *out,
                             struct decoder *decoder)
{
    if (decode_cron_job_spec(object->spec, out, decoder) < 0 ||
        check_entry(object->spec, (void *)pass->in, decoder) < 0)
        return -EINVAL;
    return ACCEPTED;
}

void timeline_fill_power_limit(const struct timeline_entry *item, struct power_limit_row *limit)
{
    limit->origin = item->origin;
    limit->watts = item->entry.power_limit_watts;
    limit->scheduled = true;
    TEXT_COPY(limit->source, origin_text(&limit->origin).text);
}

/* Checks an entry's limit ahead of time, so that a typo can be fixed before the entry is due. */
static void check_power_limit(struct pass *pass, struct timeline_entry *item, size_t index)
{
    const struct origin *origin = &item->origin;
    struct power_limit_row limit = { 0 };
    AUTO_FREE char *key = text_format("%s/%s/%u/%u", kinds[origin->kind].name, origin->name,
                                      item->entry.second, item->entry.weekdays);
    AUTO_FREE char *path =
        text_format(origin->kind == KIND_CRON_JOB ? "spec" : "spec.schedule[%zu]", index);

    timeline_fill_power_limit(item, &limit);
    item->limit_refused = !pass_accept_power_limit(pass, key, path, &limit);
    item->entry.power_limit_watts = limit.watts;
}

static void add_entries(struct pass *pass, struct timeline *timeline, const struct origin *origin,
                        size_t rank, const struct schedule_spec *spec)
{
    pass_report_absent_cpus(pass, origin, "spec.reservedCPUs", &spec->reserved);
    timeline->entries = check_alloc(reallocarray(
        timeline->entries, timeline->count + spec->entry_count + 1, sizeof *timeline->entries));
    for (size_t i = 0; i < spec->entry_count; i++) {
        const struct schedule_entry *entry = &spec->entries[i];
        struct occurrences when =
            calendar_find(spec->zone, entry->second, entry->weekdays, pass->now_s);
        int64_t end_s = schedule_entry_end_s(entry, spec->zone, when.last_s);
        struct timeline_entry *item = &timeline->entries[timeline->count];

        *item = (struct timeline_entry){ *entry,
                                         *origin,
                                         spec->reserved,
                                         rank,
                                         timeline->count++,
                                         when.last_s,
                                         .has_ended = pass->now_s >= end_s };
        if (entry->power_limit_watts)
            check_power_limit(pass, item, i);
        pass_again_at(pass, item->has_ended ? when.next_s : MIN(when.next_s, end_s));
    }
}

static void add_cron_jobs(struct pass *pass, struct timeline *timeline, struct schedule_spec *spec)
{
    size_t count = 0;

    OBJECT_EACH (pass->in, KIND_CRON_JOB, job) {
        struct origin origin = origin_of(job);
        if (cron_job_is_generated(job, pass->in))
            continue;
        if (++count > MAX_SCHEDULE_ENTRIES)
            pass_refuse(pass, &origin,
                        NOT_IN_FORCE "there are more than the limit of 256 cron jobs");
        else if (pass_accept(pass, job, validate_cron_job, spec))
            add_entries(pass, timeline, &origin, 0, spec);
    }
}

/* A TimeOfDay that is named after the node hides all the weaker ones. */
static void add_time_of_days(struct pass *pass, struct timeline *timeline,
                             struct schedule_spec *spec)
{
    size_t count, entries = 0;
    AUTO_FREE struct candidate *candidates =
        pass_candidates(pass, KIND_TIME_OF_DAY, validate_time_of_day, spec, &count);
    const struct candidate *named = NULL;

    for (size_t rank = 0; rank < count; rank++) {
        const struct candidate *candidate = &candidates[rank];
        struct decoder decoder = model_decoder(&candidate->object);

        if (named) {
            pass_report_loser(pass, candidate, named);
            continue;
        }
        named = candidate->is_named_after_node ? candidate : NULL;
        decode_time_of_day_spec(candidate->object.spec, spec, &decoder);
        if ((entries += spec->entry_count) <= MAX_TIMELINE_ENTRIES)
            add_entries(pass, timeline, &candidate->origin, rank, spec);
        else
            problem_add(pass->out, &candidate->origin, SEVERITY_ERROR,
                        NOT_IN_FORCE "this node's schedules have more than the limit of %d entries",
                        MAX_TIMELINE_ENTRIES);
    }
}

/* Times that daylight saving makes equal are ordered by time of day, and then by position. */
static int compare_latest_first(const void *a, const void *b)
{
    const struct timeline_entry *first = b, *second = a;
    int order = COMPARE(first->fired_s, second->fired_s);
    order = order ? order : COMPARE(first->entry.second, second->entry.second);
    return order ? order : COMPARE(first->position, second->position);
}

struct timeline timeline_build(struct pass *pass)
{
    AUTO_FREE struct schedule_spec *scratch = xcalloc(1, sizeof *scratch);
    struct timeline timeline = { 0 };

    add_cron_jobs(pass, &timeline, scratch);
    add_time_of_days(pass, &timeline, scratch);
    if (timeline.count > 1)
        qsort(timeline.entries, timeline.count, sizeof *timeline.entries, compare_latest_first);
    return timeline;
}

/* Each TimeOfDay is told once, since it could lose every pod of the node. */
static void report_loss_by_age(struct pass *pass, struct timeline *timeline,
                               const struct timeline_entry *loser,
                               const struct timeline_entry *winner, const char *name)
{
    if (loser->rank == winner->rank || loser->origin.priority != winner->origin.priority ||
        loser->lost_by_age)
        return;
    for (size_t i = 0; i < timeline->count; i++)
        timeline->entries[i].lost_by_age |= timeline->entries[i].rank == loser->rank;
    problem_add(pass->out, &loser->origin, SEVERITY_ERROR,
                "spec.schedule: %s sets %s too, and " WINS_BY_AGE,
                origin_text(&winner->origin).text, name);
}

/*
 * Among TimeOfDays the strongest wins, with its latest entry that has not ended. Cron jobs have
 * priority 0, and take turns by time with a TimeOfDay of that priority.
 */
struct timeline_entry *timeline_pick(struct pass *pass, struct timeline *timeline, sets_fn *sets,
                                     const void *subject, const char *name)
{
    struct timeline_entry *end = timeline->entries + timeline->count, *job = NULL, *best = NULL;
    size_t setters = 0;

    for (struct timeline_entry *item = timeline->entries; item < end; item++) {
        if (item->has_ended || !sets(&item->entry, subject))
            continue;
        if (item->origin.kind == KIND_CRON_JOB) {
            job = job ? job : item;
            continue;
        }
        setters++;
        if (!best || item->rank < best->rank)
            best = item;
    }
    for (struct timeline_entry *item = timeline->entries; setters > 1 && item < end; item++)
        if (item->origin.kind == KIND_TIME_OF_DAY && !item->has_ended &&
            sets(&item->entry, subject))
            report_loss_by_age(pass, timeline, item, best, name);

    if (!job || !best)
        return job ? job : best;
    if (best->origin.priority != 0)
        return best->origin.priority > 0 ? best : job;
    return best < job ? best : job; /* the later one */
}
