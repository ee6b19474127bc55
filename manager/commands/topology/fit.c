/* `wattle topology fit`: the nodes that have room for some requests. */
#include <stdio.h>

#include "topology.h"

static bool has_some_policy(const struct nrt *nrt, const char *const *policies)
{
    for (const char *const *policy = policies; *policy; policy++)
        if (nrt_has_policy(nrt, *policy))
            return true;
    return !*policies;
}

/* These two return NULL for a node without room. */
static json_t *fit_node(const struct nrt *nrt, json_t *requests)
{
    if (!nrt_node_fits(nrt, requests))
        return NULL;
    return json_pack("{ss,so}", "name", nrt->name, "available", nrt_available(&nrt->total));
}

static json_t *fit_zones(const struct nrt *nrt, json_t *requests)
{
    AUTO_JSON json_t *zones = json_array();

    NRT_ZONE_EACH (nrt, zone)
        if (zone->holds_pods && nrt_zone_fits(zone, requests))
            json_array_append_new(
                zones, json_pack("{ss,so}", "name", zone->name, "available", nrt_available(zone)));
    return json_array_size(zones) ? json_pack("{ss,sO}", "name", nrt->name, "zones", zones) : NULL;
}

int command_topology_fit(const struct options *options)
{
    AUTO_NRT_LIST struct nrt_list list = topology_list(options);
    AUTO_JSON json_t *requests = NULL;
    bool whole_node = text_equal(flag_in_force(options->scope), "node");
    uint32_t zone_count = 0;
    struct error err;

    if (nrt_requests_parse(options->operands[0], &requests, &err) < 0)
        return command_fail("%s", err.text);
    if (options->zones && !text_to_u32(options->zones, &zone_count))
        return command_fail("--zones: expected a whole number, found \"%s\"", options->zones);
    for (const char *const *policy = options->policies; *policy; policy++)
        if (nrt_check_policy(*policy, &err) < 0)
            return command_fail("--policy: %s", err.text);
    if (topology_read(options, &list, &err) < 0)
        return command_fail("%s", err.text);

    AUTO_JSON json_t *report = json_pack("{s[]}", "nodes");
    json_t *nodes = json_at(report, "nodes");
    NRT_EACH (&list, nrt) {
        if ((options->zones && nrt_count_pod_zones(nrt) != zone_count) ||
            !has_some_policy(nrt, options->policies))
            continue;
        json_t *node = whole_node ? fit_node(nrt, requests) : fit_zones(nrt, requests);
        if (node)
            json_array_append_new(nodes, node);
    }
    if (!print_json(options, report))
        JSON_EACH (nodes, node)
            puts(printable_at(node, "name").text);
    return json_array_size(nodes) ? EXIT_YES : EXIT_NO;
}
