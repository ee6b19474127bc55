/* Settles the claims: each online CPU goes to the strongest claim that can have it. */
#include <stdlib.h>

#include "planner.h"

static int compare_claims(const void *a, const void *b)
{
    const struct claim_row *first = *(const struct claim_row *const *)a;
    const struct claim_row *second = *(const struct claim_row *const *)b;

    /* If two pods seem to hold one CPU, the kubelet has passed it from the older to the newer. */
    int age = origin_compare(&first->origin, &second->origin);
    int order = COMPARE(first->kind, second->kind);
    order = order ? order : first->kind == CLAIM_CONTAINER ? -age : age;
    order = order ? order : strcmp(first->container, second->container);
    return order ? order : COMPARE(cpus_next(&first->cpus, 0), cpus_next(&second->cpus, 0));
}

static const struct profile_row *find_or_tell(struct planner *planner, const char *name,
                                              const struct origin *asker, const char *container)
{
    const struct profile_row *profile = planner_profile(planner, name);

    if (!profile && *name) {
        struct problem_row *problem =
            problem_add(&planner->plan->rows, asker, SEVERITY_ERROR,
                        "%s%s%sprofile %s does not exist, or cannot be used on this node",
                        *container ? "container " : "", container, *container ? ": " : "", name);
        TEXT_COPY(problem->reason, "ProfileUnavailable");
    }
    return profile;
}

struct overlay_entry {
    const char *pod_uid;
    const struct overlay_row *row;
};

static int compare_overlays(const void *a, const void *b)
{
    const struct overlay_entry *first = a, *second = b;
    return strcmp(first->pod_uid, second->pod_uid);
}

static struct overlay_entry *index_overlays(const struct rows *intent)
{
    struct overlay_entry *index = allocate(ROW_COUNT(intent, overlay), sizeof *index);
    size_t count = 0;

    ROW_EACH (intent, overlay, overlay)
        index[count++] = (struct overlay_entry){ overlay->pod_uid, overlay };
    qsort(index, count, sizeof *index, compare_overlays);
    return index;
}

/* The schedule's row for a pod, or for the shared pool if `pod_uid` is empty. */
static const struct overlay_row *
find_overlay(const struct planner *planner, const struct overlay_entry *index, const char *pod_uid)
{
    const struct overlay_entry *found =
        bsearch(&(struct overlay_entry){ .pod_uid = pod_uid }, index,
                ROW_COUNT(planner->intent, overlay), sizeof *index, compare_overlays);
    return found ? found->row : NULL;
}

/* Gives a claim those of `cpus` that are still free. An advisor's profile beats the overlay's. */
static void grant(struct planner *planner, const struct claim_row *claim, const struct cpus *cpus,
                  const struct overlay_row *overlay, struct cpus *free_cpus)
{
    const struct profile_row *scheduled =
        overlay ? find_or_tell(planner, overlay->profile, &overlay->origin, "") : NULL;
    const struct profile_row *own =
        find_or_tell(planner, claim->profile, &claim->origin, claim->container);
    const char *advisor;
    const struct profile_row *advised = planner_advised_profile(planner, claim->kind, &advisor);
    const struct profile_row *profile = advised ? advised : scheduled ? scheduled : own;
    struct cpus won = *cpus;

    cpus_intersect(&won, free_cpus);
    if (cpus_empty(&won) ||
        (!profile && (claim->kind <= CLAIM_WORKLOAD || claim->kind == CLAIM_RECLAIM)))
        return;
    cpus_subtract(free_cpus, &won);

    size_t index = ROW_COUNT(&planner->plan->rows, pool);
    planner->pool_profiles[index] = profile;
    CPUS_EACH (&won, cpu)
        planner->pool_of[cpu] = (uint16_t)index;

    struct pool_row *pool = ROW_ADD(&planner->plan->rows, pool);
    pool->claim = *claim;
    pool->claim.cpus = won;
    TEXT_COPY(pool->claim.profile, profile ? profile->name : "");
    TEXT_COPY(pool->advisor, advisor);
    if (scheduled && !advised)
        pool->schedule = overlay->origin;
}

static void tell_if_taken(struct planner *planner, const struct claim_row *claim,
                          const struct cpus *free_cpus)
{
    struct cpus lost = claim->cpus;

    cpus_subtract(&lost, free_cpus);
    if (cpus_empty(&lost))
        return;
    ROW_EACH (&planner->plan->rows, pool, pool) {
        struct cpus taken = claim->cpus;
        cpus_intersect(&taken, &pool->claim.cpus);
        if (pool->claim.kind != CLAIM_WORKLOAD || cpus_empty(&taken))
            continue;
        AUTO_FREE char *list = cpus_format(&taken);
        problem_add(&planner->plan->rows, &claim->origin, SEVERITY_ERROR,
                    "spec.workloadNodes.cpuIds: CPU %.200s is taken by %s, which " WINS_BY_AGE,
                    list, origin_text(&pool->claim.origin).text);
    }
}

/* A schedule that names a profile makes a shared pool where no workload does. */
static void grant_scheduled_pool(struct planner *planner, const struct overlay_row *overlay,
                                 struct cpus *free_cpus)
{
    struct claim_row claim = { .origin = overlay->origin, .kind = CLAIM_RESERVED };

    grant(planner, &claim, &overlay->reserved, NULL, free_cpus);
    claim.kind = CLAIM_SHARED;
    grant(planner, &claim, free_cpus, overlay, free_cpus);
}

void plan_pools(struct planner *planner)
{
    size_t count = 0, claim_count = ROW_COUNT(planner->intent, claim);
    AUTO_FREE const struct claim_row **claims = allocate(claim_count, sizeof(struct claim_row *));
    struct cpus free_cpus = ROW_FIRST(planner->machine, machine)->online;
    AUTO_FREE struct overlay_entry *overlays = index_overlays(planner->intent);
    const struct overlay_row *pool_overlay = find_overlay(planner, overlays, "");
    const struct claim_row *shared = NULL;

    /* Each pool has a CPU of its own. */
    planner->pool_profiles = allocate(cpus_count(&free_cpus), sizeof(struct profile_row *));

    ROW_EACH (planner->intent, claim, claim) {
        claims[count++] = claim;
        if (claim->kind == CLAIM_SHARED &&
            (!shared || origin_compare(&claim->origin, &shared->origin) < 0))
            shared = claim;
    }
    qsort((void *)claims, count, sizeof(struct claim_row *), compare_claims);

    for (size_t i = 0; i < count; i++) {
        const struct claim_row *claim = claims[i];
        if (claim->kind == CLAIM_CONTAINER) {
            const char *uid = claim->origin.uid;
            grant(planner, claim, &claim->cpus, *uid ? find_overlay(planner, overlays, uid) : NULL,
                  &free_cpus);
        } else if (claim->kind == CLAIM_WORKLOAD) {
            tell_if_taken(planner, claim, &free_cpus);
            grant(planner, claim, &claim->cpus, NULL, &free_cpus);
        } else if (claim == shared) {
            grant(planner, claim, &free_cpus, pool_overlay, &free_cpus);
        } else if (shared && claim->kind == CLAIM_SHARED) {
            problem_add(&planner->plan->rows, &claim->origin, SEVERITY_ERROR,
                        NOT_IN_FORCE "a node has one shared pool, and %s " WINS_BY_AGE,
                        origin_text(&shared->origin).text);
        } else if (claim->kind == CLAIM_RECLAIM ||
                   (shared && origin_same(&claim->origin, &shared->origin))) {
            grant(planner, claim, &claim->cpus, NULL, &free_cpus);
        }
    }

    if (!shared && pool_overlay)
        grant_scheduled_pool(planner, pool_overlay, &free_cpus);
    grant(planner, &(struct claim_row){ .origin = this_node, .kind = CLAIM_NONE }, &free_cpus, NULL,
          &free_cpus);
}
