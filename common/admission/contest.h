/* Selectors of which a node may match only one: a list of strategies, or objects of one kind. */
#pragma once

#include "wattle/admission.h"

#define STRATEGIES "spec.nodeStrategies" /* of a PowerConfig */

enum { MAX_STRATEGIES = 8192 }; /* in one list: each is compared with all the others */

struct contender {
    const char *name; /* may be empty */
    char *field;      /* to change, if it clashes with an earlier one */
    json_t *selector; /* NULL if it is not valid */
    const char *node; /* which it claims whatever the labels; may be empty */
};

struct contest {
    const char *plural;  /* what messages call the contenders */
    const char *slo_key; /* if set, an error also gets Koordinator's denial for this key */
    bool arrive_singly;  /* then no third one may bear on two, or their order would matter */
    struct contender *contenders;
    size_t count, capacity;
    size_t settled; /* so many at the front are not checked against each other */
};

#define AUTO_CONTEST __attribute__((cleanup(contest_free)))

/* Copies `field`, and takes a reference to the selector. */
void contest_enter(struct contest *contest, const char *name, const char *field, json_t *selector,
                   const char *node);
void contest_free(struct contest *contest);

/*
 * An overlap that probing finds is an error in `findings`, and one on an existing node is an error
 * in `node_findings`. Any other is a warning. Each has the later contender's name as `object`.
 */
void contest_judge(const struct contest *contest, const struct world *world, json_t *findings,
                   json_t *node_findings);

/* Two that claim the node are an error, unless all its claimants claimed `old`, if there is one. */
void contest_judge_node(const struct contest *contest, const struct object *node,
                        const struct object *old, json_t *findings);

/* clash.c: the findings, from the indexes of two or more contenders in ascending order. */
struct clash {
    const struct contest *contest;
    size_t *members;
    size_t count;
};

void clash_on_labels(const struct clash *clash, json_t *labels, json_t *findings);
void clash_on_node(const struct clash *clash, const char *node, json_t *findings);
void clash_is_possible(const struct clash *clash, json_t *labels, json_t *findings);

/* strategies.c: lists of {name, nodeSelector}, at the path `field`. */
void contest_enter_strategies(struct contest *contest, json_t *strategies, const char *field);
void strategies_check_count(json_t *strategies, const char *field, json_t *findings);
void strategy_check_selector(json_t *selector, const char *field, json_t *findings);
void strategies_check_names(json_t *strategies, const char *field, json_t *findings);
