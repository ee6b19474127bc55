/* A node for input to act on, and what must hold of the outcome whatever that input was. */
#pragma once

#include "fuzz.h"
#include "manager/daemon.h"
#include "wattle/plan/plan.h"

#define AUTO_PLAN __attribute__((cleanup(plan_free)))

enum { SCENARIO_NOW_S = 1700000000 };

/* Of node `here`, with a cluster. */
extern const struct options scenario_options;

/*
 * Appends the rows of these types: a machine of 8 CPUs that differ in every way they can, a policy
 * that uses every kind of object, and a pod that holds CPUs 4 and 5.
 */
void scenario_add(struct rows *rows, row_mask types);

/* Zones 0 and 3 have 8 CPUs each, two to a core, and zone 4 has only memory. */
const struct layout *scenario_layout(void);

struct watch;

/* Appends what `api` would publish of a watch. */
void scenario_encode_watch(struct watch *watch, struct buffer *out);

/* Rows of these types would be accepted by their readers. */
void require_publishable(const struct rows *rows, row_mask types);

/* Runs a daemon's reconcilers, whose output must be publishable. `last_good` may be NULL. */
void scenario_reconcile(const struct daemon *daemon, struct rows *rows, json_t *last_good);

/* The plan for this intent writes only what the scenario's machine has and can take. */
void require_safe_plan(const struct rows *intent, struct plan *out);

/* From objects to the plan, and on to the requests that report it. */
void scenario_run_agent(struct rows *rows, json_t *last_good);
