/* More objects than a section has rows for must not keep a reconciler from publishing. */
#include "scenario.h"
#include "unit.h"

TEST_CASES(those_in_force_stay_in_force, POLICY_KINDS)
{
    AUTO_ROWS struct rows rows = { 0 };
    AUTO_PLAN struct plan plan = { 0 };

    scenario_add(&rows, ALL_ROWS);
    if (_i == KIND_CRON_JOB)
        rows_add_document(&rows, KIND_CRON_JOB, parse("spec: {hour: 1, minute: 0, timeZone: UTC}"));
    if (rows.of[_i].count == 0)
        rows_add_document(&rows, (unsigned)_i, parse("spec: {workload: pool, watts: 100}"));
    while (rows.of[_i].count <= MAX((size_t)MAX_STATUS_ROWS, (size_t)MAX_CLAIMS)) {
        const struct object *first = rows_at(&rows, (unsigned)_i, 0);
        rows_add_document(&rows, (unsigned)_i, json_incref(first->json));
    }

    scenario_reconcile(&agent_daemon, &rows, NULL);
    require_safe_plan(&rows, &plan);
    ck_assert_str_eq(plan_find(&plan, (struct control_id){ CONTROL_MIN, 4, 0 })->value, "2000000");
}
END_TEST
