/* Settles the claims: each online CPU goes to the strongest claim that can have it. */
#include <stdlib.h>

#include "planner.h"
#include "wattle/model/qos.h"

static int compare_claims(const void *a, const void *b)
{
    const struct claim_row *first = *(const struct claim_row *const *)a;
    const struct claim_row *second = *(const struct claim_row *const *)b;

    /* If two pods seem to hold one CPU, the kubelet has passed it from the older to the newer. */
    int age = origin_compare(&first->origin, &second->origin);
    int order = COMPARE(first->kind, second->kind);
    order = order ? order : COMPARE(second->origin.priority, first->origin.priority);
    order = order ? order : first->kind == CLAIM_CONTAINER ? -age : age;
    order = order ? order : COMPARE(second->runs_once, first->runs_once);
    order = order ? order : strcmp(first->container, second->container);
    return order ? order : COMPARE(cpus_next(&first->cpus, 0), cpus_next(&second->cpus, 0));
}

static const struct profile_row *find_or_report(struct planner *planner, const char *name,
                                                const struct origin *requester,
                                                const char *container)
{
    const struct profile_row *profile = planner_profile(planner, name);

    if (!profile && *name) {
        struct problem_row *problem =
            problem_add(&planner->plan->rows, requester, SEVERITY_ERROR,
                        "%s%s%sprofile %s does not exist, or cannot be used on this node",
                        *container ? "container " : "", container, *container ? ": " : "", name);
        TEXT_COPY(problem->reason, "ProfileUnavailable");
    }
    return profile;
}

/* The schedule's row for a pod, or for the shared pool if `pod_uid` is empty. */
static const struct overlay_row *find_overlay(const struct planner *planner, const json_t *by_uid,
                                              const char *pod_uid)
{
    const json_t *index = json_object_get(by_uid, pod_uid);
    return index ? ROW_AT(planner->intent, overlay, (size_t)json_integer_value(index)) : NULL;
}

/* The profile that a claim's CPUs are to have, and who chose it if the claim's owner did not. */
struct choice {
    const struct profile_row *profile; /* NULL leaves them untouched */
    const struct origin *chooser;      /* a schedule or an experiment */
    const char *advisor;
};

/* The profile that the claim names; NULL if that is missing, or shared and asked for by a pod. */
static const struct profile_row *own_profile(struct planner *planner, const struct claim_row *claim)
{
    /* A workload that selects pods may name any profile. plan_pools() reports a missing one. */
    if (*claim->selected_by || claim->kind == CLAIM_POD_POOL)
        return planner_profile(planner, claim->profile);

    const struct profile_row *profile =
        find_or_report(planner, claim->profile, &claim->origin, claim->container);

    if (!profile || !profile->shared || claim->kind != CLAIM_CONTAINER)
        return profile;
    struct problem_row *problem =
        problem_add(&planner->plan->rows, &claim->origin, SEVERITY_ERROR,
                    "container %s: profile %s is shared, so no pod can ask for it",
                    claim->container, claim->profile);
    TEXT_COPY(problem->reason, "ProfileUnavailable");
    return NULL;
}

const char *claim_workload(const struct claim_row *claim)
{
    if (claim->kind == CLAIM_CONTAINER)
        return claim->selected_by;
    return claim->origin.kind == KIND_WORKLOAD && claim->kind != CLAIM_RESERVED ? claim->origin.name
                                                                                : "";
}

/* An experiment's arm, unless the profile that it names cannot be used here. */
static const struct arm_row *usable_arm(const struct planner *planner)
{
    const struct arm_row *arm = ROW_FIRST(planner->intent, arm);

    return arm && *arm->workload && (!*arm->profile || planner_profile(planner, arm->profile))
               ? arm
               : NULL;
}

/* Strongest first: an experiment's arm, an advisor's profile, the overlay's, the claim's own. */
static struct choice choose(struct planner *planner, const struct claim_row *claim,
                            const struct overlay_row *overlay)
{
    const struct profile_row *scheduled =
        overlay ? find_or_report(planner, overlay->profile, &overlay->origin, "") : NULL;
    const struct profile_row *own = own_profile(planner, claim);
    const struct advice_row *advice =
        advice_on_profile(planner->intent, qos_pool_of_claim(claim->kind));
    const struct profile_row *advised = advice ? planner_profile(planner, advice->profile) : NULL;
    const struct arm_row *arm = usable_arm(planner);

    if (arm && (arm->originals || *arm->profile) &&
        text_equal(claim_workload(claim), arm->workload))
        return (struct choice){ planner_profile(planner, arm->profile),
                                .chooser = &arm->experiment };
    if (advised)
        return (struct choice){ advised, .advisor = advice->advisor };
    if (scheduled)
        return (struct choice){ scheduled, .chooser = &overlay->origin };
    return (struct choice){ .profile = own };
}

/* Makes a pool of those of `cpus` that are still free. */
static void add_pool(struct planner *planner, const struct claim_row *claim,
                     const struct cpus *cpus, struct choice choice, struct cpus *free_cpus)
{
    struct cpus won = *cpus;

    cpus_intersect(&won, free_cpus);
    if (cpus_empty(&won))
        return;
    cpus_subtract(free_cpus, &won);

    size_t index = ROW_COUNT(&planner->plan->rows, pool);
    planner->pool_profiles[index] = choice.profile;
    CPUS_EACH (&won, cpu)
        planner->pool_of[cpu] = (uint16_t)index;

    struct pool_row *pool = ROW_ADD(&planner->plan->rows, pool);
    pool->claim = *claim;
    pool->claim.cpus = won;
    memset(pool->claim.profile, 0, sizeof pool->claim.profile);
    TEXT_COPY(pool->claim.profile, choice.profile ? choice.profile->name : "");
    TEXT_COPY(pool->advisor, choice.advisor ? choice.advisor : "");
    if (choice.chooser)
        pool->chooser = *choice.chooser;
}

/* Without a profile, most claims give way. An experiment's baseline has none on purpose. */
static void grant(struct planner *planner, const struct claim_row *claim, const struct cpus *cpus,
                  const struct overlay_row *overlay, struct cpus *free_cpus)
{
    struct choice choice = choose(planner, claim, overlay);

    if (choice.profile || choice.chooser || claim->kind == CLAIM_RESERVED ||
        claim->kind == CLAIM_SHARED)
        add_pool(planner, claim, cpus, choice, free_cpus);
}

static void report_if_taken(struct planner *planner, const struct claim_row *claim,
                            const struct cpus *free_cpus)
{
    struct cpus lost = claim->cpus;

    cpus_subtract(&lost, free_cpus);
    if (cpus_empty(&lost))
        return;
    ROW_EACH (&planner->plan->rows, pool, pool) {
        struct cpus taken = claim->cpus;
        cpus_intersect(&taken, &pool->claim.cpus);
        if (pool->claim.kind != CLAIM_WORKLOAD || cpus_empty(&taken) ||
            pool->claim.origin.priority != claim->origin.priority)
            continue;
        AUTO_FREE char *list = cpus_format(&taken);
        problem_add(&planner->plan->rows, &claim->origin, SEVERITY_ERROR,
                    "spec.workloadNodes.cpuIds: CPU %.200s is taken by %s, which " WINS_BY_AGE,
                    list, origin_text(&pool->claim.origin).text);
    }
}

/* Warns the owner of reserved CPUs that containers have been given some of them. */
static void report_if_held(struct planner *planner, const struct claim_row *claim,
                           const struct cpus *held_cpus)
{
    struct cpus overlap = claim->cpus;

    cpus_intersect(&overlap, held_cpus);
    if (cpus_empty(&overlap))
        return;
    AUTO_FREE char *list = cpus_format(&overlap);
    problem_add(&planner->plan->rows, &claim->origin, SEVERITY_WARNING,
                "spec.reservedCPUs: CPU %.200s is reserved here, but a container has been given "
                "it; add it to the kubelet's reservedSystemCPUs",
                list);
}

/* Warns a container without a profile if a workload has given its CPUs one. */
static void report_if_overruled(struct planner *planner, const struct claim_row *claim,
                                const struct cpus *free_cpus)
{
    struct cpus taken = claim->cpus;

    cpus_intersect(&taken, &ROW_FIRST(planner->machine, machine)->online);
    cpus_subtract(&taken, free_cpus);
    CPUS_EACH (&taken, cpu) {
        const struct claim_row *winner =
            &ROW_AT(&planner->plan->rows, pool, planner->pool_of[cpu])->claim;
        if (winner->kind == CLAIM_CONTAINER || !*winner->profile)
            continue;
        struct problem_row *problem =
            problem_add(&planner->plan->rows, &claim->origin, SEVERITY_WARNING,
                        "container %s: its CPU %u runs at profile %s, because %s has %s it",
                        claim->container, cpu, winner->profile, origin_text(&winner->origin).text,
                        winner->kind == CLAIM_RESERVED ? "reserved" : "named");
        TEXT_COPY(problem->reason, "CPUOverlap");
        return;
    }
}

/* The claims, strongest first, and the CPUs that they have left so far. */
struct settlement {
    const struct claim_row **claims;
    size_t count;
    const struct claim_row *shared; /* the one shared claim that counts, or NULL */
    struct cpus free_cpus, held_cpus;
};

#define CLAIMS_EACH(settlement, of_kind, claim)                                              \
    for (const struct claim_row *const *claim##_at = (settlement)->claims, *claim;           \
         claim##_at < (settlement)->claims + (settlement)->count && ((claim) = *claim##_at); \
         claim##_at++)                                                                       \
        if ((claim)->kind == (of_kind))

static void grant_reserved(struct planner *planner, struct settlement *settlement,
                           const struct claim_row *claim)
{
    report_if_held(planner, claim, &settlement->held_cpus);
    grant(planner, claim, &claim->cpus, NULL, &settlement->free_cpus);
}

/* A schedule that names a profile makes a shared pool where no workload does. */
static void grant_all(struct planner *planner, struct settlement *settlement,
                      const json_t *overlays)
{
    const struct overlay_row *pool_overlay = find_overlay(planner, overlays, "");
    const struct claim_row *shared = settlement->shared;
    struct cpus *free_cpus = &settlement->free_cpus;

    CLAIMS_EACH (settlement, CLAIM_CONTAINER, claim) {
        const char *uid = claim->origin.uid;
        bool follows_schedules = *uid && !*claim->selected_by;
        cpus_merge(&settlement->held_cpus, &claim->cpus);
        if (*claim->profile)
            grant(planner, claim, &claim->cpus,
                  follows_schedules ? find_overlay(planner, overlays, uid) : NULL, free_cpus);
    }
    CLAIMS_EACH (settlement, CLAIM_WORKLOAD, claim) {
        report_if_taken(planner, claim, free_cpus);
        grant(planner, claim, &claim->cpus, NULL, free_cpus);
    }
    CLAIMS_EACH (settlement, CLAIM_RESERVED, claim)
        if (shared && origin_same(&claim->origin, &shared->origin))
            grant_reserved(planner, settlement, claim);
    if (!shared && pool_overlay)
        grant_reserved(planner, settlement,
                       &(struct claim_row){ pool_overlay->origin, pool_overlay->reserved,
                                            .kind = CLAIM_RESERVED });

    /* What a container holds without a usable profile is left untouched, and never pooled. */
    CLAIMS_EACH (settlement, CLAIM_CONTAINER, claim) {
        report_if_overruled(planner, claim, free_cpus);
        add_pool(planner, claim, &claim->cpus, (struct choice){ 0 }, free_cpus);
    }

    CLAIMS_EACH (settlement, CLAIM_POD_POOL, claim)
        grant(planner, claim, &claim->cpus, NULL, free_cpus);
    CLAIMS_EACH (settlement, CLAIM_RECLAIM, claim)
        grant(planner, claim, &claim->cpus, NULL, free_cpus);
    if (shared)
        grant(planner, shared, free_cpus, pool_overlay, free_cpus);
    else if (pool_overlay)
        grant(planner, &(struct claim_row){ pool_overlay->origin, .kind = CLAIM_SHARED }, free_cpus,
              pool_overlay, free_cpus);
    add_pool(planner, &(struct claim_row){ this_node, .kind = CLAIM_NONE }, free_cpus,
             (struct choice){ 0 }, free_cpus);
}

void plan_pools(struct planner *planner)
{
    AUTO_FREE const struct claim_row **claims =
        xcalloc(ROW_COUNT(planner->intent, claim), sizeof(struct claim_row *));
    AUTO_JSON json_t *overlays = json_object(); /* by pod uid, the index of its row */
    struct settlement settlement = {
        .claims = claims,
        .free_cpus = ROW_FIRST(planner->machine, machine)->online,
    };

    /* Each pool has a CPU of its own. */
    planner->pool_profiles =
        xcalloc(cpus_count(&settlement.free_cpus), sizeof(struct profile_row *));

    for (size_t i = 0; i < ROW_COUNT(planner->intent, overlay); i++)
        json_object_set_new_nocheck(overlays, ROW_AT(planner->intent, overlay, i)->pod_uid,
                                    json_integer((json_int_t)i));
    ROW_EACH (planner->intent, claim, claim)
        claims[settlement.count++] = claim;
    qsort((void *)claims, settlement.count, sizeof(struct claim_row *), compare_claims);

    CLAIMS_EACH (&settlement, CLAIM_SHARED, claim) {
        if (!settlement.shared)
            settlement.shared = claim;
        else if (settlement.shared->origin.priority == claim->origin.priority)
            problem_add(&planner->plan->rows, &claim->origin, SEVERITY_ERROR,
                        NOT_IN_FORCE "a node has one shared pool, and %s " WINS_BY_AGE,
                        origin_text(&settlement.shared->origin).text);
    }
    ROW_EACH (planner->intent, pod_selector, selector)
        find_or_report(planner, selector->profile, &selector->origin, "");
    grant_all(planner, &settlement, overlays);

    const struct arm_row *arm = usable_arm(planner);
    if (arm)
        ROW_ADD(&planner->plan->rows, followed_arm)->block = arm->block;
}
