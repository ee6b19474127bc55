/* Wattle's objects that compete for a node: strategies, and the kinds of which it follows one. */
#include "contest.h"
#include "wattle/model.h"
#include "wattle/placement.h"

static const char *const rival_plurals[POLICY_KINDS] = {
    [KIND_WORKLOAD] = "shared workloads",
    [KIND_CSTATES] = "CStates",
    [KIND_UNCORE] = "Uncores",
    [KIND_TIME_OF_DAY] = "TimeOfDays",
};

static void enter_workload(struct contest *contest, const struct object *workload)
{
    const char *node = placement_named_node(workload).name;
    AUTO_JSON json_t *selector = placement_selector(workload);
    const char *field = selector ? "spec.powerNodeSelector" : "spec.workloadNodes.name";

    if (!json_is_true(json_at(workload->spec, "allCores")) || workload_is_generated(workload))
        return;
    /* So that two claims on a node are found before it has joined. */
    if (!selector)
        selector = json_pack("{s{ss}}", "matchLabels", HOSTNAME_LABEL, node);
    contest_enter(contest, workload->name, field, selector, node);
}

/* One that is named after a node overrides those that select it, and is no rival of theirs. */
static void enter(struct contest *contest, const struct world *world, const struct object *object)
{
    json_t *selector = json_at(object->spec, "nodeSelector");

    if (!placement_is_in(object, world->options->namespace) ||
        json_is_string(json_at(object->json, "metadata.deletionTimestamp")))
        return;
    if (object->kind == KIND_WORKLOAD)
        enter_workload(contest, object);
    else if (selector)
        contest_enter(contest, object->name, "spec.nodeSelector", selector, "");
}

void admit_among_rivals(const struct world *world, enum kind kind, const struct object *newcomer,
                        json_t *findings)
{
    AUTO_CONTEST struct contest contest = { .plural = rival_plurals[kind], .arrive_singly = true };

    if (!contest.plural)
        return;
    OBJECT_EACH (&world->objects, kind, object)
        if (!newcomer || !text_equal(object->name, newcomer->name))
            enter(&contest, world, object);
    if (newcomer) {
        contest.settled = contest.count;
        enter(&contest, world, newcomer);
    }
    if (contest.count - contest.settled > MAX_STRATEGIES)
        json_object_set_new(finding_warn(findings, "", "over %d %s are too many to compare",
                                         MAX_STRATEGIES, contest.plural),
                            "object", json_string(contest.contenders[MAX_STRATEGIES].name));
    else if (contest.count > contest.settled)
        contest_judge(&contest, world, findings, findings);
}

void admit_node_for_policy(const struct world *world, const struct object *node,
                           const struct object *old, json_t *findings)
{
    const struct object *config = config_in_force(&world->objects, world->options->namespace);
    AUTO_CONTEST struct contest strategies = { 0 };

    contest_enter_strategies(&strategies, config ? json_at(config->spec, "nodeStrategies") : NULL,
                             STRATEGIES);
    strategies.plural = "the PowerConfig's strategies";
    contest_judge_node(&strategies, node, old, findings);

    for (enum kind kind = 0; kind < POLICY_KINDS; kind++) {
        AUTO_CONTEST struct contest contest = { .plural = rival_plurals[kind] };
        if (!contest.plural)
            continue;
        OBJECT_EACH (&world->objects, kind, object)
            enter(&contest, world, object);
        contest_judge_node(&contest, node, old, findings);
    }

    /* What is under review is the node, and not the object whose selector matches it. */
    JSON_EACH (findings, finding)
        json_object_set_new(finding, "field", json_string("metadata.labels"));
}
