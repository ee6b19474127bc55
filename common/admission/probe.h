/*
 * Koordinator's test for overlap. Probe i of a selector has its matchLabels, and for each
 * expression with values, whatever its operator, the value at i modulo their count.
 */
#pragma once

#include "overlap.h"

struct probes {
    struct cycle {
        uint32_t key;
        uint32_t *values;
        size_t count;
    } * cycles; /* by ascending key */
    size_t count;
    uint64_t period; /* the probes then repeat; UINT64_MAX if that overflows */
};

#define AUTO_PROBES __attribute__((cleanup(probes_free)))

struct probes probes_of(json_t *selector, struct symbols *symbols);
void probes_free(struct probes *probes);

/* False if no probe can lie in the region. */
bool probes_may_hit(const struct probes *probes, const struct region *region);

bool probe_hits(const struct probes *probes, uint64_t index, const struct region *region);
json_t *probe_labels(const struct probes *probes, uint64_t index, const struct symbols *symbols);
