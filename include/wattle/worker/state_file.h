/* A worker's last good input, kept in the state directory so that it outlives a restart. */
#pragma once

#include "wattle/base/ratelimit.h"
#include "wattle/worker/worker.h"

struct state_file {
    json_t *entries; /* an object */
    int64_t save_at_ms;
    struct ratelimit ratelimit;
    bool failing;
    bool unread; /* the file could not be read, and has yet to be quarantined */
};

/* Limits writes to the disk during a burst of changes. */
#define STATE_FILE_RATELIMIT ((struct ratelimit){ .spacing_us = 2000000, .burst = 6 })

/* Replaces a file in one step. `number` is as for BROKER_STATE_OPEN. */
int state_file_write(const struct worker *worker, uint32_t number, const char *text);

/* While `*unread`, renames the file so that nothing is stored over it, and then clears the flag. */
int state_file_quarantine(const struct worker *worker, uint32_t number, bool *unread);

/*
 * Loads what any replica stored. A file that is damaged or from a later release is reported and
 * quarantined. If descriptors or memory are short, the worker exits, to be started again.
 */
void state_file_load(struct state_file *state_file, const struct worker *worker);

/* Steals `entries`, and schedules a save if they differ. */
void state_file_replace(struct state_file *state_file, json_t *entries);

/* Saves if that is due, or if the agent is stopping. */
void state_file_flush(struct state_file *state_file, const struct worker *worker);

/* Saves whatever has changed, for a worker that must not act before it has. False if it cannot. */
bool state_file_flush_now(struct state_file *state_file, const struct worker *worker);
