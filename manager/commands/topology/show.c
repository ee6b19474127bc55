/* `wattle topology show`: each node's zones, or the most that one of them has. */
#include <stdio.h>

#include "topology.h"

enum { BAR_CELLS = 20 };

static json_t *report_zone(const struct nrt_zone *zone)
{
    json_t *resources = json_array();

    NRT_RESOURCE_EACH (zone, resource)
        json_array_append_new(resources,
                              json_pack("{ss,so,so,so}", "name", resource->name, "capacity",
                                        quantity_json(resource->capacity), "allocatable",
                                        quantity_json(resource->allocatable), "available",
                                        quantity_json(resource->available)));
    return json_pack("{ss,ss,ss*,so}", "name", zone->name, "type", zone->type, "parent",
                     *zone->parent_name ? zone->parent_name : NULL, "resources", resources);
}

static json_t *report_node(const struct nrt *nrt)
{
    struct nrt_policy policy = nrt_policy(nrt);
    json_t *node =
        json_pack("{ss,ss,ss,ss}", "name", nrt->name, "apiVersion", nrt->version->api_version,
                  "policy", policy.policy, "scope", policy.scope);

    json_set_unless_empty(node, "fingerprint", json_string(nrt->fingerprint));
    json_t *zones = json_ensure(node, "zones", json_array);
    NRT_ZONE_EACH (nrt, zone)
        json_array_append_new(zones, report_zone(zone));
    return node;
}

/* The available share of the allocatable. Rounding never makes the bar empty or full. */
static struct short_text bar(const struct nrt_resource *resource)
{
    __int128 available = resource->available.nano, all = resource->allocatable.nano;
    struct short_text out = { "" };
    int filled = 0;

    if (available > 0)
        filled = available >= all ? BAR_CELLS : (int)MAX(available * BAR_CELLS / all, 1);
    memset(out.text, '.', BAR_CELLS);
    memset(out.text, '#', (size_t)filled);
    return out;
}

static void print_zones(const json_t *node, const struct nrt *nrt)
{
    json_t *table = json_pack("[[ssssss]]", "ZONE", "RESOURCE", "CAPACITY", "ALLOCATABLE",
                              "AVAILABLE", "FREE CPUS");

    printf("%s: %s, policy %s, scope %s\n", printable_at(node, "name").text,
           json_text(node, "apiVersion"), json_text(node, "policy"), json_text(node, "scope"));
    JSON_EACH (json_at(node, "zones"), zone) {
        const struct nrt_resource *figures = nrt->zones[zone_index].resources;
        struct printable name = printable_at(zone, "name");

        if (nrt->zones[zone_index].resource_count == 0)
            json_array_append_new(table, json_pack("[ssssss]", name.text, "", "", "", "", ""));
        JSON_EACH (json_at(zone, "resources"), resource) {
            bool is_cpu = text_equal(json_text(resource, "name"), "cpu");
            json_array_append_new(
                table,
                json_pack("[ssssss]", name.text, printable_at(resource, "name").text,
                          json_text(resource, "capacity"), json_text(resource, "allocatable"),
                          json_text(resource, "available"),
                          is_cpu ? bar(&figures[resource_index]).text : ""));
        }
    }
    print_table(table);
}

static void show_zones(const struct options *options, const struct nrt_list *list)
{
    AUTO_JSON json_t *report = json_pack("{s[]}", "nodes");
    json_t *nodes = json_at(report, "nodes");

    NRT_EACH (list, nrt)
        json_array_append_new(nodes, report_node(nrt));
    if (print_json(options, report))
        return;
    JSON_EACH (nodes, node) {
        if (node_index > 0)
            putchar('\n');
        print_zones(node, &list->items[node_index]);
    }
}

static void show_max_allocatable(const struct options *options, const struct nrt_list *list)
{
    AUTO_JSON json_t *report = json_pack("{s[]}", "nodes");
    json_t *nodes = json_at(report, "nodes");

    NRT_EACH (list, nrt)
        json_array_append_new(
            nodes, json_pack("{ss,so}", "name", nrt->name, "maxAllocatable",
                             quantity_json(nrt_max_allocatable(nrt, options->max_allocatable))));
    if (print_json(options, report))
        return;
    JSON_EACH (nodes, node) {
        if (!list->only_node)
            printf("%s ", printable_at(node, "name").text);
        puts(json_text(node, "maxAllocatable"));
    }
}

int command_topology_show(const struct options *options)
{
    AUTO_NRT_LIST struct nrt_list list = topology_list(options);
    struct error err;

    list.only_node = options->operands[0];
    if (topology_read(options, &list, &err) < 0)
        return command_fail("%s", err.text);
    (options->max_allocatable ? show_max_allocatable : show_zones)(options, &list);
    if (list.count > 0)
        return EXIT_YES;
    command_fail("there is no NodeResourceTopology");
    return EXIT_NO;
}
