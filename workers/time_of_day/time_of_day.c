/*
 * TimeOfDay and hand-written TimeOfDayCronJobs, as an overlay: each setting comes from the entry
 * that is in force for it. Nothing "fires", so a restart or a clock step needs no special care.
 */
#include <stdlib.h>

#include "timeline.h"
#include "wattle/kube/selector.h"
#include "wattle/model/pod.h"
#include "wattle/worker/cstate_rows.h"

/* The key under which the last scheduled power limit that was in force is stored. */
#define LIMIT_IN_FORCE "schedule"

/* Without a pod's status, so that its start causes no pass. */
static const char *const pod_fields[] = {
    "metadata.name", "metadata.namespace", "metadata.uid",     "metadata.labels",
    "spec",          POD_REQUESTS,         POD_LABELS_TRIMMED, NULL,
};

const struct excerpt time_of_day_excerpts[] = {
    { KIND_POD, .fields = pod_fields },
    { .kind = KINDS },
};

enum scheduled_setting {
    POOL_PROFILE,
    IDLE_STATES,
    POD_PROFILES,
    TURBO,
    POWER_LIMIT,
    SCHEDULED_SETTINGS,
};

static const char *const setting_names[SCHEDULED_SETTINGS] = {
    [POOL_PROFILE] = "the shared pool's profile",
    [IDLE_STATES] = "cState",
    [POD_PROFILES] = "pods",
    [TURBO] = "turbo",
    [POWER_LIMIT] = "packagePowerLimitWatts",
};

static bool sets_setting(const struct schedule_entry *entry, const void *setting)
{
    const bool is_set[SCHEDULED_SETTINGS] = {
        [POOL_PROFILE] = *entry->profile,
        [IDLE_STATES] = entry->cstates,
        [POD_PROFILES] = json_array_size(entry->pods),
        [TURBO] = entry->turbo.set,
        [POWER_LIMIT] = entry->power_limit_watts,
    };
    return is_set[*(const enum scheduled_setting *)setting];
}

static struct timeline_entry *pick(struct pass *pass, struct timeline *timeline,
                                   enum scheduled_setting setting)
{
    return timeline_pick(pass, timeline, sets_setting, &setting, setting_names[setting]);
}

static void add_overlay(struct pass *pass, const struct timeline_entry *item, const char *pod_uid,
                        const char *profile)
{
    struct overlay_row *overlay = ROW_ADD(pass->out, overlay);

    overlay->origin = item->origin;
    overlay->reserved = item->reserved;
    TEXT_COPY(overlay->pod_uid, pod_uid);
    TEXT_COPY(overlay->profile, profile);
}

/* A refused entry keeps the last limit in force or, without one, yields to the next entry. */
static void overlay_power_limit(struct pass *pass, struct timeline *timeline)
{
    for (struct timeline_entry *item; (item = pick(pass, timeline, POWER_LIMIT));) {
        struct power_limit_row *limit = ROW_ADD(pass->out, power_limit);

        timeline_fill_power_limit(item, limit);
        if (!item->limit_refused)
            pass_store_power_limit(pass, LIMIT_IN_FORCE, limit);
        if (!item->limit_refused || pass_load_power_limit(pass, LIMIT_IN_FORCE, limit))
            return;
        rows_clear(pass->out, ROWS(power_limit));
        item->entry.power_limit_watts = 0;
    }
}

static void overlay_node(struct pass *pass, struct timeline *timeline)
{
    const struct timeline_entry *item;

    if ((item = pick(pass, timeline, POOL_PROFILE)))
        add_overlay(pass, item, "", item->entry.profile);
    if ((item = pick(pass, timeline, IDLE_STATES))) {
        struct cstates_spec spec;
        decode_scheduled_cstates(item->entry.cstates, &spec, &(struct decoder){ 0 });
        idle_add_rows(pass, &item->origin, &spec, true);
    }
    if ((item = pick(pass, timeline, TURBO))) {
        struct turbo_row *turbo = ROW_ADD(pass->out, turbo);
        turbo->origin = item->origin;
        turbo->enabled = item->entry.turbo.value;
        turbo->scheduled = true;
        TEXT_COPY(turbo->source, origin_text(&item->origin).text);
    }
    overlay_power_limit(pass, timeline);
}

/* The profile that an entry gives to a pod, or NULL. */
static const char *target_for(const struct schedule_entry *entry, const struct object *pod)
{
    JSON_EACH (entry->pods, retarget)
        if (selector_matches(json_at(retarget, "labels"), pod->labels))
            return json_text(retarget, "target");
    return NULL;
}

static bool sets_pod(const struct schedule_entry *entry, const void *pod)
{
    return target_for(entry, pod) != NULL;
}

static void overlay_pod(struct pass *pass, struct timeline *timeline, const struct object *pod)
{
    const struct timeline_entry *item =
        timeline_pick(pass, timeline, sets_pod, pod, "the profile of some of these pods");

    if (item)
        add_overlay(pass, item, pod->uid, target_for(&item->entry, pod));
}

/* Whether another entry that sets the setting takes turns with this one. */
static bool has_successor(const struct timeline *timeline, const struct timeline_entry *item,
                          enum scheduled_setting setting)
{
    for (const struct timeline_entry *other = timeline->entries;
         other < timeline->entries + timeline->count; other++) {
        bool takes_turns = item->origin.kind == KIND_CRON_JOB || other->origin.kind == KIND_CRON_JOB
                               ? item->origin.priority == other->origin.priority
                               : item->rank == other->rank;
        if (other != item && takes_turns && sets_setting(&other->entry, &setting))
            return true;
    }
    return false;
}

/* Without `until` an entry lasts until another replaces it, which surprises those who wrote one. */
static void warn_of_lone_settings(struct pass *pass, const struct timeline *timeline)
{
    for (enum scheduled_setting setting = 0; setting < SCHEDULED_SETTINGS; setting++)
        for (const struct timeline_entry *item = timeline->entries;
             item < timeline->entries + timeline->count; item++)
            if (sets_setting(&item->entry, &setting) && !item->entry.until_second.set &&
                !has_successor(timeline, item, setting))
                problem_add(pass->out, &item->origin, SEVERITY_WARNING,
                            "spec: only one entry sets %s, so it is in force all day, every day; "
                            "give it an until, or add an entry that ends it",
                            setting_names[setting]);
}

void time_of_day_reconcile(struct pass *pass)
{
    if (!pass_owns_node(pass) ||
        pass->in->of[KIND_TIME_OF_DAY].count + pass->in->of[KIND_CRON_JOB].count == 0)
        return;

    struct timeline timeline = timeline_build(pass);
    if (timeline.count > 0) {
        warn_of_lone_settings(pass, &timeline);
        overlay_node(pass, &timeline);
        OBJECT_EACH (pass->in, KIND_POD, pod)
            if (pod_asks_for_profile(pod->json) && !json_at(pod->json, POD_LABELS_TRIMMED) &&
                ROW_COUNT(pass->out, overlay) < MAX_CLAIMS)
                overlay_pod(pass, &timeline, pod);
    }
    free(timeline.entries);
}
