#include "wattle/model/pod_selector.h"

#include <stdlib.h>

#include "wattle/kube/selector.h"
#include "wattle/model/pod.h"

struct pod_selector_spec {
    json_t *namespaces, *labels;
};

static int check_namespace(json_t *value, void *out, struct decoder *decoder)
{
    const char *name;

    (void)out;
    if (decode_text(value, (void *)&name, decoder) < 0)
        return -EINVAL;
    if (!is_object_name(name) || strchr(name, '.') || strlen(name) >= LABEL_BYTES)
        return decode_fail(decoder, "\"%.70s\" cannot name a namespace", name);
    return 0;
}

static int decode_namespaces(json_t *value, void *out, struct decoder *decoder)
{
    *(json_t **)out = value;
    return decode_list(value, check_namespace, NULL, decoder);
}

int decode_pod_selector(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "namespaces", decode_namespaces, offsetof(struct pod_selector_spec, namespaces),
          OPTIONAL },
        { "labels", decode_selector, offsetof(struct pod_selector_spec, labels), OPTIONAL },
        { 0 },
    };
    struct pod_selector_spec spec = { 0 };
    AUTO_FREE char *text = json_compact(value);

    *(json_t **)out = value;
    if (strlen(text) >= POD_SELECTOR_BYTES)
        return decode_fail(decoder, "longer than the limit of %d bytes, as JSON",
                           POD_SELECTOR_BYTES - 1);
    if (decode_fields(value, fields, &spec, decoder) < 0)
        return -EINVAL;
    if (json_is_object(value) && json_array_size(spec.namespaces) == 0 && !spec.labels)
        return decode_fail(decoder,
                           "needs `namespaces` or `labels`; `labels: {}` selects all pods");
    return 0;
}

bool pod_selector_allows_namespace(const json_t *pods, const char *namespace)
{
    const json_t *namespaces = json_at(pods, "namespaces");
    return json_array_size(namespaces) == 0 || json_has_text(namespaces, namespace);
}

struct pod_selector_row *pod_selector_add(struct rows *rows, const struct origin *workload,
                                          const json_t *pods)
{
    struct pod_selector_row *row = ROW_ADD(rows, pod_selector);
    AUTO_FREE char *text = json_compact(pods);

    row->origin = *workload;
    TEXT_COPY(row->pods, text);
    return row;
}

static int compare_rows(const void *a, const void *b)
{
    const struct origin *first = &(*(const struct pod_selector_row *const *)a)->origin;
    const struct origin *second = &(*(const struct pod_selector_row *const *)b)->origin;
    int order = COMPARE(second->priority, first->priority);

    return order ? order : origin_compare(first, second);
}

struct pod_selectors pod_selectors_of(const struct rows *rows)
{
    size_t count = ROW_COUNT(rows, pod_selector);
    AUTO_FREE const struct pod_selector_row **sorted =
        xcalloc(count, sizeof(struct pod_selector_row *));
    struct pod_selectors selectors = { 0 };

    for (size_t i = 0; i < count; i++)
        sorted[i] = ROW_AT(rows, pod_selector, i);
    qsort((void *)sorted, count, sizeof(struct pod_selector_row *), compare_rows);

    /* The text comes from another process, so it is checked again. */
    for (size_t i = 0; i < count && selectors.count < MAX_POD_SELECTORS; i++) {
        AUTO_JSON json_t *parsed = json_loads(sorted[i]->pods, 0, NULL);
        json_t *pods;
        if (parsed && decode_pod_selector(parsed, (void *)&pods, &(struct decoder){ 0 }) == 0)
            selectors.items[selectors.count++] =
                (struct pod_selector){ sorted[i], json_incref(parsed) };
    }
    return selectors;
}

void pod_selectors_free(struct pod_selectors *selectors)
{
    for (size_t i = 0; i < selectors->count; i++)
        json_decref(selectors->items[i].pods);
}

bool pod_selector_matches(const json_t *pods, const struct object *pod)
{
    json_t *labels = json_at(pods, "labels");

    if (!pod_selector_allows_namespace(pods, pod->namespace))
        return false;
    return selector_is_empty(labels) ||
           (!json_at(pod->json, POD_LABELS_TRIMMED) && selector_matches(labels, pod->labels));
}

size_t pod_selectors_match(const struct pod_selectors *selectors, size_t from,
                           const struct object *pod)
{
    while (from < selectors->count && !pod_selector_matches(selectors->items[from].pods, pod))
        from++;
    return from;
}
