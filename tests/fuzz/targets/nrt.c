/* A file of NodeResourceTopology objects, and the questions of `wattle topology`. */
#include "manager/commands/topology/nrt/nrt.h"

#include "fuzz.h"
#include "wattle/json/yaml.h"

/* A zone can be padded down to the requests if, and only if, they fit in it. */
static void try_fitting(const struct nrt *nrt, json_t *requests)
{
    AUTO_JSON json_t *paddings = json_object();
    struct error err;

    NRT_ZONE_EACH (nrt, zone) {
        REQUIRE(nrt_choose_zone(nrt, zone->name) == zone);
        REQUIRE(nrt_zone_fits(zone, requests) ==
                (nrt_pad_zone(zone, requests, paddings, &err) == 0));
    }
    if (nrt_pad_node(nrt, requests, paddings, &err) < 0)
        require_reason(&err);
    nrt_node_fits(nrt, requests);
    nrt_choose_zone(nrt, "1");

    AUTO_JSON json_t *total = nrt_available(&nrt->total);
    REQUIRE(json_object_size(total) == nrt->total.resource_count);
}

static void try_comparing(const struct nrt *before, const struct nrt *after, json_t *requests)
{
    const struct nrt_consumption consumed = { requests, true, before == after };
    AUTO_JSON json_t *changes = json_array();
    const struct nrt_zone *payer;
    struct error err;

    bool same = nrt_same(before, after);
    REQUIRE(same == nrt_same(after, before) && (same || before != after));

    int result = nrt_diff(before, after, changes, &err);
    REQUIRE(!same || (result == 0 && json_array_size(changes) == 0));
    if (nrt_find_payer(before, after, &consumed, &payer, &err) < 0)
        require_reason(&err);
    REQUIRE(!same || !payer);
}

FUZZ_TARGET(nrt)
{
    AUTO_NRT_LIST struct nrt_list list = { .groups = NRT_ANY_GROUP };
    AUTO_JSON json_t *requests = json_pack("{ss,ss}", "cpu", "2", "memory", "1Gi");
    AUTO_JSON json_t *documents = NULL;
    struct error err;

    yaml_parse(input->data, input->length, &documents, &err);
    JSON_EACH (documents, document)
        if (nrt_list_add(&list, document, &err) < 0)
            require_reason(&err);

    NRT_EACH (&list, nrt) {
        REQUIRE(nrt_find(&list, nrt->name) == nrt);
        REQUIRE(nrt_check_policy(nrt_policy(nrt).policy, &err) == 0);
        try_fitting(nrt, requests);
        try_comparing(list.items, nrt, requests);
    }
}
