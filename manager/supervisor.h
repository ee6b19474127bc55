/* The supervisor's state, shared by its parts. It parses no outside input and starts no thread. */
#pragma once

#include <sys/types.h>

#include "daemon.h"

enum { MAX_CREDENTIALS = 5 }; /* a kubeconfig, and the four files that it can name */

struct child {
    const struct worker_spec *spec;
    unsigned replica, replicas;
    struct bus_sockets sockets;
    int listener_fd;
    bool has_leftovers; /* of an earlier run, which it must get the chance to clean up */

    pid_t pid; /* 0 while it is down */
    int channel_fd;
    unsigned crashes, silent_checks;
    uint64_t beats;
    int64_t started_ms, start_at_ms;

    char *credentials[MAX_CREDENTIALS];
    bool sealed;
};

struct supervisor {
    const struct daemon *daemon;
    const struct options *options;
    struct table table;
    struct child children[MAX_MEMBERS]; /* by member; the first is unused */
    int lock_fd, table_fd, state_fd;
};

/* run_dir.c */

/* Takes the agent's lock. Returns its descriptor, or -EWOULDBLOCK if an agent has it. */
int run_dir_lock(const char *run_dir, struct error *err);

/* Whether an agent is running there. */
bool run_dir_in_use(const char *run_dir);

/* Takes the lock (or fails with -EWOULDBLOCK), empties the table and enters the bus's directory. */
int run_dir_open(struct supervisor *supervisor, struct error *err);

/* spawn.c */
int spawn(struct supervisor *supervisor, unsigned member, struct error *err);

/* broker.c */
int broker_listen(const char *address, struct error *err);
void broker_serve(struct supervisor *supervisor, struct child *child);
void broker_forget(struct child *child);

/* What a worker has stored in the state directory. */
bool broker_has_memory(const struct supervisor *supervisor, const struct worker_spec *spec);
void broker_erase_memory(const struct supervisor *supervisor, const struct worker_spec *spec);

/* features.c */

/* Publishes which features are on, and ends the workers of the others. True if any changed. */
bool features_update(struct supervisor *supervisor);
