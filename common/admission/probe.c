#include "probe.h"

#include <stdlib.h>

static uint64_t least_common_multiple(uint64_t a, uint64_t b)
{
    uint64_t divisor = a, multiple;

    for (uint64_t rest = b; rest;) {
        uint64_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return __builtin_mul_overflow(a / divisor, b, &multiple) ? UINT64_MAX : multiple;
}

static int compare_cycles(const void *a, const void *b)
{
    return COMPARE(((const struct cycle *)a)->key, ((const struct cycle *)b)->key);
}

struct probes probes_of(json_t *selector, struct symbols *symbols)
{
    AUTO_JSON json_t *lists = json_object(); /* the last one for a key overwrites the others */
    json_t *labels = json_at(selector, "matchLabels"), *member;
    const char *key;

    json_object_foreach (labels, key, member)
        json_object_set_new(lists, key, json_pack("[s]", json_label(labels, key)));
    JSON_EACH (json_at(selector, "matchExpressions"), requirement)
        if (json_array_size(json_at(requirement, "values")))
            json_object_set(lists, json_text(requirement, "key"), json_at(requirement, "values"));

    struct probes probes = { xcalloc(json_object_size(lists), sizeof(struct cycle)), .period = 1 };
    json_object_foreach (lists, key, member) {
        struct cycle *cycle = &probes.cycles[probes.count++];
        cycle->key = symbol_for(symbols, key);
        cycle->count = json_array_size(member);
        cycle->values = xcalloc(cycle->count, sizeof *cycle->values);
        JSON_EACH (member, value)
            cycle->values[value_index] = symbol_for(symbols, json_string_value(value));
        probes.period = least_common_multiple(probes.period, cycle->count);
    }
    qsort(probes.cycles, probes.count, sizeof *probes.cycles, compare_cycles);
    return probes;
}

void probes_free(struct probes *probes)
{
    for (size_t i = 0; i < probes->count; i++)
        free(probes->cycles[i].values);
    free(probes->cycles);
}

/* NULL if the probes lack the key. `*from` moves on, so keys are asked for in ascending order. */
static const struct cycle *seek(const struct probes *probes, uint32_t key, size_t *from)
{
    while (*from < probes->count && probes->cycles[*from].key < key)
        ++*from;
    return *from < probes->count && probes->cycles[*from].key == key ? &probes->cycles[*from]
                                                                     : NULL;
}

static bool allows_any(const struct term *term, const struct cycle *cycle)
{
    for (size_t i = 0; i < cycle->count; i++)
        if (term_allows(term, cycle->values[i]))
            return true;
    return false;
}

bool probes_may_hit(const struct probes *probes, const struct region *region)
{
    for (size_t i = 0, from = 0; i < region->count; i++) {
        const struct cycle *cycle = seek(probes, region->terms[i].key, &from);
        if (cycle ? !allows_any(&region->terms[i], cycle) : !region->terms[i].may_lack)
            return false;
    }
    return !region->empty;
}

bool probe_hits(const struct probes *probes, uint64_t index, const struct region *region)
{
    for (size_t i = 0, from = 0; i < region->count; i++) {
        const struct cycle *cycle = seek(probes, region->terms[i].key, &from);
        if (!term_allows(&region->terms[i],
                         cycle ? cycle->values[index % cycle->count] : NO_SYMBOL))
            return false;
    }
    return !region->empty;
}

json_t *probe_labels(const struct probes *probes, uint64_t index, const struct symbols *symbols)
{
    json_t *labels = json_object();

    for (const struct cycle *cycle = probes->cycles; cycle < probes->cycles + probes->count;
         cycle++)
        json_object_set(labels, symbol_text(symbols, cycle->key),
                        json_array_get(symbols->texts, cycle->values[index % cycle->count]));
    return labels;
}
