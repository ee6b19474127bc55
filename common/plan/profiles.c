/* Which profile is in force for each name. */
#include <stdlib.h>

#include "planner.h"

static int compare_profiles(const void *a, const void *b)
{
    const struct profile_row *first = *(const struct profile_row *const *)a;
    const struct profile_row *second = *(const struct profile_row *const *)b;
    int order = strcmp(first->name, second->name);
    order = order ? order : COMPARE(second->origin.priority, first->origin.priority);
    order = order ? order : COMPARE(first->rank, second->rank);
    return order ? order : origin_compare(&first->origin, &second->origin);
}

static void add_effective_profile(struct planner *planner, const struct profile_row *profile)
{
    const struct machine_row *machine = ROW_FIRST(planner->machine, machine);
    struct effective_profile_row *effective = ROW_ADD(&planner->plan->rows, effective_profile);

    memcpy(&effective->origin, &profile->origin, sizeof profile->origin);
    effective->min_khz = machine_frequency_khz(planner->machine, profile->min, machine->min_khz);
    effective->max_khz = machine_frequency_khz(planner->machine, profile->max, machine->max_khz);
    effective->capacity_cpus = profile->capacity_cpus;
    effective->shared = profile->shared;
    TEXT_COPY(effective->name, profile->name);
    TEXT_COPY(effective->epp, profile->epp);
}

void plan_profiles(struct planner *planner)
{
    const struct profile_row **profiles =
        xcalloc(ROW_COUNT(planner->intent, profile), sizeof(struct profile_row *));
    size_t count = 0, kept = 0;

    ROW_EACH (planner->intent, profile, profile)
        profiles[count++] = profile;
    qsort((void *)profiles, count, sizeof(struct profile_row *), compare_profiles);

    for (size_t i = 0; i < count; i++) {
        const struct profile_row *winner = kept ? profiles[kept - 1] : NULL;
        if (!winner || !text_equal(winner->name, profiles[i]->name)) {
            profiles[kept++] = profiles[i];
            add_effective_profile(planner, profiles[i]);
        } else if (profiles[i]->rank != RANK_GENERATED &&
                   profiles[i]->origin.priority == winner->origin.priority) {
            problem_add(&planner->plan->rows, &profiles[i]->origin, SEVERITY_ERROR,
                        NOT_IN_FORCE "%s also has the spec.name %s, and %s",
                        origin_text(&winner->origin).text, winner->name,
                        winner->rank == RANK_NAMED_AFTER_NODE ? "is named after the node"
                                                              : WINS_BY_AGE);
        }
    }
    planner->profiles = profiles;
    planner->profile_count = kept;
}

const struct profile_row *planner_profile(const struct planner *planner, const char *name)
{
    const struct profile_row *by_object = NULL;

    for (size_t i = 0; *name && i < planner->profile_count; i++) {
        if (text_equal(planner->profiles[i]->name, name))
            return planner->profiles[i];
        if (text_equal(planner->profiles[i]->origin.name, name))
            by_object = planner->profiles[i];
    }
    return by_object;
}
