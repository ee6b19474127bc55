/* `wattle topology pad`: what to consume so that only so much is left. */
#include <stdio.h>

#include "topology.h"

static int pad(const struct nrt *nrt, const char *zone_name, json_t *leave, json_t *paddings,
               struct error *err)
{
    AUTO_BUFFER struct buffer names = { 0 };

    if (!zone_name)
        return nrt_pad_node(nrt, leave, paddings, err);
    const struct nrt_zone *chosen = nrt_choose_zone(nrt, zone_name);
    if (chosen)
        return nrt_pad_zone(chosen, leave, paddings, err);
    NRT_ZONE_EACH (nrt, zone)
        buffer_join(&names, ", ", zone->name);
    return error_set(err, ENOENT, "no zone is called \"%.80s\"; it has %s", zone_name,
                     names.length ? names.data : "none");
}

/* A line for each zone, with its padding in the form that requests take. */
static void print_paddings(json_t *paddings)
{
    const char *zone, *resource;
    json_t *padding, *amount;

    json_object_foreach (paddings, zone, padding) {
        const char *separator = " ";
        fputs(printable(zone).text, stdout);
        json_object_foreach (padding, resource, amount) {
            printf("%s%s=%s", separator, printable(resource).text, json_string_value(amount));
            separator = ",";
        }
        putchar('\n');
    }
}

int command_topology_pad(const struct options *options)
{
    AUTO_NRT_LIST struct nrt_list list = topology_list(options);
    AUTO_JSON json_t *paddings = json_object();
    AUTO_JSON json_t *leave = NULL;
    struct error err;

    list.only_node = options->operands[0];
    if (!options->leave)
        return command_fail("say what to leave with --leave REQUESTS, such as cpu=2,memory=4Gi");
    if (nrt_requests_parse(options->leave, &leave, &err) < 0)
        return command_fail("--leave: %s", err.text);
    if (topology_read(options, &list, &err) < 0)
        return command_fail("%s", err.text);

    const struct nrt *nrt = &list.items[0];
    if (pad(nrt, options->zone, leave, paddings, &err) < 0) {
        command_fail("%s: %s", nrt->name, err.text);
        return err.code == ENOSPC ? EXIT_NO : EXIT_UNABLE;
    }
    AUTO_JSON json_t *report = json_pack("{ss,sO}", "node", nrt->name, "zones", paddings);
    if (!print_json(options, report))
        print_paddings(paddings);
    return EXIT_YES;
}
