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
    bool has_leftovers; /* of an earlier run, which it must get the chance to clean up */
    bool must_withdraw; /* its feature has gone off, and its rows are still there */

    pid_t pid; /* 0 while it is down */
    int channel_fd;
    unsigned crashes, silent_checks;
    uint64_t heartbeats;
    uint64_t
        inherited_heartbeats; /* at its start: until it beats, the pulse is its predecessor's */
    bool stopped;             /* by a signal */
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
};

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

/* broker.c */
void broker_serve(struct supervisor *supervisor, struct child *child);
void broker_forget(struct child *child);

/* storage.c: the workers' files in the state directory, and the checkpoint. */
int storage_serve(const struct supervisor *supervisor, const struct child *child,
                  const struct broker_request *request);
bool storage_has(const struct supervisor *supervisor, const struct worker_spec *spec);
void storage_erase(const struct supervisor *supervisor, const struct worker_spec *spec);

/* broker_advisor.c */
int broker_serve_advisor(const struct options *options, const struct broker_request *request);

/* features.c */

/* Publishes which features are on, and ends the workers of the others. True if any changed. */
bool features_update(struct supervisor *supervisor);
