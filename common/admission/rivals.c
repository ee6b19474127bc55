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
static void enter(struct contest *contest, const struct object *object)
{
    json_t *selector = json_at(object->spec, "nodeSelector");

    if (!placement_is_in(object, contest->world->options->namespace) ||
        json_is_string(json_at(object->json, "metadata.deletionTimestamp")))
        return;
    if (object->kind == KIND_WORKLOAD)
        enter_workload(contest, object);
    else if (selector)
        contest_enter(contest, object->name, "spec.nodeSelector", selector, "");
}

/* The stored objects of a kind, with `newcomer`, unless that is NULL, in place of its namesake. */
static struct contest contest_of_kind(const struct world *world, enum kind kind,
                                      const struct object *newcomer)
{
    struct contest contest = { world, .plural = rival_plurals[kind], .pairwise = true };

    if (!contest.plural)
        return contest;
    OBJECT_EACH (&world->objects, kind, object)
        if (!newcomer || !text_equal(object->name, newcomer->name))
            enter(&contest, object);
    if (newcomer) {
        contest.settled = contest.count;
        enter(&contest, newcomer);
    }
    return contest;
}

/* `by_setting` is from strategies_by_setting(). */
static struct contest contest_for_setting(const struct world *world, const json_t *by_setting,
                                          const char *setting)
{
    struct contest contest = { world, .setting = setting, .pairwise = true };

    contest_enter_strategies(&contest, json_object_get(by_setting, setting), STRATEGIES);
    return contest;
}

void admit_strategies(const struct world *world, const struct object *config,
                      const struct object *old, json_t *findings)
{
    AUTO_JSON json_t *by_setting = strategies_by_setting(config);
    AUTO_JSON json_t *old_by_setting = strategies_by_setting(old);
    const char *setting;
    json_t *unused;

    json_object_foreach (by_setting, setting, unused) {
        AUTO_CONTEST struct contest now = contest_for_setting(world, by_setting, setting);
        AUTO_CONTEST struct contest before = contest_for_setting(world, old_by_setting, setting);
        contest_judge_edit(&now, old ? &before : NULL, findings);
    }
}

void admit_among_rivals(const struct world *world, enum kind kind, const struct object *newcomer,
                        const struct object *old, json_t *findings)
{
    AUTO_CONTEST struct contest now = contest_of_kind(world, kind, newcomer);
    AUTO_CONTEST struct contest before =
        old ? contest_of_kind(world, kind, old) : (struct contest){ 0 };

    if (now.count - now.settled > MAX_STRATEGIES)
        json_object_set_new(finding_warn(findings, "", "over %d %s are too many to compare",
                                         MAX_STRATEGIES, now.plural),
                            "object", json_string(now.contenders[MAX_STRATEGIES].name));
    else if (now.count > now.settled)
        contest_judge_edit(&now, old ? &before : NULL, findings);
}

void admit_node_for_policy(const struct world *world, const struct object *node,
                           const struct object *old, json_t *findings)
{
    AUTO_JSON json_t *by_setting =
        strategies_by_setting(config_in_force(&world->objects, world->options->namespace));
    const char *setting;
    json_t *unused;

    json_object_foreach (by_setting, setting, unused) {
        AUTO_CONTEST struct contest contest = contest_for_setting(world, by_setting, setting);
        contest.plural = "the PowerConfig's strategies";
        contest_judge_node(&contest, node, old, findings);
    }
    for (enum kind kind = 0; kind < POLICY_KINDS; kind++) {
        AUTO_CONTEST struct contest contest = contest_of_kind(world, kind, NULL);
        contest_judge_node(&contest, node, old, findings);
    }

    /* What is under review is the node, and not the object whose selector matches it. */
    JSON_EACH (findings, finding)
        json_object_set_new(finding, "field", json_string("metadata.labels"));
}
