#include "wattle/lookout.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tuner_private.h"

/* Well within the usual limit of 1,024 descriptors. sysfs keeps a page for each. */
enum { MAX_OPEN_FILES = 768 };

void lookout_close(struct lookout *lookout)
{
    for (size_t i = 0; i < lookout->count; i++)
        close_if_open(&lookout->posts[i].fd);
    free(lookout->posts);
    *lookout = (struct lookout){ 0 };
}

static void take_posts(struct lookout *lookout, const struct tuner *tuner)
{
    bool same = lookout->count == tuner->count;

    for (size_t i = 0; same && i < tuner->count; i++)
        same =
            memcmp(&lookout->posts[i].id, &tuner->tuned[i].row.id, sizeof(struct control_id)) == 0;
    if (same)
        return;

    lookout_close(lookout);
    *lookout = (struct lookout){ allocate(tuner->count, sizeof *lookout->posts), tuner->count };
    for (size_t i = 0; i < tuner->count; i++) {
        struct control_id id = tuner->tuned[i].row.id;
        lookout->posts[i] =
            (struct post){ id, i < MAX_OPEN_FILES ? control_open(&tuner->host, id) : -1 };
    }
}

/* sysfs fails the read of a file that has gone. An ordinary file standing in for it does not. */
static bool still_reads(int fd, const char *value)
{
    size_t length = strlen(value);
    char text[VALUE_BYTES + 1];
    struct stat file;

    return fd >= 0 && pread(fd, text, sizeof text, 0) > (ssize_t)length &&
           memcmp(text, value, length) == 0 && text[length] == '\n' && fstat(fd, &file) == 0 &&
           file.st_nlink > 0;
}

bool lookout_all_quiet(struct lookout *lookout, const struct tuner *tuner)
{
    if (tuner->without_undo || tuner->journal_stale ||
        (tuner->count && !journal_intact(&tuner->journal)))
        return false;
    TUNED_EACH (tuner, control)
        if (control->pending || control->repairs ||
            (control->row.state != CONTROL_IN_FORCE && control->row.state != CONTROL_HELD))
            return false;

    take_posts(lookout, tuner);
    for (size_t i = 0; i < tuner->count; i++) {
        const struct control_row *row = &tuner->tuned[i].row;
        char actual[VALUE_BYTES];
        if (row->id.kind == CONTROL_RATED_MAX || still_reads(lookout->posts[i].fd, row->actual))
            continue;
        if (machine_read(&tuner->host, &tuner->machine, row->id, actual) < 0 ||
            !text_equal(actual, row->actual))
            return false;
        close_if_open(&lookout->posts[i].fd); /* stale, or the value takes more than a read */
    }
    return true;
}
