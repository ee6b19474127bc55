/* The last and the next occurrence of a time of day, in a time zone. */
#pragma once

#include "wattle/base/base.h"

#define ZONEINFO_DIRECTORY "/usr/share/zoneinfo"

enum { EVERY_DAY = 0x7f };

struct occurrences {
    int64_t last_s, next_s; /* last_s <= now < next_s */
};

bool calendar_has_zone(const char *zone);

/*
 * A time that daylight saving skips occurs at the moment of the jump, and one that it repeats
 * occurs only the first time. `weekdays` has a bit for each day, from Sunday, and is not 0.
 */
struct occurrences calendar_find(const char *zone, uint32_t second_of_day, unsigned weekdays,
                                 int64_t now_s);
