/* What the webhook is asked to admit. */
#include "scenario.h"
#include "wattle/model/model.h"
#include "workers/webhook/webhook.h"

static json_t *slo_config(json_t *data)
{
    return json_pack("{s{ss,ss},sO*}", "metadata", "name", scenario_options.slo_name, "namespace",
                     scenario_options.slo_namespace, "data", data);
}

/* The scenario, with a second node and with `extra` among the objects of its kind. */
static struct cluster_view cluster_view_with(const struct object *extra)
{
    AUTO_ROWS struct rows objects = { 0 };

    scenario_add(&objects, CLUSTER_VIEW_OBJECTS);
    rows_add_document(&objects, KIND_NODE,
                      json_pack("{s{ss,s{ss,ss}}}", "metadata", "name", "there", "labels", "rack",
                                "a", "zone", "east"));
    if (extra && extra->json && extra->kind < KINDS)
        rows_add_document(&objects, extra->kind, json_incref(extra->json));
    rows_sort_objects(&objects, ALL_ROWS);
    return cluster_view_new(&scenario_options, &objects, NULL);
}

/* The agent can decode whatever the webhook lets anyone create without a warning. */
static void require_decodable(json_t *request)
{
    struct object object =
        object_wrap(kind_named(json_text(request, "kind.kind")), json_at(request, "object"));
    struct error err;

    object.file = "";
    if (object.kind < POLICY_KINDS && !json_object_get(object.labels, LABEL_GENERATED) &&
        text_equal(json_text(request, "operation"), "CREATE") &&
        !*json_text(request, "subResource") && model_check(&object, &err) < 0)
        fuzz_fail(__FILE__, __LINE__, err.text);
}

/* An AdmissionReview. Its member `stored`, which is ours, is an object that the cluster has. */
FUZZ_TARGET(admission)
{
    static const char *const paths[] = { "/validate-power", "/validate-configmap",
                                         "/validate-node" };
    AUTO_JSON json_t *review = review_parse(input->data, input->length);
    struct object stored =
        object_wrap(kind_named(json_text(review, "stored.kind")), json_at(review, "stored"));
    AUTO_CLUSTER_VIEW struct cluster_view cluster_view = cluster_view_with(&stored);
    struct error err;

    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        AUTO_JSON json_t *answer = review_answer(hook_at(paths[i]), &cluster_view, review, &err);
        if (!answer) {
            require_reason(&err);
            return;
        }
        bool allowed = json_is_true(json_at(answer, "response.allowed"));
        REQUIRE(json_equal(json_at(answer, "response.uid"), json_at(review, "request.uid")));
        REQUIRE(allowed == !*json_text(answer, "response.status.message"));
        if (allowed && i == 0 && !json_at(answer, "response.warnings"))
            require_decodable(json_at(review, "request"));
    }
}

/* The data of Koordinator's ConfigMap. */
FUZZ_TARGET(slo)
{
    AUTO_JSON json_t *data = fuzz_document(input);
    AUTO_JSON json_t *json = slo_config(data);
    AUTO_JSON json_t *created = json_array();
    AUTO_JSON json_t *unchanged = json_array();
    AUTO_JSON json_t *of_nodes = json_array();
    const struct object config = object_wrap(KIND_CONFIG_MAP, json);
    AUTO_CLUSTER_VIEW struct cluster_view cluster_view = cluster_view_with(&config);

    admit_slo_config(&cluster_view, &config, NULL, created);
    const json_t *error = findings_first_error(created, 0);
    REQUIRE(!error || *json_text(error, "message"));

    admit_slo_config(&cluster_view, &config, &config, unchanged);
    REQUIRE(!findings_first_error(unchanged, 0));

    /* If the ConfigMap passes among these nodes, each of them passes under the ConfigMap. */
    OBJECT_EACH (&cluster_view.objects, KIND_NODE, node)
        admit_node_for_slo(&cluster_view, node, of_nodes);
    REQUIRE(error || !findings_first_error(of_nodes, 0));
}
