/* Whether a pod that started while the agent was down really ran without its profile. */
#include "tuner_private.h"
#include "wattle/model/pod.h"

static bool were_just_written(const struct tuner *tuner, const struct cpus *cpus)
{
    static const enum control_kind of_profile[] = { CONTROL_GOVERNOR, CONTROL_EPP, CONTROL_MIN,
                                                    CONTROL_MAX };

    CPUS_EACH (cpus, id) {
        const struct cpu_row *cpu = machine_cpu(&tuner->machine, id);
        for (size_t i = 0; cpu && i < COUNT_OF(of_profile); i++) {
            const struct managed_control *control =
                tuner_find(tuner, of_profile[i], cpu->policy, 0);
            if (control && control->row.state == CONTROL_SETTLING)
                return true;
        }
    }
    return false;
}

void tuner_report_late_pods(struct tuner *tuner, const struct plan *plan, struct rows *out)
{
    ROW_EACH (&plan->rows, pool, pool) {
        const struct claim_row *claim = &pool->claim;
        if (!claim->missed || !*claim->profile)
            continue;

        /* Only the first plan with the pod counts: later writes are caused by later edits. */
        tuner->late_pods = tuner->late_pods ? tuner->late_pods : json_object();
        if (!json_object_get(tuner->late_pods, claim->origin.uid))
            json_object_set_new(tuner->late_pods, claim->origin.uid,
                                json_boolean(were_just_written(tuner, &claim->cpus)));
        if (!json_is_true(json_object_get(tuner->late_pods, claim->origin.uid)))
            continue;
        struct problem_row *problem =
            problem_add(out, &claim->origin, SEVERITY_WARNING,
                        "container %s: it started while the node's agent was down, and ran without "
                        "its profile until the agent was back",
                        claim->container);
        TEXT_COPY(problem->reason, REASON_TUNED_LATE);
    }
}
