/* Brings the hardware to a plan, keeps it there, and puts it back. */
#pragma once

#include "journal.h"
#include "wattle/plan/plan.h"

/* A file, as an inotify event names it. */
struct watched_file {
    int watch; /* the descriptor for its directory; 0 if none yet, -1 if the directory has gone */
    uint64_t name_hash;
};

/* A control whose original is in the journal. */
struct managed_control {
    struct control_row row;
    enum provenance {
        UNJOURNALLED, /* only while its original is being saved */
        UNTOUCHED,    /* the kernel still has the original request */
        INHERITED,    /* an earlier process may have written it */
        WRITTEN,
    } provenance;
    bool pending;           /* its target is new, or a write to another control may have moved it */
    bool follows_load;      /* as in its planned_value */
    bool contested;         /* it has needed more repairs than chance explains */
    int failure;            /* errno of the last write */
    unsigned failed_writes; /* writes in a row that failed or did not hold */
    unsigned holds;         /* times in a row that it was found held */
    unsigned repairs;       /* since the last REPAIR_RESET_MS without one */
    int64_t repaired_ms, due_ms;
    struct watched_file file;
    size_t position; /* in the journal, while that is being loaded */
};

struct tuner {
    struct host host;
    struct journal journal;
    struct rows machine;
    uint64_t fingerprint;
    bool needs_rediscovery;      /* a read or a write suggests that the machine has changed */
    unsigned incomplete_retries; /* read-backs that will rediscover, since some CPUs lack a part */

    struct managed_control *managed; /* by control_compare() */
    size_t count, capacity;
    struct counters_row counters;
    struct rows overridden; /* by control_compare() */

    bool watches_writes; /* set by an owner that polls `inotify_fd`; see tuner_notice_writes() */
    int inotify_fd;      /* -1 until a control is watched */
    int watch_failure;   /* errno, while some control cannot be watched */

    bool journal_stale;        /* the journal has to be rewritten */
    bool originals_lost;       /* the journal was damaged, and no full plan has followed */
    size_t without_undo;       /* controls left alone because their originals cannot be saved */
    struct error undo_failure; /* the last reason for that */
    json_t *late_pods;         /* a missed pod's uid: whether its CPUs had yet to be tuned */
    int64_t now_ms;
};

/*
 * Loads the journal and discovers the machine. Writes to no control. `earlier` is NULL, or what
 * tuner_report() last gave in this run of the agent; it replaces what a damaged journal has lost.
 */
int tuner_open(struct tuner *tuner, const struct options *options, const struct rows *earlier,
               struct error *err);

/* Only discovers the machine, with the ranges that an agent's journal gives it if there is one. */
int tuner_inspect(struct tuner *tuner, const struct options *options, struct error *err);
void tuner_close(struct tuner *tuner);

/*
 * Discovers the machine again if it has changed, and says whether it did so. With `read_back` it
 * also rediscovers, a few times, a machine on which some CPUs lacked a policy or idle states.
 */
bool tuner_rediscover(struct tuner *tuner, bool read_back);

/*
 * Writes what differs from the plan, restores what it no longer mentions, and does the checks
 * and retries that are due. With `read_back`, every control is checked that can be read without
 * interrupting a quiet CPU.
 */
void tuner_apply(struct tuner *tuner, const struct plan *plan, bool read_back, int64_t now_ms);

/* Reads those controls. True only if tuner_apply() with `read_back` would find nothing to do. */
bool tuner_no_drift(struct tuner *tuner);

/* Takes the events of `inotify_fd`. Each control that another process has written becomes due. */
void tuner_notice_writes(struct tuner *tuner, int64_t now_ms);

/* Finds the planned values that another setting overrides. Returns whether that has changed. */
bool tuner_find_overrides(struct tuner *tuner, const struct plan *plan);

/*
 * Writes only what plan_narrow() has moved in a plan that was applied before. Returns false, with
 * nothing done, unless every moved value follows load and needs no journalling. It also returns
 * false if ranges have changed and nothing has moved, since no read-back would then report them.
 */
bool tuner_step(struct tuner *tuner, const struct plan *plan, int64_t now_ms);

/* NULL for a control that is not in the journal. */
struct managed_control *tuner_find(const struct tuner *tuner, enum control_kind kind, uint32_t unit,
                                   uint32_t index);

/* When tuner_apply() next has a check or a retry to do. */
int64_t tuner_due_ms(const struct tuner *tuner);

/* Adds the outcome, control, overridden, counters and problem rows. */
void tuner_report(const struct tuner *tuner, const struct plan *plan, struct rows *out);

/* Adds a problem for each value that tuner_find_overrides() found; tuner_report() does so too. */
void tuner_report_overrides(const struct tuner *tuner, const struct plan *plan, struct rows *out);

/* After tuner_apply(): adds a problem for each missed pod whose CPUs were found untuned. */
void tuner_report_late_pods(struct tuner *tuner, const struct plan *plan, struct rows *out);

/* How many controls are not yet as the plan has them, leaving out those that have to wait. */
size_t tuner_unfinished(const struct tuner *tuner);
