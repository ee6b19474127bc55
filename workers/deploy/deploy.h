/* The operator's `deploy` worker: everything that exists because of the PowerConfig. */
#pragma once

#include "wattle/worker/reconcile.h"
#include "wattle/worker/request.h"

/* The objects of one kind that should exist, by name, set against those that do. */
struct generated {
    enum kind kind;
    json_t *wanted;

    /* Whether an object that has a wanted name may be changed, or else adopted from KPM. */
    bool (*is_ours)(const struct object *object, const struct rows *in);

    /* Whether one that is not wanted may be deleted. */
    bool (*is_disposable)(const struct object *object, const struct rows *in);

    /* The fields of the spec to keep as wanted; NULL for all of them. */
    const char *const *spec_fields;
};

void generated_want(struct generated *set, json_t *object);

/* Creates, adopts, corrects and deletes. Frees `set->wanted`. */
void generated_reconcile(struct pass *pass, struct generated *set);

/* Takes the label that hides it from the agents off each listing that a user has made theirs. */
void generated_hand_over(struct pass *pass);

void deploy_daemon_set(struct pass *pass, const struct object *config);

/* `power_nodes` holds those of the selected nodes, by name. */
void deploy_workloads(struct pass *pass, json_t *power_nodes);
void deploy_cron_jobs(struct pass *pass, json_t *power_nodes);

/* Reads the DaemonSet's manifest, if the operator has been given one, for `pass->start_data`. */
int deploy_start(struct worker *worker, json_t **template, struct error *err);
