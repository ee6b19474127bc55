/* A message from an advisor, and on to the plan. */
#include "scenario.h"
#include "wattle/machine/machine.h"
#include "workers/advisor/messages.h"

/* CPUs 4 and 5 are a container's, and CPU 3 is a workload's. */
static void require_dedicated_untouched(const struct plan *before, const struct plan *after)
{
    for (const struct planned_value *old = before->values;
         old < before->values + before->value_count; old++) {
        const struct planned_value *new = plan_find(after, old->id);
        if (controls[old->id.kind].scope == SCOPE_CPUFREQ_POLICY && old->id.unit >= 3)
            REQUIRE(new &&text_equal(new->value, old->value));
    }
}

FUZZ_TARGET(advice)
{
    static struct rows view;
    static struct plan unadvised;
    AUTO_ROWS struct rows intent = { 0 };
    AUTO_PLAN struct plan plan = { 0 };
    struct error err;

    if (!ROW_FIRST(&view, machine)) {
        scenario_add(&view, ALL_ROWS);
        scenario_reconcile(&agent_daemon, &view, NULL);
        require_safe_plan(&view, &unadvised);
        rows_append(&view, &unadvised.rows, ROWS(effective_profile));
    }
    if (advice_decode(input, &view, &intent, &err) < 0) {
        require_reason(&err);
        REQUIRE(ROW_COUNT(&intent, advice) == 0);
        return;
    }
    ROW_EACH (&intent, advice, advice)
        REQUIRE(advice->cpus <= cpus_count(&ROW_FIRST(&view, machine)->present));
    require_publishable(&intent, ROWS(advice));

    rows_append(&intent, &view, INTENT_ROWS);
    require_safe_plan(&intent, &plan);
    require_dedicated_untouched(&unadvised, &plan);
}
