/* The three ways in which selectors are compared, each against the plainest way to do it. */
#include "common/admission/node_set.h"
#include "common/admission/overlap.h"
#include "common/admission/selector_group.h"
#include "unit.h"
#include "wattle/kube/selector.h"

enum {
    KEYS = 3,
    VALUES = 3,          /* that selectors mention */
    STATES = VALUES + 2, /* of a label: also another value, and absent */
    LABEL_SETS = STATES * STATES * STATES,
};

static const char *const keys[KEYS] = { "a", "b", "example.org/c" };
static const char *const values[] = { "", "any", "1", "other" };

static json_t *random_selector(uint64_t *seed)
{
    static const char *const operators[] = { "In", "In", "NotIn", "Exists", "DoesNotExist" };
    json_t *labels = json_object(), *expressions = json_array();

    if (seeded_random(seed, 3) == 0) {
        const char *key = keys[seeded_random(seed, KEYS)];
        json_object_set_new(labels, key, json_string(values[seeded_random(seed, VALUES)]));
    }
    for (uint32_t left = 1 + seeded_random(seed, 3); left > 0; left--) {
        const char *name = operators[seeded_random(seed, COUNT_OF(operators))];
        json_t *listed = json_array();
        for (uint32_t count = strstr(name, "In") ? 1 + seeded_random(seed, 3) : 0; count; count--)
            json_array_append_new(listed, json_string(values[seeded_random(seed, VALUES)]));
        json_array_append_new(expressions,
                              json_pack("{ss,ss,so}", "key", keys[seeded_random(seed, KEYS)],
                                        "operator", name, "values", listed));
    }
    return json_pack("{so,so}", "matchLabels", labels, "matchExpressions", expressions);
}

/* A node for each way of labelling one. */
static struct cluster_view every_node(void)
{
    static const struct options options;
    AUTO_ROWS struct rows rows = { 0 };

    for (unsigned number = 0; number < LABEL_SETS; number++) {
        AUTO_JSON json_t *labels = json_object();
        for (unsigned key = 0, rest = number; key < KEYS; key++, rest /= STATES)
            if (rest % STATES < COUNT_OF(values))
                json_object_set_new(labels, keys[key], json_string(values[rest % STATES]));
        json_object_set_new(labels, "unique", json_sprintf("%u", number));
        rows_add_document(
            &rows, KIND_NODE,
            json_pack("{s{so,so}}", "metadata", "name", json_sprintf("n%u", number), "labels",
                      number % 2 ? labels_grouped(labels, values[0]) : json_incref(labels)));
    }
    return cluster_view_new(&options, &rows, NULL);
}

TEST(overlap_is_decided_as_by_trying_all_labels)
{
    AUTO_CLUSTER_VIEW struct cluster_view cluster_view = every_node();
    unsigned overlapping = 0, rounds = 3000;
    uint64_t seed = 1;

    for (unsigned round = 0; round < rounds; round++) {
        AUTO_JSON json_t *a = random_selector(&seed);
        AUTO_JSON json_t *b = random_selector(&seed);
        AUTO_SYMBOLS struct symbols symbols = symbols_new();
        struct region first = region_of(a, &symbols), second = region_of(b, &symbols);
        bool expected = false;

        OBJECT_EACH (&cluster_view.objects, KIND_NODE, node)
            expected = expected ||
                       (selector_matches(a, node->labels) && selector_matches(b, node->labels));
        ck_assert_msg(regions_overlap(&first, &second) == expected, "%s and %s", json_compact(a),
                      json_compact(b));
        if (expected) {
            AUTO_JSON json_t *example = regions_example(&first, &second, &symbols);
            ck_assert(selector_matches(a, example) && selector_matches(b, example));
        }
        overlapping += expected;
        region_free(&first);
        region_free(&second);
    }
    ck_assert(overlapping > rounds / 5 && overlapping < rounds * 4 / 5);
}
END_TEST

TEST(the_index_selects_the_nodes_that_match)
{
    AUTO_CLUSTER_VIEW struct cluster_view cluster_view = every_node();
    uint64_t seed = 2;

    for (unsigned round = 0; round < 300; round++) {
        AUTO_JSON json_t *selector = random_selector(&seed);
        if (round % 2) /* a label that few nodes have is kept in another form */
            json_object_set_new(json_at(selector, "matchLabels"), "unique",
                                json_sprintf("%u", seeded_random(&seed, LABEL_SETS)));
        AUTO_NODE_SET struct node_set set = node_set_select(&cluster_view, selector, "");
        unsigned wrong = 0;

        OBJECT_EACH (&cluster_view.objects, KIND_NODE, node) {
            AUTO_JSON json_t *number = json_pack("[O]", node_number(&cluster_view, node->name));
            wrong += node_set_has_any(&set, number) != selector_matches(selector, node->labels);
        }
        ck_assert_msg(wrong == 0, "%s", json_compact(selector));
    }
}
END_TEST

/* The names of those that match one probe, built as Koordinator builds it. */
static json_t *hit_by_probe(json_t *strategies, json_t *selector, size_t index)
{
    AUTO_JSON json_t *labels = json_copy(json_at(selector, "matchLabels"));
    json_t *names = json_array();

    JSON_EACH (json_at(selector, "matchExpressions"), requirement) {
        json_t *listed = json_at(requirement, "values");
        if (json_array_size(listed))
            json_object_set(labels, json_text(requirement, "key"),
                            json_array_get(listed, index % json_array_size(listed)));
    }
    JSON_EACH (strategies, strategy)
        if (selector_matches(json_at(strategy, "nodeSelector"), labels))
            json_array_append(names, json_at(strategy, "name"));
    return names;
}

/* NULL if no probe matches two. */
static char *first_hit(json_t *strategies)
{
    JSON_EACH (strategies, strategy) {
        json_t *selector = json_at(strategy, "nodeSelector");
        size_t count = 1;
        JSON_EACH (json_at(selector, "matchExpressions"), requirement)
            count *= MAX(json_array_size(json_at(requirement, "values")), 1);
        for (size_t i = 0; i < count; i++) {
            AUTO_JSON json_t *names = hit_by_probe(strategies, selector, i);
            if (json_array_size(names) > 1)
                return json_compact(names);
        }
    }
    return NULL;
}

TEST(probing_names_the_strategies_that_koordinator_would)
{
    AUTO_CLUSTER_VIEW struct cluster_view cluster_view =
        cluster_view_new(NULL, &(struct rows){ 0 }, NULL);
    unsigned denied = 0, warned = 0;
    uint64_t seed = 3;

    for (unsigned round = 0; round < 2000; round++) {
        AUTO_JSON json_t *strategies = json_array();
        AUTO_JSON json_t *findings = json_array();
        AUTO_SELECTOR_GROUP struct selector_group group = { &cluster_view, .slo_key = "key" };

        for (unsigned i = 0; i < 2 + round % 3; i++)
            json_array_append_new(strategies, json_pack("{so,so}", "name", json_sprintf("s%u", i),
                                                        "nodeSelector", random_selector(&seed)));
        selector_group_add_strategies(&group, strategies, "list");
        selector_group_check(&group, findings, findings);

        AUTO_FREE char *expected = first_hit(strategies);
        json_t *error = findings_first_error(findings, 0);
        ck_assert_msg(!error == !expected, "%s", json_compact(strategies));
        if (expected)
            assert_contains(json_text(error, "denial"), expected);
        denied += error != NULL;
        warned += !error && json_array_size(findings) > 0;
    }
    ck_assert(denied > 200 && warned > 200);
}
END_TEST
