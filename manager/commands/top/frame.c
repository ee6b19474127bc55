/* Fits a report into a window. Names and CPU lists are shortened; a figure is whole or absent. */
#include <stdlib.h>

#include "top.h"
#include "wattle/kube/quantity.h"

enum {
    GAP = 2,
    MAX_COLUMNS = 10,
    SHORTEST_TEXT = 10,
    LINES_ABOVE = 2, /* above a table's rows: an empty line, and the headings */
};

struct column {
    const char *heading, *key;
    enum format {
        POD, /* text, to the left */
        NAME,
        NAMES,
        CPUS,
        NUMBER,
        PERCENT, /* figures, to the right */
        MHZ,
        MHZ_RANGE,
        DURATION,
        WATTS,
    } format;
    unsigned drop_order; /* a narrow window drops the highest first */
};

/* clang-format off */
static const struct listing {
    const char *key;
    struct column columns[MAX_COLUMNS];
} listings[] = {
    { "sockets", {
        { "SOCKET",  "socket",           NUMBER,    0 },
        { "CPUS",    "cpus",             CPUS,      4 },
        { "MHZ",     "meanKHz",          MHZ,       3 },
        { "BUSY",    "busyPercent",      PERCENT,   5 },
        { "WATTS",   "milliwatts",       WATTS,     1 },
        { "LIMIT",   "limitMilliwatts",  WATTS,     2 },
        { "PODS",    "podsMilliwatts",   WATTS,     6 },
        { "SYSTEM",  "systemMilliwatts", WATTS,     6 },
        { "IDLE",    "idleMilliwatts",   WATTS,     6 },
        { "DRAM",    "dramMilliwatts",   WATTS,     7 } } },
    { "pools", {
        { "POOL",    "pool",             NAME,      0 },
        { "PROFILE", "profile",          NAME,      4 },
        { "CPUS",    "cpus",             CPUS,      5 },
        { "MIN-MAX", "maxKHz",           MHZ_RANGE, 3 },
        { "MHZ",     "meanKHz",          MHZ,       2 },
        { "BUSY",    "busyPercent",      PERCENT,   6 },
        { "WATTS",   "milliwatts",       WATTS,     1 } } },
    { "pods", {
        { "POD",     "name",             POD,       0 },
        { "PROFILE", "profiles",         NAMES,     5 },
        { "CPUS",    "cpus",             CPUS,      4 },
        { "MIN-MAX", "maxKHz",           MHZ_RANGE, 3 },
        { "MHZ",     "meanKHz",          MHZ,       2 },
        { "LATENCY", "latency.measuredMicroseconds", DURATION, 3 },
        { "TARGET",  "latency.targetMicroseconds",   DURATION, 3 },
        { "WATTS",   "milliwatts",       WATTS,     1 } } },
};
/* clang-format on */

enum { LISTINGS = COUNT_OF(listings), PODS = LISTINGS - 1 };

/* Names are ASCII. Keeping to that makes a byte a column, whatever the locale. */
static void add_line(struct buffer *out, const struct window *window, const char *text)
{
    for (size_t i = 0; text[i] && i < window->columns; i++)
        buffer_add(out, text[i] >= ' ' && text[i] <= '~' ? &text[i] : "?", 1);
    buffer_add(out, "\n", 1);
}

static double thousands(const json_t *entry, const char *key)
{
    return json_number_value(json_at(entry, key)) / 1000;
}

/* Newly allocated. */
static char *cell_text(const struct column *column, const json_t *entry)
{
    const json_t *value = json_at(entry, column->key);
    AUTO_BUFFER struct buffer names = { 0 };

    if (!value)
        return text_format("-");
    switch (column->format) {
    case POD:
        return text_format("%s/%s", json_text(entry, "namespace"), json_string_value(value));
    case NAMES:
        JSON_EACH (value, name)
            buffer_join(&names, ",", json_string_value(name));
        return text_format("%s", buffer_text(&names));
    case NUMBER:
    case PERCENT:
        return text_format("%.0f%s", json_number_value(value), column->format == NUMBER ? "" : "%");
    case MHZ_RANGE:
        return text_format("%.0f-%.0f", thousands(entry, "minKHz"), thousands(entry, "maxKHz"));
    case DURATION:
        return text_format("%s", duration_text(json_integer_value(value)).text);
    case MHZ:
    case WATTS:
        return text_format("%.*f", column->format == WATTS, thousands(entry, column->key));
    case NAME:
    case CPUS:
        break;
    }
    return text_format("%s", json_string_value(value));
}

/* "0,2,4 +125": the ranges that fit, and how many CPUs are left. */
static char *shorten_cpus(const char *list, size_t width)
{
    for (size_t kept = width; kept > 0; kept--) {
        struct cpus rest = { 0 };
        if (list[kept] != ',' || cpus_parse(list + kept + 1, &rest) < 0)
            continue;
        char *text = text_format("%.*s +%u", (int)kept, list, cpus_count(&rest));
        if (strlen(text) <= width)
            return text;
        free(text);
    }
    return text_format("%.*s~", (int)width - 1, list);
}

/* A name loses its middle, since replicas differ only at the end. */
static char *shorten(const char *text, enum format format, size_t width)
{
    size_t length = strlen(text), tail = (width - 1) / 2;

    if (length <= width)
        return text_format("%s", text);
    return format == CPUS
               ? shorten_cpus(text, width)
               : text_format("%.*s~%s", (int)(width - 1 - tail), text, text + length - tail);
}

/* 0 if no entry has anything for the column. */
static size_t natural_width(const struct column *column, const json_t *entries)
{
    size_t width = 0;

    JSON_EACH (entries, entry) {
        if (!json_at(entry, column->key))
            continue;
        AUTO_FREE char *text = cell_text(column, entry);
        width = MAX(width, MAX(strlen(text), strlen(column->heading)));
    }
    return width;
}

/* Narrows the text until the line fits, and says whether it does. */
static bool squeeze(const struct column *columns, size_t *widths, size_t room)
{
    /* CPU lists give way first, and pods' names last. */
    static const size_t pressure[NUMBER] = { [POD] = 1, [NAME] = 2, [NAMES] = 2, [CPUS] = 4 };

    for (;;) {
        size_t total = 0, widest = 0, most = 0;
        for (size_t i = 0; i < MAX_COLUMNS; i++) {
            size_t weight =
                columns[i].format < NUMBER ? widths[i] * pressure[columns[i].format] : 0;
            total += widths[i] ? widths[i] + GAP : 0;
            if (widths[i] > SHORTEST_TEXT && weight > most) {
                most = weight;
                widest = i;
            }
        }
        if (total <= room + GAP || !most)
            return total <= room + GAP;
        widths[widest]--;
    }
}

/* A column that is left out has the width 0. */
static void choose_widths(const struct column *columns, const json_t *entries, size_t room,
                          size_t widths[MAX_COLUMNS])
{
    size_t natural[MAX_COLUMNS] = { 0 };

    for (size_t i = 0; i < MAX_COLUMNS && columns[i].key; i++)
        natural[i] = MIN(natural_width(&columns[i], entries), MAX(room, SHORTEST_TEXT));
    for (unsigned kept = MAX_COLUMNS; kept > 0; kept--) {
        for (size_t i = 0; i < MAX_COLUMNS; i++)
            widths[i] = columns[i].drop_order < kept ? natural[i] : 0;
        if (squeeze(columns, widths, room))
            return;
    }
}

/* The headings, if `entry` is NULL. */
static void add_row(struct buffer *out, const struct window *window, const struct column *columns,
                    const size_t *widths, const json_t *entry)
{
    AUTO_BUFFER struct buffer line = { 0 };
    int padding = 0;

    for (size_t i = 0; i < MAX_COLUMNS; i++) {
        if (!widths[i])
            continue;
        AUTO_FREE char *whole = entry ? cell_text(&columns[i], entry) : NULL;
        AUTO_FREE char *text =
            shorten(entry ? whole : columns[i].heading, columns[i].format, widths[i]);
        int slack = (int)(widths[i] - strlen(text));
        bool to_the_right = columns[i].format >= PERCENT;
        buffer_printf(&line, "%*s%s", padding + (to_the_right ? slack : 0), "", text);
        padding = GAP + (to_the_right ? 0 : slack);
    }
    add_line(out, window, buffer_text(&line));
}

/* If the entries do not fit in `lines`, the last line says which of them are shown. */
static void add_listing(struct buffer *out, struct window *window, size_t which,
                        const json_t *entries, size_t lines)
{
    const struct listing *listing = &listings[which];
    size_t count = json_array_size(entries), shown = count <= lines ? count : lines - 1;
    size_t first = 0, widths[MAX_COLUMNS];

    if (which == PODS) {
        first = window->first_pod = MIN(window->first_pod, count - shown);
        window->pods_shown = shown;
    }
    choose_widths(listing->columns, entries, window->columns, widths);
    add_line(out, window, "");
    add_row(out, window, listing->columns, widths, NULL);
    for (size_t i = first; i < first + shown; i++)
        add_row(out, window, listing->columns, widths, json_array_get(entries, i));
    if (shown < count) {
        AUTO_FREE char *text =
            text_format("(%s %zu-%zu of %zu%s)", listing->key, first + 1, first + shown, count,
                        which == PODS ? "; the arrow keys scroll" : "");
        add_line(out, window, text);
    }
}

/* Each listing in turn gets up to two rows. The remaining lines are dealt out one at a time. */
static void share_lines(const json_t *report, size_t left, size_t lines[LISTINGS])
{
    size_t wanted[LISTINGS];

    for (size_t i = 0; i < LISTINGS; i++) {
        wanted[i] = json_array_size(json_at(report, listings[i].key));
        size_t least = MIN(wanted[i], 2);
        lines[i] = LINES_ABOVE + least <= left ? least : 0;
        left -= lines[i] ? LINES_ABOVE + least : 0;
    }
    for (size_t before = 0; before != left;) {
        before = left;
        for (size_t i = 0; i < LISTINGS && left > 0; i++) {
            if (lines[i] && lines[i] < wanted[i]) {
                lines[i]++;
                left--;
            }
        }
    }
}

static void add_title(struct buffer *out, const struct window *window, const json_t *report)
{
    const char *driver = json_text(report, "machine.driver");
    AUTO_BUFFER struct buffer title = { 0 };
    struct cpus cpus = { 0 };
    double watts = 0;

    JSON_EACH (json_at(report, "sockets"), socket)
        watts += thousands(socket, "milliwatts");
    buffer_printf(&title, "wattle top");
    if (cpus_parse(json_text(report, "machine.cpus"), &cpus) == 0 && !cpus_empty(&cpus))
        buffer_printf(&title, ": %u CPUs, %s", cpus_count(&cpus),
                      *driver ? driver : "no cpufreq driver");
    if (watts > 0)
        buffer_printf(&title, ", %.1f W", watts);
    if (window->lines != SIZE_MAX)
        buffer_printf(&title, " (q quits)");
    add_line(out, window, buffer_text(&title));
}

void top_draw(const json_t *report, struct window *window, struct buffer *out)
{
    size_t left = window->lines - 1, lines[LISTINGS];

    add_title(out, window, report);
    JSON_EACH (json_at(report, "notes"), note) {
        if (left == 0)
            break;
        add_line(out, window, json_string_value(note));
        left--;
    }
    share_lines(report, left, lines);
    for (size_t i = 0; i < LISTINGS; i++)
        if (lines[i])
            add_listing(out, window, i, json_at(report, listings[i].key), lines[i]);
}
