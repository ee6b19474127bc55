/* Quantities, durations and CPU lists. */
#include <stdlib.h>

#include "fuzz.h"
#include "wattle/kube/quantity.h"

static long double size_of(long double number)
{
    return number < 0 ? -number : number;
}

static void try_quantity(const char *text)
{
    struct quantity quantity, again;
    char *end;

    int result = quantity_parse(text, &quantity);
    if (result == -EINVAL)
        return;
    REQUIRE(quantity_parse(quantity_text(quantity).text, &again) == 0);
    REQUIRE(again.nano == quantity.nano);

    __int128 surplus = (__int128)quantity_units(quantity) * NANO_PER_UNIT - quantity.nano;
    surplus = quantity.nano < 0 ? -surplus : surplus;
    REQUIRE(surplus >= 0 && surplus < NANO_PER_UNIT);

    /* Without a suffix, libc has an opinion too. */
    long double nano = strtold(text, &end) * NANO_PER_UNIT;
    if (result == 0 && !*end)
        REQUIRE(size_of(nano - (long double)quantity.nano) <= 1 + size_of(nano) * 1e-15L);
}

static void try_quantity_list(const char *text)
{
    AUTO_JSON json_t *map = NULL;
    struct quantity quantity;
    struct error err;
    const char *name;
    json_t *value;

    if (quantity_list_parse(text, &map, &err) < 0)
        require_reason(&err);
    json_object_foreach (map, name, value)
        REQUIRE(*name && quantity_from_json(value, &quantity) == 0 && quantity.nano >= 0);
}

static void try_duration(const char *text)
{
    int64_t ns, again_ns;

    if (!duration_parse(text, &ns))
        return;
    AUTO_FREE char *printed = text_format("%lldns", (long long)ns);
    REQUIRE(duration_parse(printed, &again_ns) && again_ns == ns);
    REQUIRE(ns == 0 || (ns < 0) == (*text == '-'));
}

static void try_cpus(const char *text)
{
    struct cpus cpus, again;

    if (cpus_parse(text, &cpus) < 0)
        return;
    AUTO_FREE char *printed = cpus_format(&cpus);
    REQUIRE(cpus_parse(printed, &again) == 0 && cpus_equal(&again, &cpus));
    REQUIRE(strlen(printed) <= strlen(text) && cpus_empty(&cpus) == !*text);
}

static void try_printing(const char *text)
{
    char printable[VALUE_BYTES];

    TEXT_COPY(printable, text);
    AUTO_JSON json_t *utf8 = json_string(printable);
    REQUIRE(utf8 && !strpbrk(printable, "\n\r\033"));
}

/* Each line is given to each parser. */
FUZZ_TARGET(text)
{
    for (struct buffer rest = *input, line; fuzz_next_line(&rest, &line);) {
        AUTO_FREE char *text = check_alloc(strndup(line.data, line.length));
        try_quantity(text);
        try_quantity_list(text);
        try_duration(text);
        try_cpus(text);
        try_printing(text);
    }
}
