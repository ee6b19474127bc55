/* Which objects count as generated, going by what the API server records of their writers. */
#include "unit.h"
#include "wattle/model/model.h"
#include "workers/api/projections.h"

#define MADE_BY(manager) "{manager: " manager ", operation: Update, fieldsV1: {'f:spec': {.: {}}}}"
#define EDITED_BY(manager) \
    "{manager: " manager ", operation: Update, fieldsV1: {'f:spec': {'f:profile': {}}}}"
#define STATUS_BY(manager)                                           \
    "{manager: " manager ", operation: Update, subresource: status," \
    " fieldsV1: {'f:status': {}}}"
#define FROM_SERVER(entries) "resourceVersion: '1', managedFields: [" entries "]"
#define LABELLED ", labels: {app.kubernetes.io/managed-by: wattle}"

static json_t *job_with(const char *metadata)
{
    AUTO_FREE char *yaml = text_format("{kind: TimeOfDayCronJob, spec: {hour: 9, minute: 0},"
                                       " metadata: {name: node-a-9-0-0, %s}}",
                                       metadata);
    return parse(yaml);
}

static const struct {
    const char *metadata;
    bool generated;
} jobs[] = {
    { FROM_SERVER(MADE_BY("wattle")) LABELLED, true },
    { FROM_SERVER(MADE_BY("nodeagent") "," STATUS_BY("anyone")), true },
    { FROM_SERVER(MADE_BY("nodeagent") "," EDITED_BY("wattle")) LABELLED, true },
    { FROM_SERVER(MADE_BY("kubectl-create") "," EDITED_BY("nodeagent")), false },
    { FROM_SERVER(MADE_BY("wattle") "," EDITED_BY("kubectl-edit")) LABELLED, false },
    { FROM_SERVER(EDITED_BY("nodeagent")), false },
    { FROM_SERVER(MADE_BY("manager")), false }, /* KPM's operator made no cron job */

    /* A cluster that strips managedFields. */
    { FROM_SERVER("") LABELLED, true },
    { FROM_SERVER(""), false },

    /* A checkpoint that holds neither managedFields nor the author. */
    { "uid: a", true },
    { "annotations: {kubectl.kubernetes.io/last-applied-configuration: '{}'}", false },
};

TEST_CASES(a_cron_job_has_the_same_author_when_whole_projected_and_checkpointed, COUNT_OF(jobs))
{
    AUTO_JSON json_t *whole = job_with(jobs[_i].metadata);
    AUTO_JSON json_t *projected = project_policy_for_agent(whole);
    AUTO_JSON json_t *checkpointed = project_policy_for_agent(projected);
    json_t *const forms[] = { whole, projected, checkpointed };
    AUTO_ROWS struct rows rows = { 0 };

    rows_add_document(&rows, KIND_NODE, parse("metadata: {name: node-a}"));
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct object job = object_wrap(KIND_CRON_JOB, forms[i]);
        ck_assert_int_eq(cron_job_is_generated(&job, &rows), jobs[_i].generated);
    }
}

TEST(a_write_to_the_status_changes_nothing_that_an_agent_keeps)
{
    AUTO_JSON json_t *before = job_with(FROM_SERVER(MADE_BY("helm")));
    AUTO_JSON json_t *after = job_with(FROM_SERVER(MADE_BY("helm") "," STATUS_BY("wattle")));
    AUTO_JSON json_t *kept_before = project_policy_for_agent(before);
    AUTO_JSON json_t *kept_after = project_policy_for_agent(after);

    ck_assert(json_equal(kept_before, kept_after));
}
