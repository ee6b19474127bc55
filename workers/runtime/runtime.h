/* The state of the `runtime` worker, shared by runtime.c and goals.c. */
#pragma once

#include "updater.h"
#include "wattle/worker/state_file.h"

enum task {
    TASK_NONE,
    TASK_PIN,
    TASK_UNDO,
    TASK_SAVE_STATE, /* pinning waits until "pinned" can be written to the state file */
};

struct runtime {
    struct worker *worker;
    struct updater updater;
    enum task task;
    struct cpus online;
    uint32_t nri_synchronizations;

    struct state_file state_file;
    bool pinned, beside_kubelet;
    json_t *waiting;
    struct cpus was_offline;

    struct grpc_peer listing;
    bool listed;         /* the last listing succeeded */
    bool inputs_changed; /* since the last listing began */
    int64_t pods_changed_ms, due_ms;
    unsigned failures; /* consecutive failures to list or to save the state */
    struct error failure;
};

void goals_load_state(struct runtime *self);

/* Chooses the task, and sets each container's goal. */
void goals_update(struct runtime *self);

/* Ends pinning once every container has all the CPUs it can take. Returns true on a change. */
bool goals_advance_undo(struct runtime *self);

bool goals_undo_is_pending(const struct runtime *self);
