/* "Wall seconds" are what a zone's clocks show, counted as if the zone were UTC. */
#include "wattle/model/calendar.h"

#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "wattle/base/text.h"

enum {
    DAY_S = 86400,
    EPOCH_WEEKDAY = 4, /* 1 January 1970 was a Thursday */
};

bool calendar_has_zone(const char *zone)
{
    /* libc takes any name that it cannot load for UTC, so look for the file. */
    AUTO_FREE char *path = text_format(ZONEINFO_DIRECTORY "/%s", zone);
    AUTO_CLOSE int fd = strchr(zone, '.') ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    char magic[4];

    return fd >= 0 && read(fd, magic, sizeof magic) == sizeof magic &&
           memcmp(magic, "TZif", sizeof magic) == 0;
}

static int64_t wall_seconds(int64_t time_s)
{
    struct tm local;
    time_t moment = (time_t)time_s;
    return localtime_r(&moment, &local) ? time_s + local.tm_gmtoff : time_s;
}

/* The first moment at which the clocks show `wall_s` or later. */
static int64_t first_moment(int64_t wall_s)
{
    int64_t offset_before_s = wall_seconds(wall_s - DAY_S) - (wall_s - DAY_S);
    int64_t offset_after_s = wall_seconds(wall_s + DAY_S) - (wall_s + DAY_S);
    int64_t early_s = wall_s - MAX(offset_before_s, offset_after_s);
    int64_t late_s = wall_s - MIN(offset_before_s, offset_after_s);

    if (wall_seconds(early_s) == wall_s)
        return early_s;
    if (wall_seconds(late_s) == wall_s)
        return late_s;
    while (early_s < late_s) { /* the clocks skip `wall_s`: search for the jump */
        int64_t middle_s = early_s + (late_s - early_s) / 2;
        if (wall_seconds(middle_s) >= wall_s)
            late_s = middle_s;
        else
            early_s = middle_s + 1;
    }
    return late_s;
}

static void use_zone(const char *zone)
{
    AUTO_FREE char *setting = text_format(":" ZONEINFO_DIRECTORY "/%s", zone);
    setenv("TZ", setting, 1);
    tzset();
}

struct occurrences calendar_find(const char *zone, uint32_t second_of_day, unsigned weekdays,
                                 int64_t now_s)
{
    struct occurrences found = { INT64_MIN, INT64_MAX };

    use_zone(zone);
    int64_t today = wall_seconds(now_s) / DAY_S;
    for (int64_t day = today - 8; day <= today + 8 && found.next_s == INT64_MAX; day++) {
        if (!(weekdays >> (day + 14 + EPOCH_WEEKDAY) % 7 & 1))
            continue;
        int64_t moment_s = first_moment(day * DAY_S + second_of_day);
        *(moment_s <= now_s ? &found.last_s : &found.next_s) = moment_s;
    }
    return found;
}
