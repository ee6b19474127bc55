#include "wattle/base/cpus.h"

#include <errno.h>

#include "wattle/base/text.h"

enum { WORDS = MAX_CPUS / 64 };

void cpus_add(struct cpus *set, uint32_t cpu)
{
    if (cpu < MAX_CPUS)
        set->words[cpu / 64] |= UINT64_C(1) << cpu % 64;
}

bool cpus_has(const struct cpus *set, uint32_t cpu)
{
    return cpu < MAX_CPUS && (set->words[cpu / 64] >> cpu % 64 & 1);
}

uint32_t cpus_next(const struct cpus *set, uint32_t from)
{
    for (; from < MAX_CPUS; from = (from / 64 + 1) * 64) {
        uint64_t rest = set->words[from / 64] >> from % 64;
        if (rest)
            return from + (uint32_t)__builtin_ctzll(rest);
    }
    return MAX_CPUS;
}

uint32_t cpus_count(const struct cpus *set)
{
    uint32_t count = 0;
    for (size_t i = 0; i < WORDS; i++)
        count += set->words[i] ? (uint32_t)__builtin_popcountll(set->words[i]) : 0;
    return count;
}

bool cpus_empty(const struct cpus *set)
{
    static const struct cpus none;
    return cpus_equal(set, &none);
}

bool cpus_equal(const struct cpus *a, const struct cpus *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

void cpus_merge(struct cpus *set, const struct cpus *other)
{
    for (size_t i = 0; i < WORDS; i++)
        set->words[i] |= other->words[i];
}

void cpus_intersect(struct cpus *set, const struct cpus *other)
{
    for (size_t i = 0; i < WORDS; i++)
        set->words[i] &= other->words[i];
}

void cpus_subtract(struct cpus *set, const struct cpus *other)
{
    for (size_t i = 0; i < WORDS; i++)
        set->words[i] &= ~other->words[i];
}

int cpus_parse(const char *text, struct cpus *out)
{
    *out = (struct cpus){ 0 };
    for (const char *at = text; *at;) {
        uint64_t first, last;
        if ((at != text && *at++ != ',') || !text_scan_number(&at, UINT32_MAX, &first))
            return -EINVAL;
        last = first;
        if (*at == '-') {
            at++;
            if (!text_scan_number(&at, UINT32_MAX, &last) || last < first)
                return -EINVAL;
        }
        if (last >= MAX_CPUS)
            return -ERANGE;
        while (first <= last)
            cpus_add(out, (uint32_t)first++);
    }
    return 0;
}

char *cpus_format(const struct cpus *set)
{
    struct buffer out = { 0 };

    buffer_extend(&out, 0);
    for (uint32_t first = cpus_next(set, 0); first < MAX_CPUS;) {
        uint32_t last = first;
        while (cpus_has(set, last + 1))
            last++;
        buffer_printf(&out, "%s%u", out.length ? "," : "", first);
        if (last > first)
            buffer_printf(&out, "-%u", last);
        first = cpus_next(set, last + 1);
    }
    return out.data;
}
