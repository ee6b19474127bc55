/* The operator's `deploy` worker: everything that exists because of the PowerConfig. */
#pragma once

#include "wattle/worker/reconcile.h"
#include "wattle/worker/request.h"

/* The generated objects of one kind that should exist. */
struct generated {
    enum kind kind;
    json_t *wanted;

    /* Whether an object that has a wanted name may be changed, or else adopted from KPM. */
    bool (*is_ours)(const struct object *object, const struct rows *in);

    /* Whether an object that is not wanted may be deleted. */
    bool (*may_delete)(const struct object *object, const struct rows *in);

    /* The fields of the spec that the operator enforces; NULL for all of them. */
    const char *const *spec_fields;
};

void generated_want(struct generated *set, json_t *object);

/* Creates, adopts, patches and deletes objects to match the set. Frees `set->wanted`. */
void generated_reconcile(struct pass *pass, struct generated *set);

/* Removes LABEL_GENERATED, which hides an object from agents, from workloads that a user edited. */
void generated_hand_over(struct pass *pass);

void deploy_daemon_set(struct pass *pass, const struct object *config);

/* `power_nodes` holds the selected nodes' PowerNodes, by name. */
void deploy_workloads(struct pass *pass, json_t *power_nodes);
void deploy_cron_jobs(struct pass *pass, json_t *power_nodes);

/* Reads the DaemonSet's manifest, if the operator has been given one, for `pass->start_data`. */
int deploy_start(struct worker *worker, json_t **template, struct error *err);
