/* The agent and the operator: one supervisor, two tables of workers. */
#pragma once

#include "wattle/worker/worker.h"

struct daemon {
    const char *name;
    const struct worker_spec *workers;
    size_t worker_count;
    size_t document_bytes; /* the most that all objects of one kind may take */
    bool tunes_node;
};

extern const struct daemon agent_daemon, operator_daemon;

/* Where a worker that may serve is to listen; NULL if it is switched off. */
const char *daemon_address(const struct worker_spec *spec, const struct options *options);

/* Reads --workers into `replicas`, which has an entry for each of the daemon's workers. */
int daemon_select(const struct daemon *daemon, const struct options *options, unsigned *replicas,
                  struct error *err);

/* Runs the agent's reconcilers once, in this process, adding their rows to `rows`. */
void daemon_reconcile_once(const struct options *options, struct rows *rows, int64_t now_s);

/* Runs until a signal stops it. Returns the exit status. */
int supervise(const struct daemon *daemon, const struct options *options);
