/* NodeResourceTopology objects from files or from the cluster. */
#include <stdio.h>

#include "topology.h"
#include "wattle/json/yaml.h"
#include "wattle/model/manifest.h"

struct nrt_list topology_list(const struct options *options)
{
    if (!options->group)
        return (struct nrt_list){ .groups = NRT_ANY_GROUP };
    return (struct nrt_list){ .groups = text_equal(options->group, "crane") ? NRT_CRANE : NRT_K8S };
}

struct reading {
    struct nrt_list *list;
    bool found;         /* a topology object or an empty list */
    struct error fault; /* of the first file that has one */
};

static int add_document(json_t *document, struct place place, void *context, struct error *err)
{
    struct reading *reading = context;

    (void)place;
    int result = nrt_list_add(reading->list, document, err);
    reading->found |= result == 0;
    return MIN(result, 0);
}

static void read_file(int fd, const char *path, void *context)
{
    struct reading *reading = context;
    struct error err;

    if (!reading->fault.code && yaml_visit(fd, add_document, reading, &err) < 0)
        error_set(&reading->fault, err.code, "%s: %s", path, err.text);
}

int topology_read_path(const char *path, struct nrt_list *list, struct error *err)
{
    struct reading reading = { .list = list };

    if (manifest_visit((const char *[]){ path, NULL }, read_file, &reading, err) < 0)
        return -err->code;
    if (reading.fault.code)
        return error_set(err, reading.fault.code, "%s", reading.fault.text);
    if (!reading.found)
        return error_set(err, EINVAL, "%s holds no NodeResourceTopology",
                         text_equal(path, "-") ? "standard input" : path);
    return 0;
}

static int add_page(json_t *page, void *list, struct error *err)
{
    JSON_EACH (json_at(page, "items"), item) {
        json_object_del(json_at(item, "metadata"), "managedFields"); /* large, and not used */
        if (nrt_list_add(list, item, err) < 0)
            return -err->code;
    }
    return 0;
}

static int read_version(struct client *client, const struct nrt_version *version,
                        struct nrt_list *list, struct error *err)
{
    AUTO_BUFFER struct buffer path = { 0 };

    buffer_printf(&path, "/apis/%s/%s", version->api_version, kinds[KIND_K8S_TOPOLOGY].plural);
    if (list->only_node && is_object_name(list->only_node)) {
        AUTO_FREE char *selector = text_format("metadata.name=%s", list->only_node);
        http_add_query(&path, "fieldSelector", selector);
    }
    return client_list(client, path.data, add_page, list, err);
}

int topology_read_cluster(struct client *client, struct nrt_list *list, struct error *err)
{
    struct error refusal = { 0 };
    unsigned served = 0;

    for (const struct nrt_version *version = nrt_versions; version->api_version; version++) {
        if (!(version->group & list->groups & ~served))
            continue;
        int result = read_version(client, version, list, err);
        if (result == 0)
            served |= version->group;
        else if (result == -EACCES) /* which is also the answer for a group that is not served */
            refusal = refusal.code ? refusal : *err;
        else if (result != -ENOENT)
            return result;
    }
    if (refusal.code && (!served || list->count == 0))
        return error_set(err, EACCES, "%s", refusal.text);
    if (!served)
        return error_set(err, ENOENT, "the cluster serves no NodeResourceTopology%s",
                         list->groups == NRT_K8S     ? " in topology.node.k8s.io"
                         : list->groups == NRT_CRANE ? " in topology.crane.io"
                                                     : "");
    return 0;
}

int topology_read(const struct options *options, struct nrt_list *list, struct error *err)
{
    static struct client client;

    for (const char *const *path = options->files; *path; path++)
        if (topology_read_path(*path, list, err) < 0)
            return -err->code;
    if (!options->files[0] &&
        (client_open(&client, options, err) < 0 || topology_read_cluster(&client, list, err) < 0))
        return -err->code;
    if (list->only_node && list->count == 0)
        return error_set(err, ENOENT, "no NodeResourceTopology is called %s", list->only_node);
    topology_note_crane(list);
    return 0;
}

void topology_note_crane(const struct nrt_list *list)
{
    NRT_EACH (list, nrt) {
        if (nrt->version->group == NRT_CRANE) {
            fputs("wattle: note: Crane's objects do not say what pods hold, so all that is "
                  "allocatable counts as available\n",
                  stderr);
            return;
        }
    }
}

struct printable printable(const char *text)
{
    struct printable out;
    TEXT_COPY(out.text, text);
    return out;
}

struct printable printable_at(const json_t *entry, const char *key)
{
    return printable(json_label(entry, key));
}
