/*
 * Learns from inotify that another process has written a control. That takes no read, so it also
 * works for controls whose read would interrupt a pod's CPU, and it is quicker than the read-back.
 *
 * The kernel's own changes raise no event. Nor does a write through the sysfs of another network
 * namespace, which has inodes of its own. The read-back finds those, where it may read.
 */
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "tuner_private.h"

/* The kernel applies a limit a little after the write, and a writer often has more to write. */
enum { CHECK_DELAY_MS = 10 };

/* Controls share directories, and a watch on each directory costs the kernel less. */
void write_watch_extend(struct tuner *tuner)
{
    tuner->watch_failure = 0;
    MANAGED_EACH (tuner, control) {
        if (!tuner->watches_writes || control->file.watch ||
            controls[control->row.id.kind].journal_only)
            continue;
        if (tuner->inotify_fd < 0)
            tuner->inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

        AUTO_FREE char *path = control_absolute_path(&tuner->host, control->row.id);
        control->file.name_hash = text_hash(basename(path));
        int watch = tuner->inotify_fd < 0
                        ? -1
                        : inotify_add_watch(tuner->inotify_fd, dirname(path), IN_MODIFY);
        if (watch < 0 && errno != ENOENT) {
            tuner->watch_failure = errno;
            return;
        }
        control->file.watch = watch; /* a -1 stays until the next discovery */
    }
}

void write_watch_close(struct tuner *tuner)
{
    close_if_open(&tuner->inotify_fd);
    MANAGED_EACH (tuner, control)
        control->file.watch = 0;
}

static int compare_files(const void *a, const void *b)
{
    const struct watched_file *first = a, *second = b;
    int order = COMPARE(first->watch, second->watch);
    return order ? order : COMPARE(first->name_hash, second->name_hash);
}

/* Adds a watched_file for each event. Returns false if the kernel has dropped some. */
static bool read_events(int inotify_fd, struct buffer *files)
{
    _Alignas(struct inotify_event) char events[16 * (sizeof(struct inotify_event) + NAME_MAX + 1)];
    bool complete = true;

    for (ssize_t got; (got = read(inotify_fd, events, sizeof events)) > 0;) {
        for (const char *at = events; at < events + got;) {
            const struct inotify_event *event = (const void *)at;
            struct watched_file file = { event->wd, text_hash(event->len ? event->name : "") };
            complete &= !(event->mask & IN_Q_OVERFLOW);
            buffer_add(files, &file, sizeof file);
            at += sizeof *event + event->len;
        }
    }
    return complete;
}

/* Wattle's own writes raise events too. Those controls are settling, and will be read anyway. */
void tuner_notice_writes(struct tuner *tuner, int64_t now_ms)
{
    AUTO_BUFFER struct buffer events = { 0 };
    bool complete = tuner->inotify_fd < 0 || read_events(tuner->inotify_fd, &events);
    struct watched_file *files = (struct watched_file *)events.data;
    size_t count = events.length / sizeof *files;

    if (count == 0)
        return;
    qsort(files, count, sizeof *files, compare_files);
    MANAGED_EACH (tuner, control) {
        bool at_rest = control->row.state == CONTROL_IN_FORCE || control->row.state == CONTROL_HELD;
        if (at_rest && control->file.watch > 0 &&
            (!complete || bsearch(&control->file, files, count, sizeof *files, compare_files)))
            control->due_ms = MIN(control->due_ms, now_ms + CHECK_DELAY_MS);
    }
}
