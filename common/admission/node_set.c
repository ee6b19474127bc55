#include "node_set.h"

#include <stdlib.h>

#include "wattle/kube/selector.h"
#include "wattle/model/model.h"
#include "wattle/model/targeting.h"

enum { WORD_BITS = 64 };

/* The nodes that have a label: a list while they are few, and then a set, whichever is smaller. */
struct labelled {
    uint32_t *numbers;
    size_t count;
    struct node_set set;
};

struct node_index {
    unsigned references;
    size_t word_count;
    json_t *numbers;     /* by name */
    json_t *by_key;      /* key: an index into `labelled` */
    json_t *by_value;    /* key: value: an index into `labelled` */
    json_t *naming_keys; /* a set: see label_holds_node_names() */
    struct labelled *labelled;
    size_t count, capacity;
};

static struct node_set empty_set(const struct node_index *index)
{
    return (struct node_set){ xcalloc(index->word_count, sizeof(uint64_t)), index->word_count };
}

static void add(struct node_set *set, size_t number)
{
    set->words[number / WORD_BITS] |= UINT64_C(1) << number % WORD_BITS;
}

static struct labelled *find_labelled(const struct node_index *index, const json_t *map,
                                      const char *name)
{
    const json_t *at = json_object_get(map, name);
    return at ? &index->labelled[json_integer_value(at)] : NULL;
}

static struct labelled *new_labelled(struct node_index *index, json_t *map, const char *name)
{
    if (index->count == index->capacity) {
        index->capacity = 2 * index->capacity + 1;
        index->labelled =
            check_alloc(reallocarray(index->labelled, index->capacity, sizeof(struct labelled)));
    }
    json_object_set_new(map, name, json_integer((json_int_t)index->count));
    return memset(&index->labelled[index->count++], 0, sizeof(struct labelled));
}

static void index_label(struct node_index *index, json_t *map, const char *name, uint32_t number)
{
    struct labelled *labelled = find_labelled(index, map, name);

    labelled = labelled ? labelled : new_labelled(index, map, name);
    if (labelled->count == index->word_count) {
        labelled->set = empty_set(index);
        while (labelled->count > 0)
            add(&labelled->set, labelled->numbers[--labelled->count]);
    }
    if (labelled->set.words) {
        add(&labelled->set, number);
        return;
    }
    labelled->numbers =
        check_alloc(reallocarray(labelled->numbers, labelled->count + 1, sizeof number));
    labelled->numbers[labelled->count++] = number;
}

/* `labels` are the node's, or a group within them; see labels_grouped(). */
static void index_labels(struct node_index *index, const struct object *node, json_t *labels,
                         uint32_t number)
{
    const char *key;
    json_t *value;

    json_object_foreach (labels, key, value) {
        if (!*key && labels == node->labels)
            index_labels(index, node, value, number);
        if (!json_is_string(value))
            continue;
        if (label_names_node(value, node->labels, node->name))
            json_object_set_new(index->naming_keys, key, json_true());
        index_label(index, index->by_key, key, number);
        index_label(index, json_ensure(index->by_value, key, json_object), json_string_value(value),
                    number);
    }
}

struct node_index *node_index_make(const struct rows *objects)
{
    struct node_index *index = xcalloc(1, sizeof *index);
    uint32_t number = 0;

    *index = (struct node_index){ .references = 1,
                                  .word_count = objects->of[KIND_NODE].count / WORD_BITS + 1,
                                  .numbers = json_object(),
                                  .by_key = json_object(),
                                  .by_value = json_object(),
                                  .naming_keys = json_pack("{sb}", HOSTNAME_LABEL, true) };
    OBJECT_EACH (objects, KIND_NODE, node) {
        index_labels(index, node, node->labels, number);
        json_object_set_new(index->numbers, node->name, json_integer(number++));
    }
    return index;
}

struct node_index *node_index_share(struct node_index *index)
{
    index->references++;
    return index;
}

void node_index_release(struct node_index *index)
{
    if (--index->references > 0)
        return;
    for (size_t i = 0; i < index->count; i++) {
        free(index->labelled[i].numbers);
        node_set_free(&index->labelled[i].set);
    }
    free(index->labelled);
    json_decref(index->numbers);
    json_decref(index->by_key);
    json_decref(index->by_value);
    json_decref(index->naming_keys);
    free(index);
}

json_t *node_number(const struct cluster_view *cluster_view, const char *name)
{
    return json_object_get(cluster_view->nodes->numbers, name);
}

bool is_name_of_a_node(const struct cluster_view *cluster_view, const char *text)
{
    return node_number(cluster_view, text) ||
           json_object_get(json_object_get(cluster_view->nodes->by_value, HOSTNAME_LABEL), text);
}

bool label_holds_node_names(const struct cluster_view *cluster_view, const char *key)
{
    return json_object_get(cluster_view->nodes->naming_keys, key) != NULL;
}

struct node_set node_set_all(const struct cluster_view *cluster_view)
{
    size_t count = cluster_view->objects.of[KIND_NODE].count;
    struct node_set set = node_set_new(cluster_view);

    memset(set.words, 0xff, set.word_count * sizeof *set.words);
    set.words[count / WORD_BITS] = (UINT64_C(1) << count % WORD_BITS) - 1;
    return set;
}

struct node_set node_set_new(const struct cluster_view *cluster_view)
{
    return empty_set(cluster_view->nodes);
}

void node_set_free(struct node_set *set)
{
    free(set->words);
}

static void add_labelled(struct node_set *set, const struct labelled *labelled)
{
    if (!labelled)
        return;
    for (size_t i = 0; i < labelled->count; i++)
        add(set, labelled->numbers[i]);
    if (labelled->set.words)
        node_set_merge(set, &labelled->set);
}

static const struct labelled *labelled_with(const struct cluster_view *cluster_view,
                                            const char *key, const json_t *value)
{
    return find_labelled(cluster_view->nodes, json_object_get(cluster_view->nodes->by_value, key),
                         json_string_value(value));
}

static void narrow(struct node_set *set, const struct node_set *having, bool negated)
{
    for (size_t i = 0; i < set->word_count; i++)
        set->words[i] &= negated ? ~having->words[i] : having->words[i];
}

static void narrow_by_requirement(const struct cluster_view *cluster_view, json_t *requirement,
                                  struct node_set *set)
{
    const struct operation *operation = requirement_operation(requirement);
    const char *key = json_text(requirement, "key");
    AUTO_NODE_SET struct node_set having = node_set_new(cluster_view);

    JSON_EACH (json_at(requirement, "values"), value)
        add_labelled(&having, labelled_with(cluster_view, key, value));
    if (!operation->takes_values)
        add_labelled(&having, find_labelled(cluster_view->nodes, cluster_view->nodes->by_key, key));
    narrow(set, &having, operation->negated);
}

struct node_set node_set_select(const struct cluster_view *cluster_view, json_t *selector,
                                const char *name)
{
    json_t *labels = json_at(selector, "matchLabels"), *value;
    struct node_set set = selector ? node_set_all(cluster_view) : node_set_new(cluster_view);
    const char *key;

    json_object_foreach (labels, key, value) {
        AUTO_NODE_SET struct node_set having = node_set_new(cluster_view);
        add_labelled(&having, labelled_with(cluster_view, key, value));
        narrow(&set, &having, false);
    }
    JSON_EACH (json_at(selector, "matchExpressions"), requirement)
        narrow_by_requirement(cluster_view, requirement, &set);
    if (node_number(cluster_view, name))
        add(&set, (size_t)json_integer_value(node_number(cluster_view, name)));
    return set;
}

void node_set_merge(struct node_set *set, const struct node_set *other)
{
    for (size_t i = 0; i < set->word_count; i++)
        set->words[i] |= other->words[i];
}

size_t node_set_first_common(const struct node_set *a, const struct node_set *b)
{
    for (size_t i = 0; i < a->word_count; i++)
        if (a->words[i] & b->words[i])
            return i * WORD_BITS + (size_t)__builtin_ctzll(a->words[i] & b->words[i]);
    return NO_NODE;
}

bool node_set_has_any(const struct node_set *set, const json_t *numbers)
{
    JSON_EACH (numbers, number) {
        size_t at = (size_t)json_integer_value(number);
        if (set->words[at / WORD_BITS] >> at % WORD_BITS & 1)
            return true;
    }
    return false;
}
