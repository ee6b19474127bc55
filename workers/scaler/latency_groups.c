/* Keeps a group for each of the plan's goals, with the pods that run on its CPUs. */
#include <stdlib.h>

#include "latency.h"
#include "wattle/model/pod.h"

enum { RESTART_WARNING_MS = 5000 }; /* long enough for its Event to be sent */

static void free_group(struct latency *latency, struct latency_group *group)
{
    for (size_t i = 0; i < group->pod_count; i++) {
        if (!group->pods[i])
            continue;
        scrape_close(&latency->scraper, &group->pods[i]->scrape);
        json_decref(group->pods[i]->object.json);
        free(group->pods[i]);
    }
    free((void *)group->pods);
    free(group);
}

/* A pod pool is the same group whichever CPUs it has. A pod may have several containers. */
static bool is_same_goal(const struct latency_goal_row *a, const struct latency_goal_row *b)
{
    const struct latency_target *first = &a->target, *second = &b->target;

    return text_equal(a->owner.uid, b->owner.uid) && origin_same(&a->owner, &b->owner) &&
           (a->owner.kind != KIND_POD || cpus_equal(&a->cpus, &b->cpus)) &&
           a->min_khz == b->min_khz && a->max_khz == b->max_khz &&
           first->quantile == second->quantile && first->target_us == second->target_us &&
           first->sample_ms == second->sample_ms && first->observe_only == second->observe_only &&
           memcmp(&first->endpoint, &second->endpoint, sizeof first->endpoint) == 0;
}

/* Moves the goal's group out of the old list, or makes one. */
static struct latency_group *take_group(struct latency *latency,
                                        const struct latency_goal_row *goal)
{
    struct latency_group *group = NULL;

    for (size_t i = 0; !group && i < latency->group_count; i++) {
        if (latency->groups[i] && is_same_goal(&latency->groups[i]->goal, goal)) {
            group = latency->groups[i];
            latency->groups[i] = NULL;
        }
    }
    if (!group) {
        group = xcalloc(1, sizeof *group);
        group->ceiling_khz = goal->max_khz;
    }

    /* Nothing that was learnt about the load holds for another number of CPUs. */
    if (!cpus_equal(&group->goal.cpus, &goal->cpus))
        group->busy_at_us = 0;
    PODS_EACH (group, pod) {
        if (cpus_count(&group->goal.cpus) == cpus_count(&goal->cpus))
            break;
        pod->law = (struct latency_law){ 0 };
        if (cpus_count(&goal->cpus) < cpus_count(&group->goal.cpus))
            pod->wanted_khz = goal->max_khz;
    }
    group->goal = *goal;
    return group;
}

static struct latency_pod *new_pod(const struct latency *latency, const struct object *object)
{
    struct latency_pod *pod = xcalloc(1, sizeof *pod);

    pod->origin = origin_of(object);
    if (latency->was_restarted) {
        warning_set(latency->scaler, &pod->warning, "NoLatencySignal",
                    "the agent's worker `scaler` died or stalled, so the pod's CPUs went to the "
                    "profile's max; the agent's log says more",
                    monotonic_ms());
        pod->warning.frozen_until_ms = monotonic_ms() + RESTART_WARNING_MS;
    }
    return pod;
}

/* Moves the object's pod out of `earlier`, or makes one. */
static struct latency_pod *take_pod(const struct latency *latency, struct latency_group *earlier,
                                    const struct object *object)
{
    struct latency_pod *pod = NULL;

    for (size_t i = 0; !pod && i < earlier->pod_count; i++) {
        if (earlier->pods[i] && text_equal(earlier->pods[i]->origin.uid, object->uid)) {
            pod = earlier->pods[i];
            earlier->pods[i] = NULL;
        }
    }
    if (!pod)
        pod = new_pod(latency, object);
    json_incref(object->json);
    json_decref(pod->object.json);
    pod->object = *object;
    return pod;
}

static bool runs_on(const struct rows *view, const struct latency_goal_row *goal,
                    const struct object *pod)
{
    if (goal->owner.kind == KIND_POD)
        return text_equal(pod->uid, goal->owner.uid);

    const struct pin_row *pin = pod_pin(view, pod_local_uid(pod->json), "");
    const struct pod_pool_row *pool =
        pin && pin->pod_pool ? ROW_AT(view, pod_pool, pin->pod_pool - 1) : NULL;
    return pool && text_equal(pool->workload, goal->owner.name);
}

/* `*room` is how many more pods can be scraped. */
static void update_pods(struct latency *latency, struct latency_group *group,
                        const struct rows *view, size_t *room)
{
    struct latency_group *earlier = xcalloc(1, sizeof *earlier);
    struct buffer pods = { 0 };

    earlier->pods = group->pods;
    earlier->pod_count = group->pod_count;
    group->has_too_many_pods = false;
    OBJECT_EACH (view, group->goal.owner.kind == KIND_POD ? KIND_POD : KIND_NODE_POD, object) {
        if (!runs_on(view, &group->goal, object))
            continue;
        group->has_too_many_pods = *room == 0;
        if (group->has_too_many_pods)
            break;
        struct latency_pod *pod = take_pod(latency, earlier, object);
        buffer_add(&pods, (const void *)&pod, sizeof(struct latency_pod *));
        --*room;
    }
    group->pods = (struct latency_pod **)pods.data;
    group->pod_count = pods.length / sizeof(struct latency_pod *);
    free_group(latency, earlier);
}

void latency_follow_plan(struct latency *latency, const struct rows *view)
{
    size_t count = ROW_COUNT(view, latency_goal), room = MAX_SCRAPED_PODS;
    struct latency_group **groups = xcalloc(count, sizeof(struct latency_group *));

    for (size_t i = 0; i < count; i++) {
        groups[i] = take_group(latency, ROW_AT(view, latency_goal, i));
        update_pods(latency, groups[i], view, &room);
    }
    for (size_t i = 0; i < latency->group_count; i++)
        if (latency->groups[i])
            free_group(latency, latency->groups[i]);
    free((void *)latency->groups);
    latency->groups = groups;
    latency->group_count = count;
    latency->was_restarted = false;
    latency->report_due = true;
}
