/*
 * Sends the updates that bring containers to their goals. Pods take turns, each with one call at a
 * time, and each call has its own connection. So a pod with many containers, or one on which the
 * runtime hangs, delays no other pod.
 */
#pragma once

#include "containers.h"
#include "wattle/client/grpc.h"

#define RUNTIME_SERVICE "/runtime.v1.RuntimeService/"

enum {
    MAX_UPDATES = 24, /* under way at once */
    CALL_TIMEOUT_MS = 2500,
};

/* Starts out zeroed, except that the caller sets up each update's `call`. */
struct updater {
    struct containers containers;
    bool is_queued;    /* the runtime carries out one update at a time, as it does with NRI */
    size_t next_index; /* the container at which updater_send() resumes */
    struct update {
        struct grpc_peer call;
        char *pod_uid, *id;
        json_t *cpu_list;
        bool slow;
    } updates[MAX_UPDATES];
};

/* Handles the replies that have arrived. */
void updater_collect(struct updater *updater);

/* Starts the updates that are due and have room. Returns when to call it again. */
int64_t updater_send(struct updater *updater);

/* Whether an update is under way that can be expected to end soon. */
bool updater_is_busy(const struct updater *updater);

/* Fills `fds` and returns their count. Lowers `*deadline_ms` to the earliest timeout. */
size_t updater_pollfds(const struct updater *updater, struct pollfd fds[MAX_UPDATES],
                       int64_t *deadline_ms);
