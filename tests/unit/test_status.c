/* How often the operator writes a status in a large cluster, and how much. */
#include "unit.h"
#include "wattle/worker/reconcile.h"
#include "workers/api/projections.h"

void status_reconcile(struct pass *pass);

enum { NODES = 1000, WRITTEN_S = 1800000000, PAUSE_S = 10 };

static const struct options options = { .namespace = "power" };

/* The first `applied` nodes have applied the profile gold, and the others have yet to. */
static void add_fleet(struct rows *rows, unsigned applied)
{
    rows_add_document(rows, KIND_CONFIG,
                      parse("{metadata: {name: c, namespace: power}, spec: {}}"));
    for (unsigned i = 0; i < NODES; i++) {
        AUTO_FREE char *node = text_format("metadata: {name: n%u}", i);
        AUTO_FREE char *power_node = text_format(
            "{metadata: {name: n%u, annotations: {" ANNOTATION_NO_AGENT_POD ": 'true'}},"
            " status: {conditions: [{type: Ready, status: 'True'}],"
            " objects: [{kind: PowerProfile, name: gold, generation: %d}]}}",
            i, i < applied ? 2 : 1);
        rows_add_document(rows, KIND_NODE, parse(node));
        rows_add_document(rows, KIND_POWER_NODE, parse(power_node));
    }
}

/* Gives the profile the status that a pass asks for. Returns the message, or "" for no write. */
static const char *reconcile(json_t *profile, unsigned applied, int64_t now_s, int64_t *again_at_s)
{
    AUTO_ROWS struct rows in = { 0 };
    AUTO_ROWS struct rows out = { 0 };
    struct pass pass = { .options = &options, .in = &in, .out = &out, .now_s = now_s };

    add_fleet(&in, applied);
    rows_add_document(&in, KIND_PROFILE, project_policy_for_operator(profile));
    status_reconcile(&pass);
    *again_at_s = pass.again_at_s;
    OBJECT_EACH (&out, ROW_request, request) {
        if (!text_equal(json_text(request->json, "name"), "gold"))
            continue;
        json_object_update(json_ensure(profile, "status", json_object),
                           json_at(request->json, "body.status"));
        return json_text(ready_condition(profile), "message");
    }
    return "";
}

TEST(progress_is_rate_limited_and_readiness_is_written_at_once)
{
    AUTO_FREE char *yaml =
        text_format("{spec: {name: gold}, metadata: {name: gold, namespace: power, generation: 2,"
                    " managedFields: [{manager: wattle, subresource: status, time: '%s'}]}}",
                    text_timestamp(WRITTEN_S).text);
    AUTO_JSON json_t *profile = parse(yaml);
    int64_t again_at_s;

    ck_assert_str_eq(reconcile(profile, 0, WRITTEN_S, &again_at_s),
                     "the agent has yet to report (1000 nodes: n0, n1, n2, ...)");
    ck_assert_str_eq(reconcile(profile, 999, WRITTEN_S + PAUSE_S - 1, &again_at_s), "");
    ck_assert_int_eq(again_at_s, WRITTEN_S + PAUSE_S);
    ck_assert_str_eq(reconcile(profile, 999, again_at_s, &again_at_s),
                     "the agent has yet to report (node n999)");
    ck_assert_str_eq(reconcile(profile, NODES, WRITTEN_S + 1, &again_at_s),
                     "Every node concerned has applied it.");
    ck_assert_str_eq(reconcile(profile, NODES, WRITTEN_S + PAUSE_S, &again_at_s), "");
}
