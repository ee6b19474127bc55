#include "wattle/kube/quantity.h"

#include <ctype.h>
#include <inttypes.h>

#define LARGEST_NANO ((__int128)INT64_MAX * NANO_PER_UNIT)

enum { LARGEST_EXPONENT = INT32_MAX };

static const struct suffix {
    const char *text;
    int tens, twos; /* the powers that it stands for */
} suffixes[] = {
    { "Ei", 0, 60 }, { "Pi", 0, 50 }, { "Ti", 0, 40 }, { "Gi", 0, 30 },
    { "Mi", 0, 20 }, { "Ki", 0, 10 }, { "E", 18, 0 },  { "P", 15, 0 },
    { "T", 12, 0 },  { "G", 9, 0 },   { "M", 6, 0 },   { "k", 3, 0 },
    { "", 0, 0 },    { "m", -3, 0 },  { "u", -6, 0 },  { "n", -9, 0 },
};

/* Digits with at most one point among them. */
struct decimal {
    const char *start, *end;
    int64_t whole_digits;
};

static bool scan_decimal(const char **cursor, struct decimal *out)
{
    size_t whole = strspn(*cursor, "0123456789");
    bool point = (*cursor)[whole] == '.';
    size_t fraction = point ? strspn(*cursor + whole + 1, "0123456789") : 0;

    *out = (struct decimal){ *cursor, *cursor + whole + point + fraction, (int64_t)whole };
    *cursor = out->end;
    return whole + fraction > 0;
}

static bool scan_minus(const char **cursor)
{
    bool minus = **cursor == '-';
    *cursor += minus || **cursor == '+';
    return minus;
}

/*
 * number × factor × 10^tens, cut to a whole number; `*inexact` says whether anything was cut.
 * It stops growing past LARGEST_NANO. Long multiplication, so that any number of digits is exact.
 */
static __int128 scale(const struct decimal *number, uint64_t factor, int64_t tens, bool *inexact)
{
    int64_t digits = number->end - number->start;
    digits -= digits > number->whole_digits;
    int64_t below_point = digits - number->whole_digits - tens;
    const char *at = number->end;
    __int128 carry = 0, whole = 0;

    *inexact = false;
    for (; below_point > 0 && (at > number->start || carry); below_point--) {
        at -= at > number->start && at[-1] == '.';
        carry += at > number->start ? (__int128)(*--at - '0') * factor : 0;
        *inexact |= carry % 10 != 0;
        carry /= 10;
    }
    for (const char *digit = number->start; digit < at && whole <= LARGEST_NANO; digit++)
        whole = *digit == '.' ? whole : whole * 10 + (__int128)(*digit - '0') * factor;
    for (; below_point < 0 && whole && whole <= LARGEST_NANO; below_point++)
        whole *= 10;
    return whole + carry;
}

static bool read_suffix(const char *text, int64_t *tens, int *twos)
{
    uint64_t exponent;

    for (const struct suffix *suffix = suffixes; suffix < suffixes + COUNT_OF(suffixes); suffix++) {
        if (text_equal(text, suffix->text)) {
            *tens = suffix->tens;
            *twos = suffix->twos;
            return true;
        }
    }
    if (tolower((unsigned char)*text++) != 'e')
        return false;
    bool minus = scan_minus(&text);
    if (!text_scan_number(&text, LARGEST_EXPONENT, &exponent))
        return false;
    *tens = minus ? -(int64_t)exponent : (int64_t)exponent;
    return !*text;
}

int quantity_parse(const char *text, struct quantity *out)
{
    bool minus = scan_minus(&text), inexact;
    struct decimal number;
    int64_t tens = 0;
    int twos = 0;

    *out = (struct quantity){ 0 };
    if (!scan_decimal(&text, &number) || !read_suffix(text, &tens, &twos))
        return -EINVAL;

    __int128 nano = scale(&number, UINT64_C(1) << twos, tens + 9, &inexact);
    nano += inexact;
    *out = (struct quantity){ (minus ? -1 : 1) * MIN(nano, LARGEST_NANO), twos > 0 };
    return nano > LARGEST_NANO ? -ERANGE : 0;
}

int quantity_from_json(const json_t *json, struct quantity *out)
{
    if (!json_is_number(json))
        return quantity_parse(json_is_string(json) ? json_string_value(json) : "", out);

    /* With 15 digits, a real comes back as it was typed. */
    AUTO_FREE char *text = check_alloc(json_dumps(json, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)));
    return quantity_parse(text, out);
}

struct quantity quantity_of_units(int64_t units, bool binary)
{
    return (struct quantity){ (__int128)units * NANO_PER_UNIT, binary };
}

static int64_t divide_away_from_zero(__int128 nano, int64_t divisor)
{
    __int128 quotient = (nano + (nano < 0 ? 1 - divisor : divisor - 1)) / divisor;
    return (int64_t)CLAMP(quotient, -INT64_MAX, INT64_MAX);
}

int64_t quantity_units(struct quantity quantity)
{
    return divide_away_from_zero(quantity.nano, NANO_PER_UNIT);
}

int64_t quantity_millis(const json_t *json)
{
    struct quantity quantity;

    if (quantity_from_json(json, &quantity) < 0 || quantity.nano < 0)
        return -1;
    return divide_away_from_zero(quantity.nano, NANO_PER_UNIT / 1000);
}

static __int128 nano_per(const struct suffix *suffix)
{
    __int128 nano = (__int128)1 << suffix->twos;
    for (int i = -9; i < suffix->tens; i++)
        nano *= 10;
    return nano;
}

struct quantity_text quantity_text(struct quantity quantity)
{
    const uint64_t split = UINT64_C(10000000000000000000); /* printf() has no 128-bit numbers */
    __int128 size = quantity.nano < 0 ? -quantity.nano : quantity.nano;
    bool binary = quantity.binary && size % NANO_PER_UNIT == 0 && size / NANO_PER_UNIT >= 1024;
    const struct suffix *suffix = suffixes;
    struct quantity_text out = { "0" };

    if (size == 0)
        return out;
    while (size % nano_per(suffix) != 0 || (binary ? suffix->tens > 0 : suffix->twos > 0))
        suffix++;
    size /= nano_per(suffix);

    /* A precision of 0 prints no digit for 0. */
    TEXT_PRINT(out.text, "%s%.0" PRIu64 "%.*" PRIu64 "%s", quantity.nano < 0 ? "-" : "",
               (uint64_t)(size / split), size >= split ? 19 : 1, (uint64_t)(size % split),
               suffix->text);
    return out;
}

json_t *quantity_json(struct quantity quantity)
{
    return json_string(quantity_text(quantity).text);
}

int quantity_list_parse(const char *text, json_t **map, struct error *err)
{
    AUTO_FREE char *copy = text_format("%s", text);
    AUTO_JSON json_t *found = json_object();
    struct quantity quantity;

    for (char *rest = copy, *value; (value = strsep(&rest, ", "));) {
        const char *name = strsep(&value, "=");
        if (!*name && !value)
            continue;
        if (!*name || !value)
            return error_set(err, EINVAL, "\"%.80s\" is not RESOURCE=QUANTITY",
                             *name ? name : text);
        if (quantity_parse(value, &quantity) < 0 || quantity.nano < 0)
            return error_set(err, EINVAL,
                             "%.80s: \"%.80s\" is not a quantity from 0 up, such as 4, 500m or 8Gi",
                             name, value);
        if (json_object_get(found, name) ||
            json_object_set_new(found, name, json_string(value)) < 0)
            return error_set(err, EINVAL, "%.80s: given twice, or not a resource's name", name);
    }
    *map = json_incref(found);
    return 0;
}

bool duration_parse(const char *text, int64_t *ns)
{
    static const struct unit {
        const char *text;
        int64_t ns;
    } units[] = {
        { "ns", 1 },
        { "us", 1000 },
        { "\u00b5s", 1000 },
        { "\u03bcs", 1000 },
        { "ms", 1000000 },
        { "s", NANO_PER_UNIT },
        { "m", 60 * NANO_PER_UNIT },
        { "h", 3600 * NANO_PER_UNIT },
    };
    bool minus = scan_minus(&text), inexact;
    __int128 total = 0;

    *ns = 0;
    if (text_equal(text, "0"))
        return true;
    do {
        const struct unit *unit = units;
        struct decimal number;
        if (!scan_decimal(&text, &number))
            return false;
        while (!text_after(text, unit->text))
            if (++unit == units + COUNT_OF(units))
                return false;
        text += strlen(unit->text);
        total += scale(&number, (uint64_t)unit->ns, 0, &inexact);
        if (total > (__int128)INT64_MAX + minus)
            return false;
    } while (*text);
    *ns = (int64_t)(minus ? -total : total);
    return true;
}

int decode_duration_us(json_t *value, int64_t least_us, int64_t *out, struct decoder *decoder)
{
    int64_t ns;

    if (json_is_string(value) && duration_parse(json_string_value(value), &ns) &&
        ns >= least_us * 1000) {
        *out = ns / 1000;
        return 0;
    }
    AUTO_FREE char *found = json_compact(value);
    return decode_fail(decoder, "expected a time from %s up, found %.60s",
                       duration_text(least_us).text, found);
}

struct short_text duration_text(int64_t us)
{
    static const struct {
        const char *name;
        int64_t us;
    } units[] = { { "h", 3600000000 }, { "m", 60000000 }, { "s", 1000000 }, { "ms", 1000 } };
    struct short_text out;

    TEXT_PRINT(out.text, "%lld%s", (long long)us, us ? "us" : "s");
    for (size_t i = COUNT_OF(units); i-- > 0;)
        if (us >= units[i].us && (units[i].us <= 1000000 || us % units[i].us == 0))
            TEXT_PRINT(out.text, "%.4g%s", (double)us / (double)units[i].us, units[i].name);
    return out;
}
