/* `wattle topology wait`: until the cluster's objects differ from those in a file. */
#include <stdio.h>

#include "topology.h"

enum {
    FIRST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 1000,
    GRACE_S = 3, /* for the last request, which starts as the time runs out */
};

/* Objects of different groups always differ, so only the file's groups are listed. */
static enum nrt_group groups_of(const struct nrt_list *list)
{
    unsigned groups = 0;

    NRT_EACH (list, nrt)
        groups |= nrt->version->group;
    return groups ? groups : list->groups;
}

/* Appends the names of the nodes that differ. */
static int list_changes(struct client *client, const struct nrt_list *before, json_t *changed,
                        struct error *err)
{
    AUTO_NRT_LIST struct nrt_list now = { .groups = groups_of(before) };

    if (!before->from_list && before->count == 1)
        now.only_node = before->items[0].name;
    if (topology_read_cluster(client, &now, err) < 0)
        return -err->code;
    NRT_EACH (before, old)
        if (!nrt_find(&now, old->name))
            return error_set(err, ENOENT, "NodeResourceTopology %s has gone", old->name);
    NRT_EACH (&now, new) {
        const struct nrt *old = nrt_find(before, new->name);
        if (old ? !nrt_same(old, new) : before->from_list)
            json_array_append_new(changed, json_string(new->name));
    }
    return 0;
}

static int await_change(const struct options *options, const struct nrt_list *before,
                        json_t *changed, struct error *err)
{
    static struct client client;
    int64_t give_up_ms = monotonic_ms() + options->wait_ms;

    if (client_open(&client, options, err) < 0)
        return -err->code;
    for (unsigned attempts = 0;; attempts++) {
        client.timeout_s =
            MIN(client.timeout_s, MAX(give_up_ms - monotonic_ms(), 0) / 1000 + GRACE_S);
        if (list_changes(&client, before, changed, err) < 0)
            return -err->code;
        int64_t left_ms = give_up_ms - monotonic_ms();
        if (json_array_size(changed) > 0 || left_ms <= 0)
            return 0;
        sleep_ms(MIN(backoff_ms(attempts, FIRST_PAUSE_MS, LONGEST_PAUSE_MS), left_ms));
    }
}

int command_topology_wait(const struct options *options)
{
    AUTO_NRT_LIST struct nrt_list before = topology_list(options);
    AUTO_JSON json_t *report = json_pack("{s[]}", "changed");
    json_t *changed = json_at(report, "changed");
    struct error err;

    if (topology_read_path(options->operands[0], &before, &err) < 0)
        return command_fail("%s", err.text);
    if (before.count == 0 && !before.from_list)
        return command_fail("%s: there is nothing to compare", options->operands[0]);
    if (await_change(options, &before, changed, &err) < 0)
        return command_fail("%s", err.text);

    if (!print_json(options, report))
        JSON_EACH (changed, name)
            puts(printable(json_string_value(name)).text);
    if (json_array_size(changed) > 0)
        return EXIT_YES;
    command_fail("timed out: the cluster's objects are still those of %s", options->operands[0]);
    return EXIT_NO;
}
