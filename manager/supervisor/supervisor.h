/* The supervisor's state, shared by its parts. It parses no outside input and starts no thread. */
#pragma once

#include <sys/types.h>

#include "manager/daemon.h"
#include "wattle/worker/broker.h"

enum {
    MAX_CREDENTIALS = 5,     /* a kubeconfig, and the four files that it can name */
    NO_DESCRIPTOR = INT_MAX, /* success, for an item of the broker that has none */
};

struct child {
    const struct worker_spec *spec;
    unsigned replica, replicas;
    struct bus_sockets sockets;
    int listener_fd;
    bool has_leftovers; /* it has a state file from an earlier run, and must run to clean up */
    bool must_withdraw; /* its feature has gone off, and its rows are still in the table */

    pid_t pid; /* 0 while it is down */
    int channel_fd;
    unsigned crashes, silent_checks;
    uint64_t heartbeats;           /* as of the last check */
    uint64_t inherited_heartbeats; /* at its start: until they grow, the status is an older one's */
    bool stopped;                  /* by a signal */
    int64_t started_ms, start_at_ms;

    char *credentials[MAX_CREDENTIALS];
    bool sealed;
};

struct supervisor {
    const struct daemon *daemon;
    const struct options *options;
    struct table table;
    struct child children[MAX_MEMBERS]; /* by member; the first is unused */
    int lock_fd, shared_lock_fd;        /* the second is --locking-file, if that is another file */
    int table_fd, state_fd, checkpoint_fd;
    unsigned features_seen; /* all that have been on in this run */
    bool misconfigured;     /* a worker has found that the daemon cannot go on */
};

#define CHILDREN(supervisor, member) \
    for (unsigned member = SUPERVISOR + 1; (member) < (supervisor)->table.member_count; (member)++)

/* children.c */

/* Starts the workers that are due, and returns when the next one is. */
int64_t children_start(struct supervisor *supervisor);
void children_reap(struct supervisor *supervisor);

/* Send one worker, or each, the signal that stands in for an event on the bus. */
void child_wake(const struct supervisor *supervisor, unsigned member);
void children_wake(const struct supervisor *supervisor);

/*
 * The watchdog, to be called every HEARTBEAT_MS. It wakes a worker that has missed an event, and
 * kills one that has work and makes no progress. A worker with nothing to do need not wake for it.
 */
void children_check_progress(struct supervisor *supervisor);
bool child_is_crash_looping(const struct child *child);

/* run_dir.c */

/* mkdir -p, and open. Parents get the usual mode. */
int make_directory(const char *path, mode_t mode, struct error *err);

/* Takes the agent's lock. Returns its descriptor, or -EWOULDBLOCK if an agent has it. */
int run_dir_lock(const char *run_dir, struct error *err);

/* Whether an agent is running there. */
bool run_dir_in_use(const char *run_dir);

/* Takes the lock (or fails with -EWOULDBLOCK), empties the table and enters the bus's directory. */
int run_dir_open(struct supervisor *supervisor, struct error *err);

/* spawn.c */
int spawn(struct supervisor *supervisor, unsigned member, struct error *err);

/* listener.c */
int listener_open(const char *address, struct error *err);

/* features.c */

/* Publishes which features are on, and ends the workers of the others. True if any changed. */
bool features_update(struct supervisor *supervisor);
