/* Collects the objects of documents, one for each node. */
#include <stdlib.h>

#include "nrt.h"

#define KIND_NAME "NodeResourceTopology"

const struct nrt_version nrt_versions[] = {
    { "topology.node.k8s.io/v1alpha2", NRT_K8S, true },
    { "topology.node.k8s.io/v1alpha1", NRT_K8S, false },
    { "topology.crane.io/v1alpha1", NRT_CRANE, true },
    { 0 },
};

const struct nrt *nrt_find(const struct nrt_list *list, const char *name)
{
    const json_t *position = json_object_get(list->positions, name);
    return position ? &list->items[json_integer_value(position)] : NULL;
}

/* Takes over `nrt`. */
static void insert(struct nrt_list *list, struct nrt *nrt)
{
    const struct nrt *earlier = nrt_find(list, nrt->name);

    if (earlier && earlier->version->group == NRT_CRANE && nrt->version->group == NRT_K8S) {
        struct nrt *slot = &list->items[earlier - list->items];
        nrt_free(slot);
        *slot = *nrt;
    } else if (earlier) {
        nrt_free(nrt);
    } else {
        if (list->count == list->capacity) {
            list->capacity = MAX(2 * list->capacity, 16);
            list->items =
                check_alloc(reallocarray(list->items, list->capacity, sizeof *list->items));
        }
        list->positions = list->positions ? list->positions : json_object();
        json_object_set_new(list->positions, nrt->name, json_integer((json_int_t)list->count));
        list->items[list->count++] = *nrt;
    }
}

static int add_object(struct nrt_list *list, json_t *object, const char *api_version,
                      struct error *err)
{
    const struct nrt_version *version = nrt_versions;
    const char *name = json_text(object, "metadata.name");
    struct nrt nrt;

    while (version->api_version && !text_equal(version->api_version, api_version))
        version++;
    if (!version->api_version)
        return error_set(err, EINVAL, "apiVersion: \"%.80s\" is not %s, %s or %s", api_version,
                         nrt_versions[0].api_version, nrt_versions[1].api_version,
                         nrt_versions[2].api_version);
    if (!(version->group & list->groups) || (list->only_node && !text_equal(name, list->only_node)))
        return 0;
    if (nrt_decode(object, version, &nrt, err) < 0)
        return error_wrap(err, KIND_NAME "%s%s", *name ? " " : "", name);
    insert(list, &nrt);
    return 0;
}

/* The items of a list of one kind may leave their type to the list. */
static int add_document(struct nrt_list *list, json_t *document, const json_t *parent,
                        struct error *err)
{
    const char *kind = json_text(document, "kind");
    json_t *items = json_at(document, "items");

    if (!*kind && text_equal(json_text(parent, "kind"), KIND_NAME "List"))
        return add_object(list, document, json_text(parent, "apiVersion"), err);
    if (text_equal(kind, KIND_NAME))
        return add_object(list, document, json_text(document, "apiVersion"), err);
    if (!json_is_array(items))
        return *kind ? 1 : error_set(err, EINVAL, "not a Kubernetes object: kind is missing");

    bool only_others = json_array_size(items) > 0;
    JSON_EACH (items, item) {
        int result = add_document(list, item, document, err);
        if (result < 0)
            return error_wrap(err, "items[%zu]", item_index);
        only_others &= result > 0;
    }
    list->from_list |= !only_others;
    return only_others;
}

int nrt_list_add(struct nrt_list *list, json_t *document, struct error *err)
{
    return add_document(list, document, NULL, err);
}

void nrt_list_free(struct nrt_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        nrt_free(&list->items[i]);
    free(list->items);
    json_decref(list->positions);
}
