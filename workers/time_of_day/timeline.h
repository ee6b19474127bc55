/* The entries of all the schedules that act on this node, and which of them is in force. */
#pragma once

#include "wattle/worker/reconcile.h"

struct timeline_entry {
    struct schedule_entry entry;
    struct origin origin;
    struct cpus reserved;
    size_t rank;     /* of its TimeOfDay, 0 for the strongest */
    size_t position; /* in the order of adding */
    int64_t fired_s;
    bool has_ended;     /* by its `until` */
    bool limit_refused; /* the power limit is invalid, and has no last good value */
    bool lost_by_age;   /* its TimeOfDay has lost a setting to an older one, and has been told so */
};

struct timeline {
    struct timeline_entry *entries; /* the latest first */
    size_t count;
};

/* Accepts the hand-written cron jobs and the TimeOfDays. The caller frees `entries`. */
struct timeline timeline_build(struct pass *pass);

/* Whether an entry sets some setting, of which `subject` may say more. */
typedef bool sets_fn(const struct schedule_entry *entry, const void *subject);

/*
 * The entry in force for one setting, or NULL. `name` is the setting's, for the message to a
 * TimeOfDay that loses it only because of its age.
 */
struct timeline_entry *timeline_pick(struct pass *pass, struct timeline *timeline, sets_fn *sets,
                                     const void *subject, const char *name);

void timeline_fill_power_limit(const struct timeline_entry *item, struct power_limit_row *limit);
