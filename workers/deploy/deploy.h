/* The operator's `deploy` worker: everything that exists because of the PowerConfig. */
#pragma once

#include "wattle/worker/reconcile.h"
#include "wattle/worker/request.h"

/* The generated objects of one kind. */
struct generated {
    enum kind kind;

    /* Whether an object that has a wanted name may be changed, or else adopted from KPM. */
    bool (*is_ours)(const struct object *object, const struct rows *in);

    /* Whether an object that is not wanted may be deleted. */
    bool (*may_delete)(const struct object *object, const struct rows *in);

    /* The fields of the spec that the operator enforces; NULL for all of them. */
    const char *const *spec_fields;

    /* Private to generated.c */
    struct pass *pass;
    json_t *names; /* the index of each object that exists, or true once that name is wanted */
};

/* Name each object that should exist between these two calls. The second deletes the others. */
void generated_begin(struct generated *set, struct pass *pass);
void generated_end(struct generated *set);

/* Creates, adopts or patches an object, and steals it. Returns the one that exists now, or NULL. */
const struct object *generated_want(struct generated *set, json_t *object);

/* Removes LABEL_GENERATED, which hides an object from agents, from workloads that a user edited. */
void generated_hand_over(struct pass *pass);

void deploy_daemon_set(struct pass *pass, const struct object *config);

/* `power_nodes` holds the selected nodes' PowerNodes, by name. */
void deploy_workloads(struct pass *pass, json_t *power_nodes);
void deploy_cron_jobs(struct pass *pass, json_t *power_nodes);

/* Reads the DaemonSet's manifest, if the operator has been given one, for `pass->start_data`. */
int deploy_start(struct worker *worker, json_t **template, struct error *err);
