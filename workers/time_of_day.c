/*
 * TimeOfDay and hand-written TimeOfDayCronJobs, as an overlay: each setting comes from the most
 * recent entry that sets it. Nothing "fires", so a restart or a clock step needs no special care.
 */
#include <stdlib.h>

#include "wattle/kube/selector.h"
#include "wattle/model/calendar.h"
#include "wattle/model/pod.h"
#include "wattle/worker/cstate_rows.h"

/* The key under which the last scheduled power limit that was in force is stored. */
#define LIMIT_IN_FORCE "schedule"

struct timeline_entry {
    struct schedule_entry entry;
    const struct object *object;
    struct cpus reserved;
    int64_t at_s;
    size_t position;
    bool limit_refused; /* the power limit is invalid, and has no last good value */
};

struct timeline {
    struct timeline_entry *entries;
    size_t count;
};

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

static void fill_power_limit(const struct timeline_entry *item, struct power_limit_row *limit)
{
    limit->origin = origin_of(item->object);
    limit->watts = item->entry.power_limit_watts;
    limit->scheduled = true;
    TEXT_COPY(limit->source, origin_text(&limit->origin).text);
}

/* Checks an entry's limit ahead of time, so that a typo can be fixed before the entry is due. */
static void check_power_limit(struct pass *pass, struct timeline_entry *item, size_t index)
{
    const struct object *object = item->object;
    struct power_limit_row limit = { 0 };
    AUTO_FREE char *key = text_format("%s/%s/%u/%u", kinds[object->kind].name, object->name,
                                      item->entry.second, item->entry.weekdays);
    AUTO_FREE char *path =
        text_format(object->kind == KIND_CRON_JOB ? "spec" : "spec.schedule[%zu]", index);

    fill_power_limit(item, &limit);
    item->limit_refused = !pass_accept_power_limit(pass, key, path, &limit);
    item->entry.power_limit_watts = limit.watts;
}

static void add_to_timeline(struct pass *pass, struct timeline *timeline,
                            const struct object *object, const struct schedule_spec *spec)
{
    struct origin origin = origin_of(object);

    pass_report_absent_cpus(pass, &origin, "spec.reservedCPUs", &spec->reserved);
    timeline->entries = check_alloc(reallocarray(
        timeline->entries, timeline->count + spec->entry_count + 1, sizeof *timeline->entries));
    for (const struct schedule_entry *entry = spec->entries;
         entry < spec->entries + spec->entry_count; entry++) {
        struct occurrences when =
            calendar_find(spec->zone, entry->second, entry->weekdays, pass->now_s);
        struct timeline_entry *item = &timeline->entries[timeline->count];
        *item =
            (struct timeline_entry){ *entry, object, spec->reserved, when.last_s, timeline->count++,
                                     false };
        if (entry->power_limit_watts)
            check_power_limit(pass, item, (size_t)(entry - spec->entries));
        pass_again_at(pass, when.next_s);
    }
}

/* Times that daylight saving makes equal are ordered by time of day, and then by position. */
static int compare_latest_first(const void *a, const void *b)
{
    const struct timeline_entry *first = b, *second = a;
    int order = COMPARE(first->at_s, second->at_s);
    order = order ? order : COMPARE(first->entry.second, second->entry.second);
    return order ? order : COMPARE(first->position, second->position);
}

static void add_overlay(struct pass *pass, const struct timeline_entry *item, const char *pod_uid,
                        const char *profile)
{
    struct overlay_row *overlay = ROW_ADD(pass->out, overlay);

    overlay->origin = origin_of(item->object);
    overlay->reserved = item->reserved;
    TEXT_COPY(overlay->pod_uid, pod_uid);
    TEXT_COPY(overlay->profile, profile);
}

/* A refused entry keeps the last limit in force or, without one, yields to an older entry. */
static void overlay_power_limit(struct pass *pass, const struct timeline_entry *item)
{
    struct power_limit_row *limit = ROW_ADD(pass->out, power_limit);

    fill_power_limit(item, limit);
    if (!item->limit_refused)
        pass_store_power_limit(pass, LIMIT_IN_FORCE, limit);
    else if (!pass_load_power_limit(pass, LIMIT_IN_FORCE, limit))
        rows_clear(pass->out, ROWS(power_limit));
}

static void overlay_node(struct pass *pass, const struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->count; i++) {
        const struct timeline_entry *item = &timeline->entries[i];
        struct origin origin = origin_of(item->object);

        if (*item->entry.profile && !ROW_COUNT(pass->out, overlay))
            add_overlay(pass, item, "", item->entry.profile);
        if (item->entry.cstates && !ROW_COUNT(pass->out, idle)) {
            struct cstates_spec spec;
            struct decoder decoder = { 0 };
            decode_scheduled_cstates(item->entry.cstates, &spec, &decoder);
            idle_add_rows(pass, &origin, &spec, true);
        }
        if (item->entry.turbo.set && !ROW_COUNT(pass->out, turbo)) {
            struct turbo_row *turbo = ROW_ADD(pass->out, turbo);
            turbo->origin = origin;
            turbo->enabled = item->entry.turbo.value;
            turbo->scheduled = true;
            TEXT_COPY(turbo->source, origin_text(&origin).text);
        }
        if (item->entry.power_limit_watts && !ROW_COUNT(pass->out, power_limit))
            overlay_power_limit(pass, item);
    }
}

static void overlay_pod(struct pass *pass, const struct timeline *timeline,
                        const struct object *pod)
{
    for (size_t i = 0; i < timeline->count; i++) {
        JSON_EACH (timeline->entries[i].entry.pods, retarget) {
            if (selector_matches(json_at(retarget, "labels"), pod->labels)) {
                add_overlay(pass, &timeline->entries[i], pod->uid, json_text(retarget, "target"));
                return;
            }
        }
    }
}

enum scheduled_setting {
    POOL_PROFILE,
    IDLE_STATES,
    POD_PROFILES,
    TURBO,
    POWER_LIMIT,
    SCHEDULED_SETTINGS,
};

static bool entry_sets(const struct schedule_entry *entry, enum scheduled_setting setting)
{
    const bool is_set[SCHEDULED_SETTINGS] = {
        [POOL_PROFILE] = *entry->profile,
        [IDLE_STATES] = entry->cstates,
        [POD_PROFILES] = json_array_size(entry->pods),
        [TURBO] = entry->turbo.set,
        [POWER_LIMIT] = entry->power_limit_watts,
    };
    return is_set[setting];
}

/* An entry lasts until another overrides it, which surprises users who wrote only one. */
static void warn_of_lone_settings(struct pass *pass, const struct timeline *timeline)
{
    static const char *const names[SCHEDULED_SETTINGS] = {
        [POOL_PROFILE] = "the shared pool's profile",
        [IDLE_STATES] = "cState",
        [POD_PROFILES] = "pods",
        [TURBO] = "turbo",
        [POWER_LIMIT] = "packagePowerLimitWatts",
    };

    for (enum scheduled_setting setting = 0; setting < SCHEDULED_SETTINGS; setting++) {
        const struct object *setter = NULL;
        size_t count = 0;
        for (size_t i = 0; i < timeline->count; i++) {
            if (entry_sets(&timeline->entries[i].entry, setting)) {
                setter = timeline->entries[i].object;
                count++;
            }
        }
        if (count != 1)
            continue;
        struct origin origin = origin_of(setter);
        problem_add(pass->out, &origin, SEVERITY_WARNING,
                    "spec: only one entry sets %s, so it is in force all day, every day; add an "
                    "entry that ends it",
                    names[setting]);
    }
}

void time_of_day_reconcile(struct pass *pass)
{
    struct timeline timeline = { 0 };
    size_t cron_jobs = 0;

    if (!pass_owns_node(pass) ||
        pass->in->of[KIND_TIME_OF_DAY].count + pass->in->of[KIND_CRON_JOB].count == 0)
        return;

    AUTO_FREE struct schedule_spec *specs = xcalloc(2, sizeof *specs);
    OBJECT_EACH (pass->in, KIND_CRON_JOB, job) {
        struct origin origin = origin_of(job);
        if (cron_job_is_generated(job, pass->in))
            continue;
        if (++cron_jobs > MAX_SCHEDULE_ENTRIES)
            pass_refuse(pass, &origin,
                        NOT_IN_FORCE "there are more than the limit of 256 cron jobs");
        else if (pass_accept(pass, job, validate_cron_job, specs))
            add_to_timeline(pass, &timeline, job, specs);
    }
    const struct object *chosen =
        pass_choose(pass, KIND_TIME_OF_DAY, validate_time_of_day, specs, specs + 1);
    if (chosen)
        add_to_timeline(pass, &timeline, chosen, specs);

    if (timeline.count > 1)
        qsort(timeline.entries, timeline.count, sizeof *timeline.entries, compare_latest_first);
    warn_of_lone_settings(pass, &timeline);
    overlay_node(pass, &timeline);
    OBJECT_EACH (pass->in, KIND_POD, pod)
        if (pod_asks_for_profile(pod->json) && !json_at(pod->json, POD_LABELS_TRIMMED) &&
            ROW_COUNT(pass->out, overlay) < MAX_CLAIMS)
            overlay_pod(pass, &timeline, pod);
    free(timeline.entries);
}
