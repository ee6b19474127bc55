/*
 * The cheap half of the read-back. Almost always a control reads as expected, and opening it costs
 * several times as much as reading it, so the files are kept open. Any surprise is left to a read
 * by name.
 */
#include <sys/stat.h>
#include <unistd.h>

#include "tuner_private.h"

enum {
    MAX_OPEN_FILES = 768, /* well within the usual limit of 1,024; sysfs keeps a page for each */
    LOOKS_PER_LINK_CHECK = 30, /* only a simulated machine needs it */
};

void readback_close(struct tuner *tuner, struct managed_control *control)
{
    tuner->open_files -= control->fd >= 0;
    close_if_open(&control->fd);
}

bool readback_matches(struct tuner *tuner, struct managed_control *control, const char *value)
{
    size_t length = strlen(value);
    char text[VALUE_BYTES + 1];

    if (control->fd < 0 && tuner->open_files < MAX_OPEN_FILES) {
        control->fd = control_open(&tuner->host, control->row.id);
        if (control->fd >= 0 && !can_spare_fd(control->fd))
            close_if_open(&control->fd);
        tuner->open_files += control->fd >= 0;
    }
    if (control->fd >= 0 && pread(control->fd, text, sizeof text, 0) > (ssize_t)length &&
        memcmp(text, value, length) == 0 && text[length] == '\n')
        return true;
    readback_close(tuner, control);
    return false;
}

/* sysfs fails the read of a file that has gone. An ordinary file standing in for it does not. */
static bool is_unlinked(int fd)
{
    struct stat file;
    return fstat(fd, &file) == 0 && file.st_nlink == 0;
}

static bool is_unchanged(struct tuner *tuner, struct managed_control *control)
{
    const struct control_row *row = &control->row;
    char actual[VALUE_BYTES];

    return readback_matches(tuner, control, row->actual) ||
           (machine_read(&tuner->host, &tuner->machine, row->id, actual) == 0 &&
            text_equal(actual, row->actual));
}

bool tuner_no_drift(struct tuner *tuner)
{
    if (tuner->without_undo || tuner->journal_stale ||
        (tuner->count && !journal_intact(&tuner->journal)))
        return false;

    size_t turn = tuner->looks++;
    MANAGED_EACH (tuner, control) {
        if (control->row.id.kind == CONTROL_RATED_MAX) /* only journalled, and never read back */
            continue;
        if (control->pending || control->repairs ||
            (control->row.state != CONTROL_IN_FORCE && control->row.state != CONTROL_HELD))
            return false;
        if (turn++ % LOOKS_PER_LINK_CHECK == 0 && is_unlinked(control->fd))
            readback_close(tuner, control);
        if (!is_unchanged(tuner, control))
            return false;
    }
    return true;
}
