/*
 * A reconciler is a function from rows to rows. It sees all of its inputs on every pass, keeps
 * no state and does no I/O, so the daemons, `wattle plan` and the tests run it alike.
 */
#pragma once

#include "wattle/model/model.h"
#include "wattle/worker/worker.h"

struct pass {
    const struct options *options;
    const struct rows *in;
    struct rows *out;
    int64_t now_s;
    int64_t again_at_s; /* 0 for never */
    unsigned demand;    /* the features that the output calls for */
    unsigned replica, replicas;
    json_t *start_data;                 /* from the spec's `start`, or NULL */
    json_t *last_good, *next_last_good; /* for pass_accept() */
};

/* Whether this replica is responsible for a key, or for what concerns the node as a whole. */
bool pass_owns(const struct pass *pass, const char *key);
bool pass_owns_node(const struct pass *pass);

/* Asks for another pass at that time, for an answer that will change by itself. */
void pass_again_at(struct pass *pass, int64_t time_s);

/* The labels of the agent's Node; NULL if it has none or does not exist. */
const json_t *pass_node_labels(const struct pass *pass);

enum acceptance {
    NOT_FOR_THIS_NODE,
    ACCEPTED,
};

/* Decodes a spec into `out` and checks it against the node. Returns one of those, or an error. */
typedef int validate_fn(const struct pass *pass, const struct object *object, void *out,
                        struct decoder *decoder);

/*
 * Validates an object, and returns whether `out` now holds a spec to act on. A bad spec is
 * reported, and the object's last good one takes its place. `nodePercent` is seen to here.
 */
bool pass_accept(struct pass *pass, const struct object *object, validate_fn *validate, void *out);

/* The origin of an object that pass_accept() has taken, with the priority of the spec in force. */
struct origin pass_origin(const struct pass *pass, const struct object *object);

/*
 * Checks a power limit against the node's packages, and returns whether `limit` is now one to act
 * on. A refused one is reported as the field below `path`, and the last good one for `key` takes
 * its place.
 */
bool pass_accept_power_limit(struct pass *pass, const char *key, const char *path,
                             struct power_limit_row *limit);

/* Store and load a last good limit. A pass that calls neither for a key forgets that limit. */
void pass_store_power_limit(struct pass *pass, const char *key,
                            const struct power_limit_row *limit);
bool pass_load_power_limit(struct pass *pass, const char *key, struct power_limit_row *limit);

/* Reports an object that is past a limit, without validating it. */
void pass_refuse(struct pass *pass, const struct origin *origin, const char *message);

/* For CStates, Uncore and TimeOfDay: named after the node, or selecting it. */
bool pass_is_addressed(const struct pass *pass, const struct object *object, json_t *selector);

/* An accepted object of such a kind. */
struct candidate {
    struct object object; /* with the spec that is in force; it holds no reference */
    struct origin origin;
    bool is_named_after_node;
};

/*
 * Accepts the objects of such a kind, and returns a new array of them, strongest first: by
 * priority, then the one named after the node, then by age. `scratch` has room for a decoded spec.
 */
struct candidate *pass_candidates(struct pass *pass, enum kind kind, validate_fn *validate,
                                  void *scratch, size_t *count);

/*
 * Reports an object that is not in force, unless the reason is that `winner` has a higher
 * priority.
 */
void pass_report_loser(struct pass *pass, const struct candidate *loser,
                       const struct candidate *winner);

/* Decodes the strongest candidate's spec into `out`, and reports the others. NULL without any. */
const struct object *pass_choose(struct pass *pass, enum kind kind, validate_fn *validate,
                                 void *out);

/* Reports the CPUs in `cpus` that this machine does not have. */
void pass_report_absent_cpus(struct pass *pass, const struct origin *origin, const char *field,
                             const struct cpus *cpus);

/* The loop of a worker whose spec has `reconcile`. */
int reconcile_main(struct worker *worker, struct error *err);
