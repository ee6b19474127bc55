#include "manager/commands/topology/nrt/nrt.h"
#include "unit.h"

#define HEAD(version, name) \
    "{apiVersion: " version ", kind: NodeResourceTopology, metadata: {name: " name "}, "
#define K8S HEAD("topology.node.k8s.io/v1alpha2", "a")
#define CRANE HEAD("topology.crane.io/v1alpha1", "a")

static struct error err;

static int add(struct nrt_list *list, const char *yaml)
{
    AUTO_JSON json_t *document = parse(yaml);
    return nrt_list_add(list, document, &err);
}

static struct nrt_list load(const char *yaml)
{
    struct nrt_list list = { .groups = NRT_ANY_GROUP };
    ck_assert_msg(add(&list, yaml) == 0, "%s", err.text);
    return list;
}

/* From "cpu=4 memory=1Gi|cpu=2": what each zone has available. All of it is allocatable. */
static struct nrt_list zones(const char *description)
{
    AUTO_FREE char *copy = text_format("%s", description);
    AUTO_BUFFER struct buffer yaml = { 0 };
    char *rest = *copy ? copy : NULL;

    buffer_printf(&yaml, K8S "zones: [");
    for (unsigned id = 0; rest; id++) {
        buffer_printf(&yaml, "{name: node-%u, type: Node, resources: [", id);
        for (char *zone = strsep(&rest, "|"), *amount; (amount = strsep(&zone, " ")) && *amount;) {
            const char *name = strsep(&amount, "=");
            buffer_printf(&yaml, "{name: %s, capacity: 1E, allocatable: %s, available: %s},", name,
                          amount, amount);
        }
        buffer_printf(&yaml, "]},");
    }
    buffer_printf(&yaml, "]}");
    return load(yaml.data);
}

static json_t *requests(const char *text)
{
    json_t *map = NULL;
    ck_assert_int_eq(nrt_requests_parse(text, &map, &err), 0);
    return map;
}

static void assert_json(const json_t *actual, const char *yaml)
{
    AUTO_JSON json_t *expected = parse(yaml);
    AUTO_FREE char *text = json_compact(actual);
    ck_assert_msg(json_equal(actual, expected), "%s is not %s", text, yaml);
}

TEST(a_list_keeps_the_first_object_of_a_name_and_prefers_k8s)
{
    AUTO_NRT_LIST struct nrt_list list = load(CRANE "}");

    ck_assert_int_eq(add(&list,
                         "{apiVersion: topology.node.k8s.io/v1alpha1, kind: "
                         "NodeResourceTopologyList, items: [{metadata: {name: b}, zones: []}]}"),
                     0);
    ck_assert_int_eq(add(&list, K8S "zones: [{name: first, type: Node}]}"), 0);
    ck_assert_int_eq(add(&list, K8S "zones: []}"), 0);
    ck_assert_int_eq(add(&list, "{apiVersion: v1, kind: Pod}"), 1);
    ck_assert_uint_eq(list.count, 2);
    ck_assert_ptr_eq(nrt_find(&list, "a"), &list.items[0]);
    ck_assert_ptr_nonnull(nrt_find_zone(&list.items[0], "first"));
    ck_assert_ptr_eq(nrt_find(&list, "b"), &list.items[1]);
    ck_assert_ptr_null(nrt_find(&list, "A"));
}
END_TEST

static const struct {
    const char *yaml, *message;
} faults[] = {
    { K8S "}", "a: zones: missing" },
    { K8S "zones: [{type: Node}]}", "zones[0].name: missing" },
    { K8S "zones: [{name: z, type: Node}, {name: z, type: Node}]}", "another zone is called z" },
    { K8S "zones: [{name: z, type: Node, resources: [{name: cpu, capacity: 8Ei}]}]}",
      "zone z: zones[0].resources[0].capacity: \"8Ei\" is too large" },
    { K8S "zones: [], attributes: [{name: x, value: 8}]}", "attribute x: attributes[0].value" },
    { CRANE "zones: [{name: z, type: Node, resources: {allocatable: {cpu: true}}}]}",
      "allocatable.cpu: true is not a quantity" },
    { HEAD("topology.crane.io/v1alpha1",
           "a, annotations: {topology.node.k8s.io/fingerprint: 1}") "}",
      "metadata.annotations.topology.node.k8s.io/fingerprint: expected text" },
};

TEST_CASES(a_fault_in_an_object_is_named, COUNT_OF(faults))
{
    AUTO_NRT_LIST struct nrt_list list = { .groups = NRT_ANY_GROUP };

    ck_assert_int_eq(add(&list, faults[_i].yaml), -EINVAL);
    assert_contains(err.text, faults[_i].message);
}
END_TEST

TEST_CASES(too_many_zones_or_resources_are_refused, 2)
{
    AUTO_NRT_LIST struct nrt_list list = { .groups = NRT_ANY_GROUP };
    AUTO_BUFFER struct buffer yaml = { 0 };

    buffer_printf(&yaml, CRANE "zones: [");
    for (int i = 0; i <= (_i ? MAX_ZONES : MAX_NRT_RESOURCES); i++)
        buffer_printf(&yaml, "{name: z%d, type: Core, resources: {capacity: {r%d: 1}}},", i, i);
    buffer_printf(&yaml, "]}");
    ck_assert_int_eq(add(&list, yaml.data), -EINVAL);
    assert_contains(err.text, _i ? "limit of 1024" : "limit of 256");
}
END_TEST

TEST(the_fingerprint_s_attribute_beats_its_annotation)
{
#define ANNOTATED                                                   \
    HEAD("topology.node.k8s.io/v1alpha2",                           \
         "a, annotations: {topology.node.k8s.io/fingerprint: old}") \
    "zones: []"
    AUTO_NRT_LIST struct nrt_list one = load(ANNOTATED "}");
    AUTO_NRT_LIST struct nrt_list both =
        load(ANNOTATED ", attributes: [{name: nodeTopologyPodsFingerprint, value: new}]}");

    ck_assert_str_eq(one.items->fingerprint, "old");
    ck_assert_str_eq(both.items->fingerprint, "new");
}
END_TEST

TEST(of_a_resource_listed_twice_the_first_is_found_and_the_last_is_mapped)
{
    AUTO_NRT_LIST struct nrt_list list = zones("cpu=1 cpu=2|cpu=1500m memory=1Gi");
    const struct nrt *nrt = list.items;
    AUTO_JSON json_t *zone = nrt_available(nrt->zones);
    AUTO_JSON json_t *total = nrt_available(&nrt->total);

    ck_assert_int_eq(quantity_units(nrt_find_resource(nrt->zones, "cpu")->available), 1);
    ck_assert_ptr_null(nrt_find_resource(nrt->zones, "memory"));
    assert_json(zone, "{cpu: '2'}");
    assert_json(total, "{cpu: 4500m, memory: 1Gi}");
    ck_assert(nrt_max_allocatable(nrt, "cpu").nano == 3 * NANO_PER_UNIT / 2);
    ck_assert_int_eq(quantity_units(nrt_max_allocatable(nrt, "nic")), 0);
}
END_TEST

TEST(a_zone_is_chosen_by_name_or_number)
{
    AUTO_NRT_LIST struct nrt_list k8s = zones("|");
    AUTO_NRT_LIST struct nrt_list crane =
        load(CRANE "zones: [{name: node0, type: Node}, {name: node8, type: Node}]}");
    static const char *const second[] = { "node-1", "1", "+01", "node-+1" };
    static const char *const none[] = { "node1", "node-", "", "-1", "1x", "2" };

    for (size_t i = 0; i < COUNT_OF(second); i++)
        ck_assert_ptr_eq(nrt_choose_zone(k8s.items, second[i]), &k8s.items->zones[1]);
    for (size_t i = 0; i < COUNT_OF(none); i++)
        ck_assert_ptr_null(nrt_choose_zone(k8s.items, none[i]));
    ck_assert_ptr_eq(nrt_choose_zone(crane.items, "node8"), &crane.items->zones[1]);
    ck_assert_ptr_eq(nrt_choose_zone(crane.items, "node-8"), &crane.items->zones[1]);
    ck_assert_ptr_null(nrt_choose_zone(crane.items, "1"));
}
END_TEST

static const struct {
    const char *zones, *requests;
    bool first_zone, node;
} fits[] = {
    { "cpu=4 memory=1Gi", "cpu=4000m,memory=1073741824", true, true },
    { "cpu=4", "cpu=4000000001n", false, false },
    { "memory=9007199254740992", "memory=9007199254740993", false, false },
    { "cpu=4|cpu=4", "cpu=8", false, true },
    { "cpu=4|nic=1", "cpu=1,nic=0", false, true },
    { "cpu=4", "", true, true },
    { "|", "", true, false },
    { "cpu=1", "ephemeral-storage=1,management.workload.openshift.io/cores=1", true, true },
    { "memory=7Ei|memory=7Ei", "memory=9223372036854775807", false, true },
};

TEST_CASES(requests_fit_a_zone_or_the_totals, COUNT_OF(fits))
{
    AUTO_NRT_LIST struct nrt_list list = zones(fits[_i].zones);
    AUTO_JSON json_t *wanted = requests(fits[_i].requests);

    ck_assert_int_eq(nrt_zone_fits(list.items->zones, wanted), fits[_i].first_zone);
    ck_assert_int_eq(nrt_node_fits(list.items, wanted), fits[_i].node);
}
END_TEST

#define LISTED(words) K8S "zones: [], topologyPolicies: [" words "]"
#define ATTRIBUTE(name, value) ", attributes: [{name: topologyManager" name ", value: " value "}]"

static const struct {
    const char *yaml, *has, *lacks;
} policies[] = {
    { LISTED("") "}", "None none", "Restricted restricted" },
    { LISTED("RestrictedPodLevel, BestEffort") "}", "RestrictedPodLevel BestEffort restricted",
      "Restricted best-effort None" },
    { LISTED("None") ATTRIBUTE("Policy", "restricted") "}",
      "restricted Restricted RestrictedContainerLevel", "None RestrictedPodLevel" },
    { LISTED("SingleNUMANodeContainerLevel") ATTRIBUTE("Scope", "pod") "}",
      "SingleNUMANodePodLevel single-numa-node", "SingleNUMANodeContainerLevel" },
    { LISTED("BestEffort") ATTRIBUTE("Policy", "none best-effort") "}", "best-effort", "none" },
    { CRANE "craneManagerPolicy: {cpuManagerPolicy: None}}", "SingleNUMANodePodLevel", "None" },
    { CRANE "craneManagerPolicy: {topologyManagerPolicy: None}}", "none", "single-numa-node" },
};

TEST(a_policy_and_a_scope_have_one_word)
{
    ck_assert_str_eq(nrt_policy_word((struct nrt_policy){ "restricted", "pod" }),
                     "RestrictedPodLevel");
    ck_assert_str_eq(nrt_policy_word((struct nrt_policy){ "single-numa-node", "" }),
                     "SingleNUMANodeContainerLevel");
    ck_assert_str_eq(nrt_policy_word((struct nrt_policy){ "none", "pod" }), "None");
}
END_TEST

TEST_CASES(a_policy_is_listed_or_given_by_attributes, COUNT_OF(policies))
{
    AUTO_NRT_LIST struct nrt_list list = load(policies[_i].yaml);
    AUTO_FREE char *words = text_format("%s %s", policies[_i].has, policies[_i].lacks);

    for (char *rest = words, *word; (word = strsep(&rest, " "));) {
        ck_assert_int_eq(nrt_check_policy(word, &err), 0);
        ck_assert_msg(nrt_has_policy(list.items, word) == text_has_word(policies[_i].has, word),
                      "%s", word);
    }
}
END_TEST

static const struct {
    const char *zones, *leave;
    int result;
    const char *paddings;
} pads[] = {
    { "cpu=4 memory=2Gi nic=1|cpu=4 memory=2Gi|cpu=1 memory=1Gi", "cpu=1", 0,
      "{node-0: {cpu: '4', memory: 2Gi}, node-1: {cpu: '3'}, node-2: {cpu: '0'}}" },
    { "cpu=4 memory=2147483648", "memory=1.5Gi", 0, "{node-0: {memory: 512Mi}}" },
    { "", "cpu=1", 0, "{}" },
    { "cpu=4|cpu=4", "cpu=1", -ENOENT, NULL },
    { "cpu=4", "cpu=4001m", -ENOSPC, NULL },
    { "cpu=4", "cpu=5,nic=1", -ENOENT, NULL },
    { "cpu=4", "nic=1,cpu=5", -ENOENT, NULL },
};

TEST_CASES(padding_leaves_only_the_requests, COUNT_OF(pads))
{
    AUTO_NRT_LIST struct nrt_list list = zones(pads[_i].zones);
    AUTO_JSON json_t *leave = requests(pads[_i].leave);
    AUTO_JSON json_t *paddings = json_object();

    ck_assert_int_eq(nrt_pad_node(list.items, leave, paddings, &err), pads[_i].result);
    if (pads[_i].paddings)
        assert_json(paddings, pads[_i].paddings);
}
END_TEST

static const struct {
    const char *before, *after;
    int changes; /* or the error */
    bool same;
} diffs[] = {
    { "cpu=4 memory=1Gi", "memory=1024Mi cpu=4000m", 0, true },
    { "cpu=1 cpu=2", "cpu=1 cpu=2", 0, true },
    { "cpu=4", "cpu=4 nic=1", 0, false },
    { "cpu=4", "cpu=4|cpu=1", 0, false },
    { "cpu=4|cpu=4", "cpu=5|cpu=3999m", 2, false },
    { "cpu=4|cpu=4", "cpu=4", -ENOENT, false },
    { "cpu=4 nic=0", "cpu=4", -ENOENT, false },
};

TEST_CASES(two_states_are_compared, COUNT_OF(diffs))
{
    AUTO_NRT_LIST struct nrt_list before = zones(diffs[_i].before);
    AUTO_NRT_LIST struct nrt_list after = zones(diffs[_i].after);
    AUTO_JSON json_t *changes = json_array();

    int result = nrt_diff(before.items, after.items, changes, &err);
    ck_assert_int_eq(result < 0 ? result : (int)json_array_size(changes), diffs[_i].changes);
    ck_assert_int_eq(nrt_same(before.items, after.items), diffs[_i].same);
}
END_TEST

TEST(attributes_count_as_a_change_where_both_versions_have_them)
{
    AUTO_NRT_LIST struct nrt_list bare = load(K8S "zones: []}");
    AUTO_NRT_LIST struct nrt_list scoped = load(K8S "zones: []" ATTRIBUTE("Scope", "pod") "}");
    AUTO_NRT_LIST struct nrt_list old =
        load(HEAD("topology.node.k8s.io/v1alpha1", "a") "zones: []}");

    ck_assert(!nrt_same(bare.items, scoped.items));
    ck_assert(nrt_same(old.items, scoped.items));
}
END_TEST

static const struct {
    const char *before, *after, *requests;
    bool guaranteed, whole_node;
    const char *payer; /* NULL for an error */
} payments[] = {
    { "cpu=8|cpu=8|cpu=8", "cpu=7|cpu=4|cpu=2", "cpu=4", true, false, "node-1" },
    { "cpu=8|cpu=8", "cpu=6|cpu=6", "cpu=4", true, false, "" },
    { "cpu=8|cpu=8", "cpu=6|cpu=6", "cpu=4", true, true, "a" },
    { "cpu=8|cpu=8", "cpu=4|cpu=9", "cpu=4", true, true, "" },
    { "cpu=8 memory=2|cpu=8 memory=2", "cpu=4 memory=2|cpu=8 memory=1", "cpu=4,memory=1", true,
      false, "" },
    { "cpu=8|cpu=8", "cpu=8|cpu=8", "cpu=4,memory=1Gi", false, false, "node-0" },
    { "hugepages-2Mi=4Mi|hugepages-2Mi=4Mi", "hugepages-2Mi=4Mi|hugepages-2Mi=0",
      "cpu=1,hugepages-2Mi=2Mi", false, false, "node-1" },
    { "cpu=8|nic=2", "cpu=8|nic=1", "nic=1", true, false, "node-1" },
    { "cpu=8|cpu=8", "cpu=8", "cpu=4", true, true, NULL },
    { "cpu=8 nic=1", "cpu=4", "cpu=4,nic=1", true, false, NULL },
};

TEST_CASES(the_first_zone_that_lost_enough_has_paid, COUNT_OF(payments))
{
    AUTO_NRT_LIST struct nrt_list before = zones(payments[_i].before);
    AUTO_NRT_LIST struct nrt_list after = zones(payments[_i].after);
    AUTO_JSON json_t *wanted = requests(payments[_i].requests);
    struct nrt_consumption consumed = { wanted, payments[_i].guaranteed, payments[_i].whole_node };
    const struct nrt_zone *payer;

    int result = nrt_find_payer(before.items, after.items, &consumed, &payer, &err);
    ck_assert_pstr_eq(result < 0 ? NULL : payer ? payer->name : "", payments[_i].payer);
}
END_TEST
