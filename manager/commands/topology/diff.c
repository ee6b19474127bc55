/* `wattle topology diff`: what changed between two files, or which zone paid for a pod. */
#include <stdio.h>
#include <strings.h>

#include "topology.h"

static int read_consumption(const struct options *options, struct nrt_consumption *out,
                            struct error *err)
{
    const char *qos = flag_in_force(options->qos);

    out->whole_node = text_equal(flag_in_force(options->scope), "node");
    out->guaranteed = strcasecmp(qos, "Guaranteed") == 0;
    if (!out->guaranteed && strcasecmp(qos, "Burstable") != 0 && strcasecmp(qos, "BestEffort") != 0)
        return error_set(err, EINVAL,
                         "--qos: expected Guaranteed, Burstable or BestEffort, found \"%s\"", qos);
    if (!options->consumed && (options->qos.given || options->scope.given))
        return error_set(err, EINVAL, "--%s needs --consumed",
                         options->qos.given ? "qos" : "scope");
    if (options->consumed && nrt_requests_parse(options->consumed, &out->requests, err) < 0)
        return error_wrap(err, "--consumed");
    return 0;
}

/* A resource that no node ever had is probably misspelled. */
static int check_listed(const struct nrt_list *list, const struct nrt_consumption *consumed,
                        struct error *err)
{
    const char *name;
    json_t *amount;

    json_object_foreach (consumed->requests, name, amount) {
        bool listed = !nrt_is_charged(consumed, name);
        NRT_EACH (list, nrt)
            listed = listed || nrt_find_resource(&nrt->total, name);
        if (!listed)
            return error_set(err, ENOENT, "no zone lists %s", name);
    }
    return 0;
}

static int add_payer(const struct nrt *before, const struct nrt *after,
                     const struct nrt_consumption *consumed, json_t *payers, struct error *err)
{
    const struct nrt_zone *payer;

    if (nrt_find_payer(before, after, consumed, &payer, err) < 0)
        return -err->code;
    if (payer)
        json_array_append_new(payers, json_pack("{ss,ss*}", "node", before->name, "zone",
                                                consumed->whole_node ? NULL : payer->name));
    return 0;
}

/* Collects the payers if there are requests, and else the changes. */
static int compare(const struct nrt_list *before, const struct nrt_list *after,
                   const struct nrt_consumption *consumed, json_t *found, struct error *err)
{
    NRT_EACH (before, old) {
        const struct nrt *new = nrt_find(after, old->name);
        if (!new)
            return error_set(err, ENOENT, "NodeResourceTopology %s is missing", old->name);
        if ((consumed->requests ? add_payer(old, new, consumed, found, err)
                                : nrt_diff(old, new, found, err)) < 0)
            return error_wrap(err, "NodeResourceTopology %s", old->name);
    }
    return 0;
}

static int answer_payers(const struct options *options, json_t *payers)
{
    AUTO_JSON json_t *report = json_pack("{sO}", "paid", payers);

    if (!print_json(options, report)) {
        JSON_EACH (payers, payer)
            printf("%s%s%s\n", printable_at(payer, "node").text, json_at(payer, "zone") ? " " : "",
                   printable_at(payer, "zone").text);
    }
    return json_array_size(payers) ? EXIT_YES : EXIT_NO;
}

static void print_differences(const json_t *changes)
{
    json_t *table = json_pack("[[sssss]]", "NODE", "ZONE", "RESOURCE", "BEFORE", "AFTER");

    JSON_EACH (changes, change)
        json_array_append_new(table,
                              json_pack("[sssss]", printable_at(change, "node").text,
                                        printable_at(change, "zone").text,
                                        printable_at(change, "resource").text,
                                        json_text(change, "before"), json_text(change, "after")));
    puts(json_array_size(changes) ? "What is available differs." : "What is available is equal.");
    print_table(table);
}

static int answer_changes(const struct options *options, json_t *changes)
{
    bool equal = json_array_size(changes) == 0;
    AUTO_JSON json_t *report = json_pack("{sb,sO}", "equal", equal, "changes", changes);

    if (!print_json(options, report))
        print_differences(changes);
    return equal ? EXIT_YES : EXIT_NO;
}

int command_topology_diff(const struct options *options)
{
    const char *before_path = options->operands[0], *after_path = options->operands[1];
    AUTO_NRT_LIST struct nrt_list before = topology_list(options);
    AUTO_NRT_LIST struct nrt_list after = topology_list(options);
    AUTO_JSON json_t *found = json_array();
    struct nrt_consumption consumed = { 0 };
    struct error err;

    if (read_consumption(options, &consumed, &err) < 0)
        return command_fail("%s", err.text);
    AUTO_JSON json_t *requests = consumed.requests;

    if (topology_read_path(before_path, &before, &err) < 0 ||
        topology_read_path(after_path, &after, &err) < 0)
        return command_fail("%s", err.text);
    if (before.count == 0)
        return command_fail("%s: there is nothing to compare", before_path);
    if (check_listed(&before, &consumed, &err) < 0)
        return command_fail("%s: %s", before_path, err.text);
    if (compare(&before, &after, &consumed, found, &err) < 0)
        return command_fail("%s: %s", after_path, err.text);
    topology_note_crane(&before);
    return requests ? answer_payers(options, found) : answer_changes(options, found);
}
